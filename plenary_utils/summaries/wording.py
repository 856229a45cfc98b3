"""Rows into words. Until here a sentence is data."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..fuzzy import LEVELS, Category, FuzzySet, LinguisticVariable
from .candidates import Variables
from .records import UNNAMED_OUTPUT
from .terms import meaning

_CONTRIBUTES = {"against": "against", "around zero": "around zero to", "positive": "positively to"}
DIRECTION = {"positive": "towards", "against": "away from"}


def listed(items: Iterable[str], last: str = "and", limit: int | None = None) -> str:
    """ "a, b and c"; beyond `limit` items, "a, b and 5 more"."""
    words = list(items)
    if limit and len(words) > limit + 1:
        words[limit:] = [f"{len(words) - limit} more" if last == "and" else f"one of {len(words) - limit} others"]
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} {last} {words[-1]}"


def percent(share: float) -> str:
    """Never rounds to 0% or 100% what is not."""
    if 1e-9 < share < 0.005 or 0.995 <= share < 1 - 1e-9:
        return "under 1%" if share < 0.5 else "over 99%"
    return f"{round(share, 9):.0%}"


@dataclass(frozen=True)
class Words:
    """The names that a reader sees for columns, groups, outputs and levels."""

    names: Mapping[Hashable, str]
    variables: Variables
    groups: Mapping[Hashable, Sequence[Hashable]]

    def name(self, subject: Hashable) -> str:
        return str(self.names.get(subject, subject if isinstance(subject, str) else f"feature {subject}"))

    def opening(self, subject: Hashable) -> str:
        """A name at the start of a sentence. One that looks like code keeps its case."""
        name = self.name(subject)
        word = name.split(" ")[0].replace("-", "")
        return name[0].upper() + name[1:] if word.isalpha() and word.islower() and len(word) > 1 else name

    def output(self, output: Hashable) -> str:
        if output in self.names:
            return self.names[output]
        text = "a higher output" if output == UNNAMED_OUTPUT else str(output)
        if text.lstrip("-").replace(".", "", 1).isdigit():
            return f"class {text}"
        return f"“{text}”" if text.lower() in ("yes", "no", "true", "false", "good", "bad", "high", "low") else text

    def is_group(self, subject: Hashable) -> bool:
        return subject in self.groups

    def level(self, subject: Hashable, level: str, *, units: bool = False) -> str:
        """What follows "it is": high, high (above about 3), 1, “Often” or missing."""
        members = self.groups.get(subject, [subject])
        term = next(self.variables[m][level] for m in members if level in self.variables.get(m, ()))
        if isinstance(term, Category):
            return f"“{level.strip(chr(34))}”"
        if self.is_group(subject) or not isinstance(term, FuzzySet):
            return level
        variable = self.variables[subject]
        if all(" " not in (t.meaning or " ") for t in variable.values() if isinstance(t, FuzzySet)) and level in LEVELS:
            return term.meaning
        return f"{level} ({meaning(variable, level)})" if units else level

    def levels(self, subject: Hashable, levels: Sequence[str], *, units: bool = False) -> str:
        """Any of several levels. Two neighbours out of three are said by the third: "not high"."""
        variable = self.variables[subject]
        if len(levels) == 2 and "medium" in levels and set(levels) < set(LEVELS) <= set(variable):
            first, last = (variable[level] for level in LEVELS if level in levels)
            if isinstance(first, FuzzySet) and isinstance(last, FuzzySet) and not first.meaning:
                span = {**variable, "span": FuzzySet(first.a, first.b, last.c, last.d)}
                other = "high" if "low" in levels else "low"
                return f"not {other}" + f" (that is, {meaning(LinguisticVariable(span), 'span')})" * units
        return listed((self.level(subject, level, units=units) for level in levels), "or", limit=5)

    def conditions(self, conditions: Sequence[tuple[Hashable, str]], *, units: bool = False) -> str:
        """ "it is low and jitter is high": the first condition is on the subject of the sentence."""
        return listed(
            f"{self.name(name) if k else 'it'} is {self.level(name, level, units=units)}"
            for k, (name, level) in enumerate(conditions)
        )


def conditions_of(row: Any) -> Sequence[tuple[Hashable, str]]:
    """The (feature, level) pairs of a row of the table."""
    return getattr(row, "conditions", None) or [(row.subject, row.level)]


def paper_texts(table: pd.DataFrame, words: Words) -> list[str]:
    """The paper's protoform, equation 2."""
    columns = [table[name].tolist() for name in ("output", "contribution", "quantifier", "subject", "level")]
    outputs = {output: words.output(output) for output in set(columns[0])}
    has = {}
    for subject, level in set(zip(*columns[3:], strict=True)):
        name = f"{words.name(subject)}-related features" if words.is_group(subject) else words.name(subject)
        said = words.level(subject, level)
        link = "" if level == "missing" or not words.is_group(subject) else "equal to "
        has[subject, level] = f"{name} at {level} level" if said == level != "missing" else f"{name} {link}{said}"
    return [
        f"{quantifier[:1].upper()}{quantifier[1:]} records have {has[subject, level]}."
        if contribution == "any"
        else f"Among records that contribute {_CONTRIBUTES[contribution]} predicting {outputs[output]}, "
        f"{quantifier} of them have {has[subject, level]}."
        for output, contribution, quantifier, subject, level in zip(*columns, strict=True)
    ]


def tested_text(row: Any, words: Words) -> str:
    """The same protoform in plainer words, with a group's tally and exceptions."""
    conditions = conditions_of(row)
    subject, output = conditions[0][0], words.output(row.output)
    plural = words.is_group(subject)
    if row.contribution == "around zero":
        effect = f"{'make' if plural else 'makes'} little difference to {output}"
    else:
        effect = f"{'push' if plural else 'pushes'} {DIRECTION[row.contribution]} {output}"
    if not plural:
        return f"In {row.quantifier} records where {words.name(subject)} {effect}, {words.conditions(conditions)}."
    tally = f"holds for {len(row.agreeing) or 'none'} of the {row.members}"
    if row.exceptions:
        tally += f"; the opposite for {listed(map(words.name, row.exceptions))}"
    level = words.level(subject, row.level)
    return f"In {row.quantifier} records where {words.name(subject)} features {effect}, they are {level} ({tally})."
