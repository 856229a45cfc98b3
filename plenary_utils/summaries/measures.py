"""The sums behind equations 3 to 5, taken in one pass over the records.

Every measure and every test in this package is a function of these sums, so they can be taken block by block, on
any number of machines, and added.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from math import inf

import numba
import numpy as np
import pandas as pd

from ..fuzzy import T_NORMS, Category, FuzzySet, LinguisticVariable
from .records import Records
from .terms import as_numbers

_CHUNK = 1024  # Records whose memberships stay in the processor's nearest cache.
_Table = numba.types.Array(numba.float64, 2, "A", readonly=True)
_Rows, _Knots, _Out = numba.int64[::1], numba.float64[:, ::1], numba.float64[:, :, :, ::1]


@dataclass(frozen=True)
class Sums:
    """Sums within each cluster of records. With r a qualifier's membership and p a summarizer's, the last axes hold:

    - `terms` (outputs, clusters, terms, 3, 3): for each contribution, T(r, p); for each contribution, the records
      with both above 0; then p, p² and p³.
    - `qualifiers` (outputs, clusters, features, 3, 4): for each contribution, r, r², r³ and r times |attribution|.
    """

    clusters: np.ndarray
    n: np.ndarray
    terms: np.ndarray
    qualifiers: np.ndarray

    def __add__(self, other: "Sums") -> "Sums":
        clusters = np.union1d(self.clusters, other.clusters)
        total = _zeros(clusters, len(self.terms), self.terms.shape[2], self.qualifiers.shape[2])
        for part in self, other:
            at = np.searchsorted(clusters, part.clusters)
            total.n[at] += part.n
            total.terms[:, at] += part.terms
            total.qualifiers[:, at] += part.qualifiers
        return total


def _zeros(clusters: np.ndarray, outputs: int, terms: int, features: int) -> Sums:
    lead = outputs, len(clusters)
    return Sums(clusters, np.zeros(len(clusters)), np.zeros((*lead, terms, 3, 3)), np.zeros((*lead, features, 3, 4)))


@numba.njit(inline="always")
def _slopes(knots: np.ndarray) -> tuple[float, float, float, float, float, float]:
    a, b, c, d = knots[0], knots[1], knots[2], knots[3]
    return a, b, c, d, 1 / (b - a) if a < b else 0.0, 1 / (d - c) if c < d else 0.0


@numba.njit(inline="always")
def _trapezoid(x: float, shape: tuple[float, float, float, float, float, float]) -> float:
    a, b, c, d, up, down = shape
    rise, fall = (x - a) * up, (d - x) * down
    rise = 1.0 if x >= b else (rise if x > a else 0.0)
    fall = 1.0 if x <= c else (fall if x < d else 0.0)
    return rise if rise < fall else fall


@numba.njit(inline="always")
def _both(r: float, p: float, t_norm: int) -> float:
    if t_norm == 0:
        return r if r < p else p
    return r * p if t_norm == 1 else (r + p - 1 if r + p > 1 else 0.0)


@numba.njit(
    numba.void(_Table, _Table, _Rows, _Rows, _Knots, _Rows, _Knots, numba.int64, _Out, _Out),
    cache=True,
    nogil=True,
    fastmath={"reassoc", "nsz"},  # Enough to vectorise the sums, and blanks stay NaN.
    error_model="numpy",
)
def _accumulate(
    x: np.ndarray,
    phi: np.ndarray,
    edges: np.ndarray,
    slots: np.ndarray,
    knots: np.ndarray,
    first: np.ndarray,
    band: np.ndarray,
    t_norm: int,
    terms: np.ndarray,
    qualifiers: np.ndarray,
) -> None:
    """Add rows `edges[k]:edges[k + 1]` to cluster `slots[k]`. Feature f owns the knots `first[f]:first[f + 1]`."""
    values, attributions, r = np.empty(_CHUNK), np.empty(_CHUNK), np.empty((3, _CHUNK))
    against, zero, positive = r[0], r[1], r[2]
    for k in range(len(slots)):
        size = edges[k + 1] - edges[k]
        for f in range(x.shape[1]):
            column, pushes = x[edges[k] : edges[k + 1], f], phi[edges[k] : edges[k + 1], f]
            for i in range(size):
                values[i], attributions[i] = column[i], pushes[i]
            for q in range(3):
                shape, row = _slopes(band[q]), r[q]
                r1 = r2 = r3 = pull = 0.0
                for i in range(size):
                    m = row[i] = _trapezoid(attributions[i], shape)
                    r1, r2, r3, pull = r1 + m, r2 + m * m, r3 + m * m * m, pull + m * abs(attributions[i])
                for j, total in enumerate((r1, r2, r3, pull)):
                    qualifiers[slots[k], f, q, j] += total
            for t in range(first[f], first[f + 1]):
                shape, blank = _slopes(knots[t]), np.isnan(knots[t, 0])
                j0 = j1 = j2 = s0 = s1 = s2 = p1 = p2 = p3 = 0.0
                for i in range(size):
                    p = (1.0 if np.isnan(values[i]) else 0.0) if blank else _trapezoid(values[i], shape)
                    j0 += _both(against[i], p, t_norm)
                    j1 += _both(zero[i], p, t_norm)
                    j2 += _both(positive[i], p, t_norm)
                    covered = 1.0 if p > 0 else 0.0
                    s0 += covered if against[i] > 0 else 0.0
                    s1 += covered if zero[i] > 0 else 0.0
                    s2 += covered if positive[i] > 0 else 0.0
                    p1, p2, p3 = p1 + p, p2 + p * p, p3 + p * p * p
                for j, total in enumerate((j0, j1, j2, s0, s1, s2, p1, p2, p3)):
                    terms[slots[k], t, j // 3, j % 3] += total


def _knots(variable: LinguisticVariable) -> list[tuple[float, ...]]:
    """Every term as a trapezoid: a category is a spike at its position, and blanks have NaN for knots."""
    return [
        term.knots if isinstance(term, FuzzySet) else (k if isinstance(term, Category) else np.nan,) * 4
        for k, term in enumerate(variable.values())
    ]


def _encoded(column: pd.Series, variable: LinguisticVariable) -> np.ndarray:
    if any(isinstance(term, FuzzySet) for term in variable.values()):
        return as_numbers(column)
    position = {v: k for k, term in enumerate(variable.values()) if isinstance(term, Category) for v in term.values}
    codes, values = pd.factorize(column)
    return np.array([position.get(value, inf) for value in values] + [np.nan])[codes]


def measure(
    records: Records,
    variables: Mapping[Hashable, LinguisticVariable],
    bands: Mapping[Hashable, LinguisticVariable],
    t_norm: str,
) -> Sums:
    """The sums for the features in `variables`; `bands` holds each output's contribution terms."""
    columns = list(variables)
    knots = np.array([shape for variable in variables.values() for shape in _knots(variable)], dtype=float)
    first = np.cumsum([0, *map(len, variables.values())])
    band_knots = [np.array(_knots(band), dtype=float) for band in bands.values()]
    plain = all(isinstance(next(iter(variable.values())), FuzzySet) for variable in variables.values())

    def on_block(block: Records) -> Sums:
        def table(frame: pd.DataFrame) -> np.ndarray:
            return (frame if len(columns) == frame.shape[1] else frame[columns]).to_numpy(float)

        if plain and all(dtype.kind == "f" for dtype in block.features.dtypes):
            x = table(block.features)
        else:
            x = np.array([_encoded(block.features[name], variable) for name, variable in variables.items()]).T
        order: slice | np.ndarray = slice(None)
        clusters, starts = np.zeros(1, np.uint64), np.zeros(1, int)
        if block.clusters is not None:
            order = np.argsort(block.clusters, kind="stable")
            clusters, starts = np.unique(block.clusters[order], return_index=True)
        edges = np.union1d(np.append(starts, len(x)), np.arange(0, len(x), _CHUNK)).astype(np.int64)
        slots = np.searchsorted(starts, edges[:-1], "right") - 1
        sums = _zeros(clusters, len(bands), len(knots), len(columns))
        sums.n[:] = np.diff(starts, append=len(x))
        x, kind = x[order], list(T_NORMS).index(t_norm)
        for k, values in enumerate(block.attributions.values()):
            phi = table(values)[order]
            _accumulate(x, phi, edges, slots, knots, first, band_knots[k], kind, sums.terms[k], sums.qualifiers[k])
        if not np.isfinite(sums.qualifiers).all():
            block.refuse_not_finite()
        return sums

    return records.total(on_block)


def mean_sizes(records: Records) -> dict[Hashable, float]:
    """Each output's mean absolute attribution."""

    def on_block(block: Records) -> np.ndarray:
        sizes = [np.abs(values.to_numpy(float)).sum() for values in block.attributions.values()]
        if not np.isfinite(sizes).all():
            block.refuse_not_finite()
        return np.array([*sizes, block.features.size])

    *sizes, cells = records.total(on_block)
    return {output: float(size / cells) for output, size in zip(records.attributions, sizes, strict=True)}
