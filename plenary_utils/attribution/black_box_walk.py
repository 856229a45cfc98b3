"""Walks through any model: build the rows along each walk, and ask the model about them."""

from collections.abc import Callable

import numpy as np

from .sampling import Walker

_CELLS_A_CALL = 4_000_000


def black_box_walker(predict: Callable[[np.ndarray], np.ndarray], starts: int, width: int) -> Walker:
    """A walker for any model of `width` columns.

    `predict` is told, as (features, rows), where each value comes from: a number below `starts` is a background row,
    and the records follow.
    """

    def walker(rows: slice, orders: np.ndarray) -> np.ndarray:
        count, pairs, features = orders.shape
        record, pair = np.divmod(np.arange(count * pairs), pairs)
        ranks = np.argsort(orders.reshape(-1, features))
        size, answers = max(1, _CELLS_A_CALL // (2 * width * (features + 1))), []
        for first in range(0, len(ranks), size):
            part = np.s_[first : first + size, None, None]
            swapped = ranks.T[:, *part] < np.arange(features + 1)  # (features, pairs, 1, steps)
            from_record = swapped ^ np.array([[False], [True]])
            sources = np.where(from_record, starts + rows.start + record[part], pair[part] % starts)
            answers.append(predict(sources.reshape(features, -1)))
        walks = np.concatenate(answers).reshape(count, pairs, 2, features + 1, -1)
        return np.ascontiguousarray((walks[:, :, 0] - walks[:, :, 1]).swapaxes(2, 3))

    return walker
