"""Walks through decision trees, with one descent for a whole walk and not one for each step.

At a node where the record and the background row go the same way, every step of the walk goes that way. Where they
part, the steps before the node's feature is swapped follow the background row, and the later steps the record. So what
travels down a tree is a *run* of consecutive steps. Each node sorts the runs of all a record's walks in one loop.
"""

import numpy as np

from .compiled import compiled, softmax, subtract_halves
from .encoding import Encoded
from .forest import Forest
from .sampling import Walker

_RUN = np.dtype([("walk", "u4"), ("row", "u4"), ("first", "u4"), ("end", "u4")], align=True)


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
    trees = forest.nodes, forest.leaves, forest.roots, forest.first_output, forest.depth, forest.intercept

    def walker(rows: slice, orders: np.ndarray) -> np.ndarray:
        return _walk(np.ascontiguousarray(widen(records[rows])), starts, orders, owner, *trees, forest.softmax)

    return walker


@compiled
def _split(
    runs: np.ndarray, count: int, away: np.ndarray, rows: np.ndarray, threshold: float, right: bool, swaps: np.ndarray
) -> tuple[int, int]:
    """Keep in `runs` the steps that follow the record, move the others to `away`, and count both.

    Each run is written to both lists and counted only where it is not empty, which leaves no branch to mispredict.
    """
    kept, moved = np.uint64(0), np.uint64(0)
    for i in range(count):
        walk, row, first, end = runs[i]["walk"], runs[i]["row"], runs[i]["first"], runs[i]["end"]
        parted = (rows[row] > threshold) != right
        cut = min(max(swaps[walk] * np.uint32(parted), first), end)
        early, late = away[moved], runs[kept]
        early["walk"], early["row"], early["first"], early["end"] = walk, row, first, cut
        late["walk"], late["row"], late["first"], late["end"] = walk, row, cut, end
        moved += np.uint64(first < cut)
        kept += np.uint64(cut < end)
    return int(kept), int(moved)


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
    depth: int,
    intercept: np.ndarray,
    probabilities: bool,
) -> np.ndarray:
    count, pairs, features = orders.shape
    walks, outputs, steps = 2 * pairs, len(intercept), features + 1
    gaps, scores = np.empty((count, pairs, outputs, steps)), np.empty((outputs, 2 * steps))
    swapped_at, starts = np.empty((features, walks), np.uint32), np.empty(walks, _RUN)
    for walk in range(walks):
        run = starts[walk]
        run["walk"], run["row"], run["first"], run["end"] = walk, walk // 2 % background.shape[1], 0, steps
    # A stack: the runs that wait at each level, how many they are, and at which node.
    runs, waiting, at = (
        np.empty((depth + 1, walks), _RUN),
        np.empty(depth + 1, np.int64),
        np.empty(depth + 1, np.uint32),
    )
    for r in range(count):
        for p in range(pairs):
            for t, feature in enumerate(orders[r, p]):
                swapped_at[feature, 2 * p], swapped_at[feature, 2 * p + 1] = t + 1, features - t
        changes = np.zeros((outputs, walks, steps + 1))  # From one step to the next.
        for tree, root in enumerate(roots):
            for walk in range(walks):
                runs[0, walk] = starts[walk]
            level, waiting[0], at[0] = 0, walks, root
            while level >= 0:
                node = nodes[at[level]]
                if node["left"] == 0 or waiting[level] == 0:
                    for c in range(leaves.shape[1]):
                        value, change = leaves[at[level], c], changes[first_output[tree] + c]
                        for i in range(waiting[level]):
                            run = runs[level, i]
                            change[run["walk"], run["first"]] += value
                            change[run["walk"], run["end"]] -= value
                    level -= 1
                    continue
                column, threshold = node["column"], node["threshold"]
                right, swaps = records[r, column] > threshold, swapped_at[owner[column]]
                waiting[level], waiting[level + 1] = _split(
                    runs[level], waiting[level], runs[level + 1], background[column], threshold, right, swaps
                )
                at[level], at[level + 1] = (node["right"], node["left"]) if right else (node["left"], node["right"])
                level += 1
        for p in range(pairs):
            for c in range(outputs):
                forward = reverse = intercept[c]
                for t in range(steps):
                    forward, reverse = forward + changes[c, 2 * p, t], reverse + changes[c, 2 * p + 1, t]
                    scores[c, t], scores[c, 2 * steps - 1 - t] = forward, reverse
            if probabilities:
                softmax(scores)
            subtract_halves(scores, gaps[r, p])
    return gaps
