"""The quickest way to walk a given model. All ways follow the same orders, and so give the same values."""

import numpy as np
import pandas as pd

from .black_box_walk import black_box_walker
from .encoding import encode
from .forest import read_forest, tree_inputs
from .forest_walk import forest_walker
from .inputs import mix
from .model import Model
from .network_walk import keeps_precision, network_walker, read_layers
from .sampling import Walker

_MOST_CELLS = 100_000_000  # A wider encoding, such as word counts, is left sparse.


def choose_walker(model: Model, pool: pd.DataFrame, starts: int) -> tuple[Walker, bool]:
    """A walker, and whether threads may share it. `pool` holds the `starts` background rows, then the records."""
    last, direct, inputs = model.steps[-1], len(model.steps) == 1, model.transform(pool)
    fits = len(getattr(inputs, "shape", ())) == 2 and (direct or np.prod(inputs.shape) <= _MOST_CELLS)

    if fits and (forest := read_forest(last)):
        if encoded := encode(lambda table: tree_inputs(last, model.transform(table)), pool, starts, direct=direct):
            return forest_walker(forest, encoded), True
    elif fits and (hasattr(last, "network") or (isinstance(inputs, np.ndarray) and inputs.dtype.kind == "f")):
        encoded = encode(lambda table: np.asarray(model.transform(table), float), pool, starts, direct=direct)
        layers = read_layers(last, model.outputs) if hasattr(last, "network") else None
        if encoded and layers and keeps_precision(layers, encoded):
            return network_walker(layers, encoded), True
        if encoded and isinstance(inputs, np.ndarray):  # Encoding once is far quicker than at every step.
            columns = list(zip(np.ascontiguousarray(inputs.T), encoded.owner, strict=True))

            def finish(rows: np.ndarray) -> np.ndarray:
                return model.finish(np.array([column.take(rows[owner]) for column, owner in columns]).T)

            return black_box_walker(finish, starts, len(columns)), False
    return black_box_walker(lambda rows: model.predict(mix(pool, rows)), starts, pool.shape[1]), False
