"""What `summarize` returns, and how it prints."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape
from textwrap import fill

import numpy as np
import pandas as pd

from ..fuzzy import FuzzySet, LinguisticVariable
from .account import paper_account, tested_account
from .candidates import Variables
from .record import ACCOUNT_HTML, RecordAccount, explain_record
from .records import Records
from .terms import meaning
from .wording import Words

_CAVEAT = "The sentences describe what the model does, not what causes what."


@dataclass(frozen=True, repr=False, eq=False)
class Summaries:
    """Linguistic summaries of a model's attributions. Printing them gives the short account.

    `method` is "tested" or "paper", and `notes` lists what a reader should know, such as skipped columns. `table` has
    a row for every candidate sentence, with these columns:

    - `output`, `subject`, `contribution`, `quantifier`, `level`: the sentence's parts. `text` is the sentence.
    - `proportion`, `base_rate`: the share at that level among the qualifying records, and among all.
    - `dot`, `dos`, `dof`: the degrees of truth, support and focus (equations 3 to 5).
    - `count`: the records that qualify and are at that level, as a sum of memberships.
    - `selected`: whether it passed the method's filter.

    The tested method adds these. Its quantifier is "some" where several levels make up "most" only together.

    - `lower`, `upper`: a 95% interval for the proportion.
    - `p_value`, `p_adjusted`: the test against chance, alone and adjusted over all candidates.
    - `weight`: the mean size of the attributions that the sentence accounts for, which orders the account.
    - `members`, `agreeing`, `exceptions`: a group's size, the members it holds of, and those that do the opposite.
    - `conditions`: with `max_terms`, each (feature, level) that the sentence names.

    >>> from plenary_utils import summarize
    >>> X = pd.DataFrame({"age": range(100)})
    >>> s = summarize(features=X, attributions={"risk": X - 49.5})
    >>> s.account["text"].iloc[0]
    'Age pushes towards risk mostly when it is high (above about 69), and away mostly when it is low (below about 30).'
    """

    table: pd.DataFrame
    method: str
    notes: list[str]
    _records: Records
    _bands: Variables
    _words: Words
    _by_feature: pd.DataFrame

    @property
    def selected(self) -> pd.DataFrame:
        """The rows of `table` that passed the method's filter."""
        return self.table[self.table["selected"]]

    @property
    def terms(self) -> dict[Hashable, LinguisticVariable]:
        """The terms of each column. Pass them as `terms=` to describe other records in the same words."""
        return dict(self._words.variables)

    @property
    def spreads(self) -> dict[Hashable, float]:
        """For each output, the size from which an attribution is no longer around zero at all."""
        zeros = {output: band["around zero"] for output, band in self._bands.items()}
        return {output: zero.d for output, zero in zeros.items() if isinstance(zero, FuzzySet)}

    @cached_property
    def definitions(self) -> pd.DataFrame:
        """What each term means in its column's units."""
        rows = [(name, term, meaning(v, term, exact=True)) for name, v in self.terms.items() for term in v]
        return pd.DataFrame(rows, columns=["subject", "term", "meaning"])

    @cached_property
    def account(self) -> pd.DataFrame:
        """The sentences that are printed, the weightiest first; `row` is the leading row of each in `table`."""
        return tested_account(self.table, self._words) if self.method == "tested" else paper_account(self.table)

    def for_record(self, position: int, output: Hashable | None = None) -> RecordAccount:
        """Explain the record at `position`, for `output` or else for the model's highest output there."""
        records = self._records.in_memory("for_record")
        selected = self._by_feature[self._by_feature["selected"]]
        return explain_record(records, position, output, selected, self._bands, self._words)

    def _introduction(self) -> str:
        n, clusters = self._by_feature[["n", "clusters"]].iloc[0]
        size = f"{n:,.0f} records" + (f" in {clusters:,.0f} cluster{'s' * int(clusters > 1)}" if clusters else "")
        tally = f"{len(self.selected):,} of {len(self.table):,} candidate sentences"
        if self.method == "paper":
            return f"{tally} about {size} pass the paper's filter, which does not test them against chance. {_CAVEAT}"
        if self.selected.empty:
            return (
                f"No sentence passes: none of the {len(self.table):,} candidates about {size} is true, common enough "
                f"and beyond chance. {_CAVEAT}"
            )
        return f"{tally} about {size} are true, common enough and beyond chance; these weigh most. {_CAVEAT}"

    def _mirrored(self) -> bool:
        """Two outputs that are one another's negative, as the classes of a binary model are."""
        if len(self._bands) != 2 or self.method != "tested":
            return False
        rows = self._by_feature
        first, second = (rows[rows["output"] == output] for output in self._bands)
        return all(
            np.allclose(first[first["contribution"] == a]["count"], second[second["contribution"] == b]["count"], 1e-4)
            for a, b in [("positive", "against"), ("against", "positive")]
        )

    def _sections(self) -> Iterator[tuple[str, list[tuple[str, str]], str]]:
        """For each output: its heading, its sentences with their evidence, and a remark in their place."""
        if self.selected.empty:
            return
        outputs, mirrored = list(self.table["output"].unique()), self._mirrored()
        for k, output in enumerate(outputs[::-1] if mirrored else outputs):
            rows, name = self.account[self.account["output"] == output], self._words.output(output)
            if mirrored and k:
                other = self._words.output(outputs[1])
                yield name, [], f"The mirror image: whatever pushes towards {other} pushes away from {name}."
            else:
                sentences = list(zip(rows["text"], rows["evidence"], strict=True))
                heading = "All records" if (self.table["contribution"] == "any").all() else name
                yield heading, sentences, "" if sentences else f"No sentence about what moves {name} passes."

    def _footnotes(self) -> list[str]:
        grouped = self.method == "tested" and any(map(self._words.is_group, self.account["subject"]))
        key = "In a group, each feature is low or high in its own units: by default, in its bottom or top 30% or so."
        return [key] * grouped + self.notes

    def __repr__(self) -> str:
        blocks = [fill(self._introduction(), 100)]
        for heading, sentences, remark in self._sections():
            items = [
                fill(
                    f"{text} [{evidence[:-1]}]",
                    100,
                    initial_indent=f"{k}. ",
                    subsequent_indent="   ",
                    break_long_words=False,
                    break_on_hyphens=False,
                )
                for k, (text, evidence) in enumerate(sentences, 1)
            ]
            blocks.append("\n".join([heading, "-" * len(heading), *(items or [fill(remark, 100)])]))
        return "\n\n".join(blocks + [fill(f"Note: {note}", 100) for note in self._footnotes()])

    def _repr_html_(self) -> str:
        parts = [f'<p class="note">{escape(self._introduction())}</p>']
        for heading, sentences, remark in self._sections():
            items = "".join(
                f'<li>{escape(text)} <span class="evidence">{escape(evidence)}</span></li>'
                for text, evidence in sentences
            )
            parts.append(f'<p class="output"><strong>{escape(heading)}</strong></p>')
            parts.append(f"<ol>{items}</ol>" if items else f"<p>{escape(remark)}</p>")
        parts += [f'<p class="note">{escape(note)}</p>' for note in self._footnotes()]
        return ACCOUNT_HTML.format("".join(parts))
