"""Linguistic terms that fit a column, and what they mean in its units."""

from collections.abc import Hashable, Mapping
from itertools import pairwise
from math import inf

import numpy as np
import pandas as pd

from ..fuzzy import (
    LEVELS,
    Category,
    FuzzySet,
    LinguisticVariable,
    Missing,
    Term,
    finite,
    quantiles,
    quartile_terms,
    three_terms,
)
from .records import threaded

MAX_CATEGORIES = 100
_TIED = 0.1  # A value that holds this share of a column belongs to one term only.


def number(value: float, *, scale: float = 0, digits: int = 2) -> str:
    """At least `digits` significant digits, and enough to show a tenth of `scale`, the distance that matters."""
    if value == 0 or not np.isfinite(value):
        return f"{value + 0.0:g}"
    size = int(np.floor(np.log10(abs(value))))
    needed = size - int(np.floor(np.log10(scale))) + 2 if 0 < scale < inf else 0
    digits = min(max(digits, needed, size + 1 if size < 6 else 0), 12)
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.15g}" if size >= 4 else f"{rounded:.12g}"


def is_numeric(column: pd.Series) -> bool:
    kinds = ("floating", "integer", "mixed-integer-float", "decimal")
    return column.dtype.kind in "fiu" or (column.dtype == object and pd.api.types.infer_dtype(column) in kinds)


def as_numbers(column: pd.Series) -> np.ndarray:
    return column.to_numpy(float) if column.dtype == float else column.to_numpy(float, na_value=np.nan)


def _crisp_terms(ordered: np.ndarray) -> dict[str, Term]:
    """Cut between distinct values, as near as ties allow to 30% and 70% of the records."""
    last = np.flatnonzero(ordered[1:] != ordered[:-1])
    if not len(last):
        return {"present": FuzzySet(-inf, -inf, inf, inf, meaning=number(ordered[0]))}
    if len(last) > 2:
        shares = (last + 1) / len(ordered)
        nearest = sorted((abs(shares - aim).min(), abs(shares - aim).argmin()) for aim in (0.3, 0.7))
        cuts = [cut for _, cut in nearest]
        # A sliver of a middle term says nothing: keep the cut that the ties forced.
        last = last[sorted(cuts) if np.ptp(shares[cuts]) >= _TIED else cuts[1:]]
    terms: dict[str, Term] = {}
    names = LEVELS if len(last) == 2 else ("low", "high")
    for name, (before, end) in zip(names, pairwise([-1, *last, len(ordered) - 1]), strict=True):
        start = -inf if name == "low" else float(np.nextafter(ordered[before], inf))
        stop = inf if name == "high" else float(ordered[end])
        least, most = (number(value, scale=np.ptp(ordered) / 10, digits=3) for value in ordered[[before + 1, end]])
        meaning = {"low": f"{most} or less", "medium": f"{least} to {most}", "high": f"{least} or more"}[name]
        terms[name] = FuzzySet(
            start, start, stop, stop, meaning=least if ordered[before + 1] == ordered[end] else meaning
        )
    return terms


def _numeric_terms(ordered: np.ndarray) -> Mapping[str, Term]:
    """Low, medium and high hand over around the 30th and 70th percentiles.

    Table 1's medium holds a quarter of the records, too few to be "most" of anything, so a U-shaped effect would
    go unreported; with 40% it can be, while low and high still hold most of their half of the column.
    """
    step = max(1, int(_TIED * len(ordered)))
    if (ordered[step:] == ordered[:-step]).any() or len(ordered) < 6:
        return _crisp_terms(ordered)
    return three_terms(LEVELS, *quantiles(ordered, [0.2, 0.4, 0.6, 0.8]))


def _category_terms(column: pd.Series) -> dict[str, Term]:
    counts = column.value_counts(sort=False)
    if not isinstance(column.dtype, pd.CategoricalDtype):
        counts = counts.sort_index(key=lambda values: values.astype(str))
    kept = counts.index[(counts > 0) & (counts.rank(method="first", ascending=False) <= MAX_CATEGORIES)]
    alike: dict[str, list[Hashable]] = {}
    for value in kept:
        alike.setdefault(str(value), []).append(value)
    return {name: Category(*values) for name, values in alike.items()}


def _fit(column: pd.Series, method: str, given: Mapping[str, Term] | None) -> tuple[LinguisticVariable | None, str]:
    """The terms of one column, and what a reader must be told about them."""
    terms: Mapping[str, Term]
    note, numeric = "", is_numeric(column)
    blanks = column.hasnans
    if given is not None:
        terms = LinguisticVariable(given)
        if not numeric and any(isinstance(term, FuzzySet) for term in terms.values()):
            raise ValueError(f"The column {column.name!r} holds {column.dtype}, so its terms must be Category objects.")
    elif column.dtype.kind in "mM":
        return None, "holds dates or durations, so it was skipped"
    elif numeric and method == "paper" and np.isfinite(as_numbers(column)).any():
        terms = quartile_terms(as_numbers(column))
    elif numeric:
        ordered = np.sort(finite(as_numbers(column)))
        terms = _numeric_terms(ordered) if len(ordered) else {}
    else:
        terms = _category_terms(column)
        if len(terms) == MAX_CATEGORIES and column.nunique() > MAX_CATEGORIES:
            note = f"has {column.nunique():,} categories; only the {MAX_CATEGORIES} commonest were considered"
    if blanks and Missing() not in terms.values():
        terms = {'"missing"' if name == "missing" else name: term for name, term in terms.items()}
        terms["missing"] = Missing()
    if len(terms) < 2 and given is None:
        return None, "is the same in every record, so it was skipped"
    return LinguisticVariable(terms), note


def fit_terms(
    features: pd.DataFrame, method: str, given: Mapping[Hashable, Mapping[str, Term]]
) -> tuple[dict[Hashable, LinguisticVariable], dict[Hashable, str]]:
    """Terms for each column that can have them, and notes by column."""
    columns = [column for _, column in features.items()]
    fitted = threaded(lambda column: _fit(column, method, given.get(column.name)), columns)
    results = dict(zip(features.columns, fitted, strict=True))
    return (
        {name: variable for name, (variable, _) in results.items() if variable is not None},
        {name: note for name, (_, note) in results.items() if note},
    )


def meaning(variable: LinguisticVariable, name: str, *, exact: bool = False) -> str:
    """A term in the column's units: where its membership passes one half, or with `exact` all its knots."""
    term = variable[name]
    if isinstance(term, Missing):
        return "left blank"
    if isinstance(term, Category):
        return " or ".join(map(str, term.values))
    if term.meaning:
        return term.meaning
    knots = np.array([k for other in variable.values() if isinstance(other, FuzzySet) for k in other.knots])
    points = term.knots if exact else (*[(term.a + term.b) / 2] * 2, *[(term.c + term.d) / 2] * 2)
    a, b, c, d = (number(p, scale=np.abs(knots[knots != p] - p).min(initial=inf) * (2 - exact)) for p in points)
    if term.b == -inf and term.c == inf:
        return "any value"
    if term.b == -inf:
        return f"fully up to {c}, fading out by {d}" if exact else f"below about {c}"
    if term.c == inf:
        return f"fully from {b}, fading in from {a}" if exact else f"above about {b}"
    core = f"at {b}" if b == c else f"from {b} to {c}"
    return f"fully {core}, fading out by {a} and {d}" if exact else f"about {b} to {c}"
