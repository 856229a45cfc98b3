"""Numba's settings, and the softmax that both kernels share."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use and keep the machine code on disk.

    It releases the GIL and starts no threads, so any thread or process may call it; Numba's own pool is not that safe.
    """
    # Sums may be reordered, so that they vectorise. NaN keeps its meaning, which the trees need for blanks.
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        return numba.njit(**options)(function)


@compiled
def softmax_gap(scores: np.ndarray, gap: np.ndarray) -> None:
    """From two walks' (2, outputs, steps) scores, which are overwritten, to the difference of their probabilities."""
    outputs, steps = gap.shape
    top, total = np.empty(steps), np.empty(steps)
    for walk in scores:
        for t in range(steps):
            top[t], total[t] = walk[0, t], 0.0
        for c in range(1, outputs):
            for t in range(steps):
                top[t] = walk[c, t] if walk[c, t] > top[t] else top[t]
        for c in range(outputs):
            for t in range(steps):
                # exp(x) = exp(x / 64) ** 64 by Taylor's series, right to 1e-14: unlike the C library's, it vectorises.
                x = (walk[c, t] - top[t]) / 64
                x = -1.0 if x < -1.0 else x
                e = 1 / 120 + x * (1 / 720 + x * (1 / 5040 + x * (1 / 40320)))
                e = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * e))))
                for _ in range(6):
                    e *= e
                walk[c, t] = e
                total[t] += e
        for t in range(steps):
            total[t] = 1 / total[t]
        for c in range(outputs):
            for t in range(steps):
                walk[c, t] *= total[t]
    for c in range(outputs):
        for t in range(steps):
            gap[c, t] = scores[0, c, t] - scores[1, c, t]
