"""Why this one record: its largest attributions, tied to the general sentences that they follow or break."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from html import escape
from textwrap import fill

import numpy as np
import pandas as pd

from ..fuzzy import FuzzySet
from .candidates import Variables
from .records import UNNAMED_OUTPUT, Records
from .terms import as_numbers, number
from .tested import OPPOSITE
from .wording import DIRECTION, Words

_REASONS = 5
# The last two classes stop MathJax from reading a pair of dollar signs in the user's text as mathematics.
ACCOUNT_HTML = '<div class="plenary-account tex2jax_ignore mathjax_ignore">{}</div>'


@dataclass(frozen=True, repr=False)
class RecordAccount:
    """One record explained. `table` has a row for each reason, with its `relation` to the general sentences."""

    heading: str
    table: pd.DataFrame

    @property
    def lines(self) -> list[str]:
        return self.table["text"].tolist()

    def __repr__(self) -> str:
        lines = [fill(line, 100, initial_indent="- ", subsequent_indent="  ") for line in self.lines]
        return "\n".join([fill(self.heading, 100), *lines])

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{escape(line)}</li>" for line in self.lines)
        return ACCOUNT_HTML.format(f"<p>{escape(self.heading)}</p><ol>{items}</ol>")


def _state(column: pd.Series, position: int, words: Words) -> tuple[str | None, str]:
    """The level that fits a value best, and the words for the value."""
    subject, value = column.name, column.iloc[position]
    variable = words.variables[subject]
    memberships = variable([np.nan if pd.isna(value) else value]).iloc[0]
    level = memberships.idxmax() if memberships.any() else None
    if pd.isna(value):
        return level, "missing"
    if not any(isinstance(term, FuzzySet) for term in variable.values()):
        return level, f"“{value}”"
    said = number(float(value), scale=float(np.nanstd(as_numbers(column))), digits=3)
    return level, f"{said} ({level})" if level and words.level(subject, level) == level else said


def _relation(rows: pd.DataFrame, contribution: str, level: str | None, words: Words) -> tuple[str, str]:
    """How a reason stands to the selected sentences about its feature."""
    same = rows[rows["contribution"] == contribution]
    contrary = rows[(rows["contribution"] == OPPOSITE[contribution]) & (rows["level"] == level)]
    pattern = contrary if same.empty else same
    if pattern.empty:
        return "none", "No general sentence covers this."
    relation = "follows" if level in set(same["level"]) else "breaks"
    levels = words.levels(pattern["subject"].iloc[0], list(pattern["level"].unique()))
    way = "that way" if pattern is same else "the other way"
    return relation, f"This {relation} the general pattern: it pushes {way} mostly when it is {levels}."


def explain_record(
    records: Records, position: int, output: Hashable | None, selected: pd.DataFrame, bands: Variables, words: Words
) -> RecordAccount:
    size, outputs = len(records.features), list(records.attributions)
    if not isinstance(position, int | np.integer) or not -size <= position < size:
        raise IndexError(f"There is no record at position {position!r}; positions run from 0 to {size - 1}.")
    totals = np.array([values.iloc[position].sum() for values in records.attributions.values()])
    why = ""
    if output is None:
        known = records.base_values is not None
        output = outputs[int(np.argmax(totals + (records.base_values if known else 0)))]
        if len(outputs) > 1:
            why = ", the model's highest output here" if known else ", the output that its features raise most"
    elif output not in outputs:
        raise ValueError(f"There is no output {output!r}; choose from {outputs}.")

    words = replace(words, groups={})
    phi = records.attributions[output].iloc[position][list(words.variables)].astype(float)
    phi = phi.iloc[np.argsort(-phi.abs().to_numpy(), kind="stable")[:_REASONS]]
    # What lies wholly around zero is no reason, unless there is nothing else to say.
    clear = bands[output]["around zero"](phi) < 1
    rows = []
    for subject, push in (phi[clear] if clear.any() else phi[phi != 0].head(1)).items():
        contribution = "positive" if push > 0 else "against"
        level, value = _state(records.features[subject], position, words)
        about = selected[(selected["output"] == output) & (selected["subject"] == subject)]
        relation, tie = _relation(about, contribution, level, words)
        effect = f"pushes {DIRECTION[contribution]} {words.output(output)} by {number(abs(push))}"
        rows.append((subject, level, push, relation, f"{words.opening(subject)} is {value} and {effect}. {tie}"))

    total = totals[outputs.index(output)]
    moves = f"{'raise' if total >= 0 else 'lower'} it by {number(abs(total))}"
    name = output if output == UNNAMED_OUTPUT else words.output(output)
    heading = f"Record {records.features.index[position]} and {name}{why}: together its features {moves}."
    return RecordAccount(heading, pd.DataFrame(rows, columns=["subject", "level", "attribution", "relation", "text"]))
