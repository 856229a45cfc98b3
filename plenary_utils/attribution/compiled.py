"""Numba's settings, and the arithmetic that both kernels share."""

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
def _exp(values: np.ndarray) -> None:
    """exp(x) for x <= 0, in place and to within 1e-13, as exp(x / 64) ** 64. The C library's does not vectorise."""
    for i in range(len(values)):
        x = values[i] / 64
        x = -1.0 if x < -1.0 else x
        xx = x * x
        high = (1 / 24 + x * (1 / 120)) + xx * (1 / 720 + x * (1 / 5040) + xx * (1 / 40320))
        e = 1 + (x + xx * (1 / 2 + x * (1 / 6) + xx * high))
        for _ in range(6):
            e *= e
        values[i] = e


@compiled
def softmax(scores: np.ndarray) -> None:
    """Turn each column of the contiguous (outputs, steps) `scores` into probabilities, in place."""
    outputs, steps = scores.shape
    top, total = np.full(steps, -np.inf), np.zeros(steps)
    for c in range(outputs):
        for t in range(steps):
            top[t] = scores[c, t] if scores[c, t] > top[t] else top[t]
    for c in range(outputs):
        for t in range(steps):
            scores[c, t] -= top[t]
    _exp(scores.ravel())
    for c in range(outputs):
        for t in range(steps):
            total[t] += scores[c, t]
    for c in range(outputs):
        for t in range(steps):
            scores[c, t] /= total[t]


@compiled
def subtract_halves(scores: np.ndarray, gap: np.ndarray) -> None:
    """The gap between two walks whose outputs lie side by side."""
    outputs, steps = gap.shape
    for c in range(outputs):
        reverse = scores[c, steps:]
        for t in range(steps):
            gap[c, t] = scores[c, t] - reverse[t]
