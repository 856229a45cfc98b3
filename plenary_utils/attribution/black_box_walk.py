"""Walks through any model: build the rows along each walk, and ask the model about them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from .inputs import mix
from .sampling import Walker

_CELLS_A_CALL = 4_000_000


def black_box_walker(predict: Callable[[pd.DataFrame], np.ndarray], pool: pd.DataFrame, starts: int) -> Walker:
    """A walker for any function of a table. `pool` holds the `starts` background rows, then the records."""

    def walker(rows: slice, orders: np.ndarray) -> np.ndarray:
        count, pairs, features = orders.shape
        record, pair = np.divmod(np.arange(count * pairs), pairs)
        ranks = np.argsort(orders.reshape(-1, features))
        size, answers = max(1, _CELLS_A_CALL // (2 * features * (features + 1))), []
        for first in range(0, len(ranks), size):
            part = np.s_[first : first + size, None, None]
            swapped = ranks.T[:, *part] < np.arange(features + 1)  # (features, pairs, 1, steps)
            from_record = swapped ^ np.array([[False], [True]])
            sources = np.where(from_record, starts + rows.start + record[part], pair[part] % starts)
            answers.append(predict(mix(pool, sources.reshape(features, -1))))
        walks = np.concatenate(answers).reshape(count, pairs, 2, features + 1, -1)
        return np.ascontiguousarray((walks[:, :, 0] - walks[:, :, 1]).swapaxes(2, 3))

    return walker
