"""The sums behind equations 3 to 5, taken in one pass over the records.

Every measure and every test in this package is a function of these sums, so they can be taken block by block, on
any number of machines, and added.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from math import inf

import numpy as np
import pandas as pd

from ..fuzzy import T_NORMS, Category, FuzzySet, LinguisticVariable
from .kernel import CHUNK, OUTPUTS, accumulate
from .records import Records
from .terms import as_numbers


@dataclass(frozen=True)
class Sums:
    """Sums within each cluster of records. With r a qualifier's membership and p a summarizer's, the last axes hold:

    - `terms` (outputs, clusters, terms, 3, 3): for each contribution, T(r, p); for each contribution, the records
      with both above 0; then p, p² and p³.
    - `qualifiers` (outputs, clusters, features, 3, 4): for each contribution, r, r², r³ and r times |attribution|.

    Only the tested method needs the squares, the cubes and the last of these.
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
    *,
    tested: bool,
) -> Sums:
    """The sums for the features in `variables`; `bands` holds each output's contribution terms."""
    columns = list(variables)
    knots = np.array([shape for variable in variables.values() for shape in _knots(variable)], dtype=float)
    first = np.cumsum([0, *map(len, variables.values())])
    limits = np.array([_knots(band)[1][2:] for band in bands.values()], dtype=float)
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
        edges = np.union1d(np.append(starts, len(x)), np.arange(0, len(x), CHUNK)).astype(np.int64)
        slots = np.searchsorted(starts, edges[:-1], "right") - 1
        sums = _zeros(clusters, len(bands), len(knots), len(columns))
        sums.n[:] = np.diff(starts, append=len(x))
        x, kind = x[order], list(T_NORMS).index(t_norm)
        tables = list(block.attributions.values())
        for start in range(0, len(tables), OUTPUTS):
            some = slice(start, start + OUTPUTS)
            phi = [table(values)[order] for values in tables[some]]
            padded, out = tuple((phi * OUTPUTS)[:OUTPUTS]), (sums.terms[some], sums.qualifiers[some])
            accumulate(x, padded, edges, slots, knots, first, limits[some], kind, tested, *out)
        sums.terms[1:, :, :, 2] = sums.terms[0, :, :, 2]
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
