"""Walks through decision trees, with one descent for a whole walk and not one for each step.

At a node where the record and the background row go the same way, every step of the walk goes that way. Where they
part, the steps before the node's feature is swapped go one way and the later steps the other. So each leaf is reached by
one run of consecutive steps.
"""

import numpy as np

from .compiled import compiled, softmax
from .encoding import Encoded
from .forest import Forest
from .sampling import Walker


def forest_walker(forest: Forest, encoded: Encoded) -> Walker:
    """A walker for a `Forest`. The encoded columns of one user's column move together, as one feature."""
    records, background = map(np.ascontiguousarray, encoded.parts)
    arrays = forest.nodes, forest.leaves, forest.roots, forest.first_output, forest.goes_right, forest.intercept
    owner = encoded.owner.astype(np.uint32)

    def walker(rows: slice, orders: np.ndarray) -> np.ndarray:
        return _walk(records[rows], background, orders, owner, *arrays, forest.softmax)

    return walker


@compiled
def _walk(
    records: np.ndarray,
    background: np.ndarray,
    orders: np.ndarray,
    owner: np.ndarray,
    nodes: np.ndarray,
    leaves: np.ndarray,
    roots: np.ndarray,
    first_output: np.ndarray,
    goes_right: np.ndarray,
    intercept: np.ndarray,
    probabilities: bool,
) -> np.ndarray:
    def child(node: np.void, value: float) -> int:
        if np.isnan(value):
            left = node["blank_left"]
        elif node["category_set"] < 0:
            left = value <= node["threshold"]
        else:
            left = not (0 <= value < goes_right.shape[1] and goes_right[node["category_set"], int(value)])
        return node["left"] if left else node["right"]

    count, pairs, features = orders.shape
    outputs, steps = len(intercept), features + 1
    walks = np.empty((count, pairs, 2, outputs, steps))
    swapped_at, pending = np.empty((pairs, features), np.int64), np.empty((steps, 3), np.int64)
    for r in range(count):
        for p in range(pairs):
            for t in range(features):
                swapped_at[p, orders[r, p, t]] = t + 1
        changes = np.zeros((pairs, 2, outputs, steps + 1))  # From one step to the next.
        for tree, root in enumerate(roots):
            for b in range(len(background)):
                for p in range(b, pairs, len(background)):
                    for side in range(2):
                        at, first, end, waiting = np.int64(root), 0, steps, 0
                        while True:
                            node = nodes[at]
                            if node["left"] == 0:
                                for c in range(leaves.shape[1]):
                                    changes[p, side, first_output[tree] + c, first] += leaves[at, c]
                                    changes[p, side, first_output[tree] + c, end] -= leaves[at, c]
                                if waiting == 0:
                                    break
                                waiting -= 1
                                at, first, end = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
                                continue
                            column = node["column"]
                            before, after = child(node, background[b, column]), child(node, records[r, column])
                            if side:
                                before, after = after, before
                            swap = swapped_at[p, owner[column]]
                            if before != after and first < swap < end:
                                pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = root + after, swap, end
                                waiting, end = waiting + 1, swap
                            at = np.int64(root + (after if swap <= first else before))
        for p in range(pairs):
            for side in range(2):
                for c in range(outputs):
                    score = intercept[c]
                    for t in range(steps):
                        score += changes[p, side, c, t]
                        walks[r, p, side, c, t] = score
            if probabilities:
                softmax(walks[r, p])
    return walks
