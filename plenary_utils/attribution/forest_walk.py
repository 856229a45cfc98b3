"""Walks through decision trees, with one descent for a whole walk and not one for each step.

At a node where the record and the background row go the same way, every step of the walk goes that way. Where they
part, the steps before the node's feature is swapped go one way and the later steps the other. So what travels down a
tree is a *run* of consecutive steps. All runs descend a level at a time, which leaves few branches to mispredict.
"""

import numpy as np

from .compiled import compiled, softmax_gap
from .encoding import Encoded
from .forest import Forest
from .sampling import Walker

_RUN = np.dtype([("node", "u4"), ("walk", "u4"), ("first", "u4"), ("end", "u4")], align=True)


def forest_walker(forest: Forest, encoded: Encoded) -> Walker:
    """A walker for a `Forest`. The encoded columns of one user's column move together, as one feature."""
    records, background = encoded.parts
    columns = np.arange(records.shape[1])
    owner = encoded.owner[np.r_[columns, columns, forest.set_column]].astype(np.uint32)

    def widen(rows: np.ndarray) -> np.ndarray:
        """Columns on which every node asks "greater than?": blanks low, blanks high, and one for each category set."""
        blank, codes, known = np.isnan(rows), rows[:, forest.set_column], forest.goes_right.shape[1] - 2
        codes = np.where(np.isnan(codes), known + 1, np.where((codes < 0) | (codes > known), known, codes)).astype(int)
        in_set = forest.goes_right[np.arange(codes.shape[1]), codes]
        return np.hstack([np.where(blank, -np.inf, rows), np.where(blank, np.inf, rows), in_set], dtype=np.float32)

    starts = np.ascontiguousarray(widen(background).T)
    trees = forest.nodes, forest.leaves, forest.roots, forest.first_output, forest.intercept, forest.softmax

    def walker(rows: slice, orders: np.ndarray) -> np.ndarray:
        return _walk(np.ascontiguousarray(widen(records[rows])), starts, orders, owner, *trees)

    return walker


@compiled
def _descend(
    runs: np.ndarray,
    count: int,
    below: np.ndarray,
    nodes: np.ndarray,
    leaves: np.ndarray,
    record: np.ndarray,
    background: np.ndarray,
    start_of: np.ndarray,
    owner: np.ndarray,
    swapped_at: np.ndarray,
    changes: np.ndarray,
    output: int,
) -> int:
    """Move `count` runs down into `below`, and say how many are there."""
    kept = np.uint64(0)
    for i in range(count):
        at, walk, first, end = runs[i]["node"], runs[i]["walk"], runs[i]["first"], runs[i]["end"]
        node = nodes[at]
        column, threshold, left, right = node["column"], node["threshold"], node["left"], node["right"]
        if left == 0 and leaves.shape[1] == 1:  # Boosting's case, which a loop would slow down.
            changes[walk, output, first] += leaves[at, 0]
            changes[walk, output, end] -= leaves[at, 0]
            continue
        if left == 0:
            for c in range(leaves.shape[1]):
                changes[walk, np.uint64(output + c), first] += leaves[at, c]
                changes[walk, np.uint64(output + c), end] -= leaves[at, c]
            continue
        row_right, record_right = background[column, start_of[walk]] > threshold, record[column] > threshold
        parted = row_right != record_right
        right_first = row_right ^ (parted & (walk & 1 == 1))
        swap = min(max(swapped_at[owner[column], walk], first), end)
        cut = max(swap, end * np.uint32(not parted))
        before = left + (right - left) * right_first
        run = below[kept]
        run["node"], run["walk"], run["first"], run["end"] = before, walk, first, cut
        kept += np.uint64(cut > first)
        run = below[kept]
        run["node"], run["walk"], run["first"], run["end"] = left + right - before, walk, cut, end
        kept += np.uint64(cut < end)
    return np.int64(kept)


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
    intercept: np.ndarray,
    probabilities: bool,
) -> np.ndarray:
    count, pairs, features = orders.shape
    walks, outputs, steps = 2 * pairs, len(intercept), features + 1
    gaps, scores = np.empty((count, pairs, outputs, steps)), np.empty((outputs, 2 * steps))
    start_of = (np.arange(walks) // 2 % background.shape[1]).astype(np.uint32)
    swapped_at = np.empty((features, walks), np.uint32)
    runs, below = np.empty(walks * steps + 1, _RUN), np.empty(walks * steps + 1, _RUN)
    for r in range(count):
        for walk in range(walks):
            for t in range(features):
                swapped_at[orders[r, walk // 2, t], walk] = t + 1
        changes = np.zeros((walks, outputs, steps + 1))  # From one step to the next.
        context = nodes, leaves, records[r], background, start_of, owner, swapped_at, changes
        for tree, root in enumerate(roots):
            for walk in range(walks):
                run = runs[walk]
                run["node"], run["walk"], run["first"], run["end"] = root, walk, 0, steps
            travelling = walks
            while travelling:
                travelling = _descend(runs, travelling, below, *context, first_output[tree])
                runs, below = below, runs
        for p in range(pairs):
            for side in range(2):
                for c in range(outputs):
                    score = intercept[c]
                    for t in range(steps):
                        score += changes[2 * p + side, c, t]
                        scores[c, side * steps + t] = score
            if probabilities:
                softmax_gap(scores, gaps[r, p])
            else:
                np.subtract(scores[:, :steps], scores[:, steps:], gaps[r, p])
    return gaps
