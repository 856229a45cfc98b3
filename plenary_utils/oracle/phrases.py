"""Numbers, values, conditions and rules as English phrases."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from ..fuzzy import LinguisticVariable, Term, quartile_terms
from .columns import Column
from .rules import Condition, Rule
from .vocabulary import Measure, Vocabulary

DIGITS = 6


def listed(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def rounded(value: float, digits: int) -> float:
    """To so many significant digits, but never coarser than a whole number."""
    return float(round(value)) if 10**digits <= abs(value) < np.inf else float(f"{value:.{digits}g}")


def _terms(values: np.ndarray) -> LinguisticVariable | None:
    """Low, medium and high, unless tied quartiles would make a value two of them at once."""
    known = values[~np.isnan(values)]
    distinct = len(known) and (np.diff(np.quantile(known, [0, 0.25, 0.5, 0.75, 1])) > 0).all()
    return quartile_terms(known) if distinct else None


@lru_cache(maxsize=4096)  # Recorded values repeat, and NumPy is slow on one number at a time.
def _membership(term: Term, value: float) -> float:
    return float(term(np.array([value]))[0])


class Phrases:
    """A vocabulary fitted to one training table. Columns and classes are given by position."""

    def __init__(self, vocabulary: Vocabulary, columns: list[Column], matrix: np.ndarray, classes: Sequence[Any]):
        keys = [column.key for column in columns]
        if unknown := [key for key in vocabulary.measures if key not in keys]:
            raise ValueError(f"The vocabulary describes {unknown[0]!r}, which is not one of the columns {keys}.")
        self.record, self.records, self.columns = vocabulary.record, vocabulary.records, columns
        self.measures = [vocabulary.measures.get(column.key, Measure(name=column.name)) for column in columns]
        self.names = [measure.name for measure in self.measures]
        self.terms = [
            (measure.terms or _terms(values)) if column.levels is None else None
            for column, measure, values in zip(columns, self.measures, matrix.T, strict=True)
        ]
        self.classes = [vocabulary.classes.get(c, f"“{c}”") for c in classes]

    def number(self, j: int, value: float, digits: int = DIGITS) -> str:
        # Decimal, because 0.07 * 100 is not 7.
        shown = (Decimal(repr(rounded(value, digits) + 0.0)) * Decimal(str(self.measures[j].scale))).normalize()
        return format(shown, "f" if -7 < shown.adjusted() < 15 else ".6g")

    def value(self, j: int, value: float, digits: int = DIGITS) -> str:
        """Such as '4.9%', '“rain”' or 'blank'."""
        levels = self.columns[j].levels
        if np.isnan(value):
            return "blank"
        return self.number(j, value, digits) + self.measures[j].unit if levels is None else f"“{levels[int(value)]}”"

    def span(self, j: int, low: float, high: float) -> str:
        return self.value(j, low) if low == high else f"{self.number(j, low)} to {self.value(j, high)}"

    def memberships(self, j: int, value: float) -> dict[str, float]:
        """How well each of a column's terms fits a value."""
        return {name: _membership(term, value) for name, term in (self.terms[j] or {}).items()}

    def term(self, j: int, value: float) -> str | None:
        """The term that fits best, if any fits at least by half."""
        fits = self.memberships(j, value)
        return max(fits, key=fits.__getitem__) if fits and max(fits.values()) >= 0.5 - 1e-9 else None

    def reading(self, j: int, value: float, term: str | None, digits: int = DIGITS) -> str:
        """Such as 'its colour is amber (10 SRM)'."""
        shown = self.value(j, value, digits)
        return f"its {self.names[j]} is {f'{term} ({shown})' if term else shown}"

    def condition(self, condition: Condition, digits: int = DIGITS) -> str:
        """Such as 'colour is above 6 but at most 17 SRM'."""
        j, above, at_most = condition.column, condition.above, condition.at_most
        if condition.level is not None:
            return f"{self.names[j]} is {self.value(j, condition.level)}"
        ends = [(word, end) for word, end in (("above", above), ("at most", at_most)) if np.isfinite(end)]
        return f"{self.names[j]} is " + " but ".join(f"{word} {self.value(j, end, digits)}" for word, end in ends)

    def record_of(self, rule: Rule) -> str:
        """How a rule fared in training. Records shared among branches make the counts fractional."""
        weight, right = rule.leaf.weight, rule.leaf.weight - rule.leaf.errors
        if not weight:
            return f"no training {self.record} met this rule, so the answer is that of the branch above it"
        about = "" if np.allclose([weight, right], np.round([weight, right]), rtol=0) else "about "
        covered = max(round(weight), 1)
        noun = self.record if covered == 1 else self.records
        return f"this rule is right for {about}{max(round(right), 1)} of the {covered} training {noun} it covers"


def digits_for(value: float, condition: Condition) -> int:
    """Enough digits that the printed bounds hold for the value, both as it is and as it is printed."""
    for digits in range(DIGITS, 17):
        printed = Condition(0, rounded(condition.above, digits), rounded(condition.at_most, digits))
        if np.isnan(value) or (printed.holds(value) and printed.holds(rounded(value, digits))):
            return digits
    return 17
