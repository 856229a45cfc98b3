"""`explain`: choose the quickest way to walk the model, estimate the values, and check that they add up."""

from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd
import shap
from scipy import sparse
from sklearn.utils import check_random_state

from .black_box_walk import black_box_walker
from .encoding import encode
from .forest import read_forest, tree_inputs
from .forest_walk import forest_walker
from .inputs import as_table, choose_background, in_order, stack
from .model import Model
from .network_walk import network_walker
from .sampling import Walker, shapley_values

_TOLERANCE = 1e-5  # XGBoost adds up its trees in single precision.


def explain(
    model: Any,
    X: Any,
    *,
    background: Any = None,
    outputs: Literal["classes", "mid_labels"] = "classes",
    n_permutations: int = 200,
    random_state: int | np.random.RandomState | None = None,
    n_jobs: int = -1,
) -> shap.Explanation:
    """Share out each output of a fitted classifier among the columns of `X`: the SHAP values of equation 1."""
    if not isinstance(n_permutations, Integral) or n_permutations < 1:
        raise ValueError(f"n_permutations must be a whole number of at least 1, not {n_permutations!r}.")
    fitted = Model.of(model, outputs, given_array=not isinstance(X, pd.DataFrame))
    given = as_table(X, "X", fitted.columns)
    records = in_order(given, fitted.columns or list(given.columns))
    seed = int(check_random_state(random_state).randint(2**31))
    reference = choose_background(records, background, seed)
    pool, starts = stack(reference, records), len(reference)

    real = fitted.predict(pool)
    base = real[:starts].mean(axis=0)
    walker = _compiled_walker(fitted, outputs, pool, starts)
    values, errors = shapley_values(
        walker or black_box_walker(fitted.predict, pool, starts),
        records,
        starts=starts,
        n_permutations=n_permutations,
        seed=seed,
        n_jobs=n_jobs if walker else 1,  # Someone else's model may not be safe to call from two threads.
    )
    _check_additivity(base + values.sum(axis=1), real[starts:], records.index, fitted.names)

    as_given = records.columns.get_indexer(given.columns)
    numbers = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in given.dtypes)
    explanation = shap.Explanation(
        values.take(as_given, axis=1),
        base_values=np.tile(base, (len(given), 1)),
        data=given.to_numpy(dtype=None if numbers else object, copy=True),
        instance_names=list(given.index),
        feature_names=list(map(str, given.columns)),
        output_names=fitted.names,
        error_std=errors.take(as_given, axis=1),
    )
    explanation.feature_dtypes = {str(name): dtype for name, dtype in given.dtypes.items()}
    explanation.unit = fitted.unit
    explanation.background = reference[given.columns]
    return explanation


def _compiled_walker(model: Model, outputs: str, pool: pd.DataFrame, starts: int) -> Walker | None:
    """A kernel for the model's last step, if there is one and the steps before it treat each column alone."""
    last, direct = model.steps[-1], len(model.steps) == 1
    if hasattr(last, "network") and (network := last.network(outputs)):
        encoded = encode(lambda table: _dense(model.transform(table)), pool, starts, direct=direct)
        return encoded and network_walker(network, encoded)
    if forest := read_forest(last):
        encoded = encode(lambda table: tree_inputs(last, model.transform(table)), pool, starts, direct=direct)
        return encoded and forest_walker(forest, encoded)
    return None


def _dense(data: Any) -> np.ndarray:
    return np.asarray(data.toarray() if sparse.issparse(data) else data, float)


def _check_additivity(rebuilt: np.ndarray, real: np.ndarray, records: pd.Index, names: list[str]) -> None:
    wrong = ~np.isclose(rebuilt, real, rtol=_TOLERANCE, atol=_TOLERANCE)
    if wrong.any():
        r, c = np.argwhere(wrong)[0]
        raise ValueError(
            f"The SHAP values do not add up to the model's output for {wrong.any(axis=1).sum()} of {len(real)} "
            f"records: for record {records[r]} and output {names[c]!r} they give {rebuilt[r, c]:.6g}, and the model "
            f"{real[r, c]:.6g}. The model must give a row the same finite answer every time, whatever rows come with "
            "it. Switch off anything random in its predictions, and look for wild values in X and background."
        )
