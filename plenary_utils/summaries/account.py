"""The short account: for each output, the few sentences that weigh most, with mirror images merged."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from .tested import OPPOSITE, SOME
from .wording import DIRECTION, Words, conditions_of, listed, percent

SENTENCES = 7
COLUMNS = ["output", "subject", "text", "evidence", "row"]
_Entry = tuple[float, Any, str, str]  # Weight, leading row, sentence and evidence.


def _how_often(rows: Sequence[Any]) -> str:
    proportion = sum(row.proportion for row in rows)
    # Only a user's own, weaker quantifier leads to "sometimes".
    return "only when" if proportion > 1 - 1e-9 else "mostly when" if proportion > 0.5 else "sometimes when"


def _push(contribution: str, output: str, *, again: bool) -> str:
    if again:
        return "towards it" if contribution == "positive" else "away"
    return f"{DIRECTION[contribution]} {output}"


def _evidence(rows: Sequence[Any]) -> str:
    proportion, base_rate = sum(row.proportion for row in rows), sum(row.base_rate for row in rows)
    pushed = round(sum(row.count for row in rows) / proportion)
    where = "towards" if rows[0].contribution == "positive" else "away"
    each = " by each feature" if len(getattr(rows[0], "agreeing", ())) > 1 else ""
    return (
        f"True of {percent(proportion)} of the {'roughly ' * bool(each)}{pushed:,} records pushed {where}{each}, "
        f"against {percent(base_rate)} of all records."
    )


def _feature_entry(rows: Sequence[Any], weight: float, words: Words) -> _Entry:
    subject, output = rows[0].subject, words.output(rows[0].output)
    sides = [side for name in DIRECTION if (side := [row for row in rows if row.contribution == name])]
    clauses = [
        f"{_push(side[0].contribution, output, again=k > 0)} {_how_often(side)} it is "
        + words.levels(subject, [row.level for row in side], units=True)
        for k, side in enumerate(sides)
    ]
    if len(sides) == 2 and [row.level for row in sides[0]] == [row.level for row in sides[1]]:
        clauses = [
            clauses[0].replace("towards", "both towards and away from", 1).replace("only when", "mostly when", 1)
        ]
    lead = max(sides[0], key=lambda row: row.count)
    text = f"{words.opening(subject)} pushes {', and '.join(clauses)}."
    return weight, lead, text, _evidence(sides[0])


def _compound_entry(row: Any, weight: float, words: Words) -> _Entry:
    push = _push(row.contribution, words.output(row.output), again=False)
    conditions = words.conditions(row.conditions, units=True)
    text = f"{words.opening(row.conditions[0][0])} pushes {push} {_how_often([row])} {conditions}."
    return weight, row, text, _evidence([row])


def _group_entries(rows: Sequence[Any], words: Words) -> Iterator[_Entry]:
    """One sentence for each way in which members act; those that act in opposite ways share a sentence."""
    group, output = rows[0].subject, words.output(rows[0].output)
    ways: dict[tuple[str, str], list[Any]] = {}
    for row in sorted(rows, key=lambda row: row.contribution != "positive"):
        mirrored = row.contribution == "against" and row.level in ("low", "high")
        key = ("positive", OPPOSITE[row.level]) if mirrored else (row.contribution, row.level)
        ways.setdefault(key, []).append(row)

    def weight(way: Sequence[Any]) -> float:
        return sum(row.weight for row in way)

    def members(row: Any) -> str:
        return listed(map(words.name, row.agreeing), limit=2)

    for key in sorted(ways, key=lambda key: -weight(ways[key])):
        if key not in ways:
            continue
        way = ways.pop(key)
        lead = max(way, key=lambda row: len(row.agreeing))
        # The mirror image is claimed only where it holds for every member counted.
        said = [row for row in way if set(row.agreeing) >= set(lead.agreeing)]
        pushes = ", and ".join(
            f"{_push(row.contribution, output, again=k > 0)} {_how_often([row])} {words.level(group, row.level)}"
            for k, row in enumerate(said)
        )
        count = len(lead.agreeing)
        tally = ("both" if count == 2 else f"all {count}") if count == lead.members > 1 else count
        verb = "pushes" if count == 1 else "push"
        text = f"Of the {lead.members} {words.name(group)} features, {tally} ({members(lead)}) {verb} {pushes}."
        opposite = ways.pop((key[0], OPPOSITE[key[1]]), []) if key[1] in ("low", "high") else []
        if opposite:
            other = max(opposite, key=lambda row: (len(row.agreeing), row.contribution == lead.contribution))
            push = _push(other.contribution, output, again=True)
            verb = "pushes" if len(other.agreeing) == 1 else "push"
            text += (
                f" But the group pulls both ways: {len(other.agreeing)} ({members(other)}) {verb} {push} "
                f"{_how_often([other])} {other.level}."
            )
        elif lead.exceptions:
            text += f" The opposite holds for {listed(map(words.name, lead.exceptions), limit=2)}."
        yield weight(way + opposite), lead, text, _evidence([lead])


def _entries(table: pd.DataFrame, words: Words) -> Iterator[_Entry]:
    pushes = table[table["contribution"] != "around zero"]
    # A feature weighs what all its pushes do, even where only one direction has a sentence.
    weights = pushes.groupby("subject", sort=False)["weight"].sum()
    selected = list(pushes[pushes["selected"]].itertuples())
    covered: set[tuple[str, Any]] = set()
    for row in sorted(selected, key=lambda row: -round(row.count, 6)):
        if len(conditions_of(row)) > 1 and (row.contribution, row.conditions[0]) not in covered:
            # It stands for the simple sentence that it grew from, and for itself grown from another feature.
            covered |= {
                (twin.contribution, twin.conditions[0])
                for twin in selected
                if (twin.contribution, set(twin.conditions)) == (row.contribution, set(row.conditions))
            }
            yield _compound_entry(row, weights.get(row.conditions[0][0], row.weight), words)
    by_subject: dict[Any, list[Any]] = {}
    for row in selected:
        if len(conditions_of(row)) == 1 and (row.contribution, (row.subject, row.level)) not in covered:
            by_subject.setdefault(row.subject, []).append(row)
    for subject, rows in by_subject.items():
        if words.is_group(subject):
            # "Some" of a group's members say little alone, so they speak only where nothing firmer does.
            yield from _group_entries([row for row in rows if row.quantifier != SOME] or rows, words)
        else:
            yield _feature_entry(rows, weights[subject], words)


def tested_account(table: pd.DataFrame, words: Words) -> pd.DataFrame:
    rows = []
    for output, about in table.groupby("output", sort=False):
        entries = list(_entries(about, words))
        heaviest = max((weight for weight, *_ in entries), default=1)
        entries.sort(key=lambda entry: -round(entry[0] / heaviest, 9))
        rows += [(output, lead.subject, text, evidence, lead.Index) for _, lead, text, evidence in entries[:SENTENCES]]
    return pd.DataFrame(rows, columns=COLUMNS)


def paper_account(table: pd.DataFrame) -> pd.DataFrame:
    """The truest sentences of each output, pushes first; among equally true ones, those about most records."""
    selected = table.assign(push=table["contribution"] != "around zero")[table["selected"]]
    rows = [
        (output, row.subject, row.text, f"DoT {row.dot:.2f}, DoS {row.dos:.2f}, DoF {row.dof:.2f}.", row.Index)
        for output, about in selected.groupby("output", sort=False)
        for row in about.sort_values(["push", "dot", "dof"], ascending=False).head(SENTENCES).itertuples()
    ]
    return pd.DataFrame(rows, columns=COLUMNS)
