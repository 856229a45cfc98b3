"""Walks through a network with one hidden layer, at a few hundred multiplications a step.

The hidden layer's input is a sum over columns, so swapping one feature adds one row of weights to it. The reverse
walk's input is what is left of the two end points' sum, and costs one subtraction.
"""

from typing import Any

import numpy as np

from .compiled import compiled, softmax
from .encoding import Encoded
from .sampling import Walker

_WIDTH = 4  # Outputs scored in one pass over the hidden layer: their eight running sums fit in registers.


def network_walker(network: Any, encoded: Encoded) -> Walker:
    """A walker for a `Network`. The encoded columns of one user's column move together, as one feature."""
    by_owner = np.argsort(encoded.owner, kind="stable")
    bounds = np.searchsorted(encoded.owner[by_owner], np.arange(encoded.n_features + 1))
    records, background = (np.ascontiguousarray(np.asarray(part, float)[:, by_owner]) for part in encoded.parts)
    w0, b0, outputs = np.array(network.w0[by_owner], float, order="C"), np.array(network.b0, float), len(network.b1)
    w1 = np.array(np.pad(network.w1.T, ((0, -outputs % _WIDTH), (0, 0))), float, order="C")
    b1, starts = np.array(network.b1, float), _hidden_inputs(background, w0, b0)

    def walker(rows: slice, orders: np.ndarray) -> np.ndarray:
        ends = _hidden_inputs(records[rows], w0, b0)
        return _walk(records[rows], ends, background, starts, orders, bounds, w0, w1, b1, bool(network.softmax))

    return walker


@compiled
def _hidden_inputs(rows: np.ndarray, w0: np.ndarray, b0: np.ndarray) -> np.ndarray:
    """`rows @ w0 + b0`, rounded the same way however many rows there are, which BLAS does not promise."""
    inputs = np.empty((len(rows), len(b0)))
    for r in range(len(rows)):
        for h in range(len(b0)):
            inputs[r, h] = b0[h]
        for column in range(len(w0)):
            for h in range(len(b0)):
                inputs[r, h] += rows[r, column] * w0[column, h]
    return inputs


@compiled
def _walk(
    records: np.ndarray,
    ends: np.ndarray,
    background: np.ndarray,
    starts: np.ndarray,
    orders: np.ndarray,
    bounds: np.ndarray,
    w0: np.ndarray,
    w1: np.ndarray,
    b1: np.ndarray,
    probabilities: bool,
) -> np.ndarray:
    count, pairs, features = orders.shape
    hidden, outputs = w0.shape[1], len(b1)
    walks = np.empty((count, pairs, 2, outputs, features + 1))
    z, both = np.empty((features + 1, hidden)), np.empty(hidden)
    for r in range(count):
        for p in range(pairs):
            b, walk = p % len(background), walks[r, p]
            for h in range(hidden):
                z[0, h], both[h] = starts[b, h], starts[b, h] + ends[r, h]
            for t in range(features):
                feature = orders[r, p, t]
                for h in range(hidden):
                    z[t + 1, h] = z[t, h]
                for column in range(bounds[feature], bounds[feature + 1]):
                    change = records[r, column] - background[b, column]
                    if change != 0:
                        for h in range(hidden):
                            z[t + 1, h] += change * w0[column, h]
            for c in range(0, outputs, _WIDTH):
                for t in range(features + 1):
                    f0 = f1 = f2 = f3 = r0 = r1 = r2 = r3 = 0.0
                    for h in range(hidden):
                        forward, reverse = z[t, h], both[h] - z[t, h]
                        forward, reverse = forward if forward > 0 else 0.0, reverse if reverse > 0 else 0.0
                        f0, r0 = f0 + forward * w1[c, h], r0 + reverse * w1[c, h]
                        f1, r1 = f1 + forward * w1[c + 1, h], r1 + reverse * w1[c + 1, h]
                        f2, r2 = f2 + forward * w1[c + 2, h], r2 + reverse * w1[c + 2, h]
                        f3, r3 = f3 + forward * w1[c + 3, h], r3 + reverse * w1[c + 3, h]
                    for i, (f, g) in enumerate(((f0, r0), (f1, r1), (f2, r2), (f3, r3))):
                        if c + i < outputs:
                            walk[0, c + i, t], walk[1, c + i, t] = f + b1[c + i], g + b1[c + i]
            if probabilities:
                softmax(walk)
    return walks
