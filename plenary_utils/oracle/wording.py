"""What is said beyond the tree's own account: borders, counterfactuals, SHAP reasons, warnings and whole classes."""

import numpy as np
import pandas as pd

from .counterfactual import Counterfactual
from .phrases import DIGITS, Phrases, listed, rounded, sentence
from .rules import Rule
from .space import Space, changed


def _few(parts: list[str]) -> str:
    return listed(parts if len(parts) <= 3 else [*parts[:2], f"{len(parts) - 2} more values are unusual too"])


def refusal(words: Phrases, space: Space, x: np.ndarray) -> str:
    """The message that replaces the story of a record far outside the data. It speaks in the table's own units."""
    parts, hints = [], []
    for j in np.flatnonzero(space.far_outside(x)).tolist():
        value, low, high = (f"{number:.12g}" for number in (x[j], space.low[j], space.high[j]))
        parts.append(f"its {words.names[j]} of {value} is far outside the training range ({low} to {high})")
        if 0 <= space.low[j] <= x[j] / 100 <= space.high[j] <= 1:
            hints.append(f"if {value}% is meant, write {x[j] / 100:.12g}")
    opening = f"no explanation is given for this {words.record}, and its class should not be trusted"
    return " ".join(map(sentence, [opening, _few(parts), *(hints[:1] or ["check the value and its unit"])]))


def caution(words: Phrases, space: Space, x: np.ndarray, given: pd.Series) -> str:
    """A warning about numbers beyond the training range and categories that training never met, or nothing."""
    parts = [
        f"its {words.names[j]} of {words.value(j, x[j])} is outside the training range "
        f"({words.span(j, space.low[j], space.high[j])})"
        for j in np.flatnonzero(space.outside(x)).tolist()
    ] + [
        f"its {words.names[j]}, “{given.iloc[j]}”, never occurred in training and counts as blank"
        for j in np.flatnonzero(np.isnan(x) & given.notna().to_numpy()).tolist()
    ]
    return sentence(f"take care: {_few(parts)}") if parts else ""


def _move(words: Phrases, j: int, old: float, new: float) -> str:
    if np.isnan(old):
        return f"fill in its {words.names[j]} as {words.value(j, new, 17)}"
    verb = "change" if words.columns[j].levels else "raise" if new > old else "lower"
    digits = 17 if rounded(old, DIGITS) == new else DIGITS
    return f"{verb} its {words.names[j]} from {words.value(j, old, digits)} to {words.value(j, new, 17)}"


def border(words: Phrases, j: int, value: float, label: int) -> str:
    return sentence(
        f"it lies near a border: if its {words.names[j]} were {words.value(j, value, 17)}, "
        f"the tree would class it as {words.classes[label]}"
    )


def counterfactual(words: Phrases, x: np.ndarray, found: Counterfactual | None) -> str:
    if found is None:
        return "No change was found that makes both the oracle and the tree give another class."
    moves = listed(_move(words, j, x[j], found.record[j]) for j in np.flatnonzero(changed(x, found.record)).tolist())
    name = words.classes[found.label] + (", the runner-up" if found.runner_up else "")
    size = "No smaller change does that." if found.proven else "That is the smallest such change found."
    return f"{sentence(f'{moves}, and both the oracle and the tree class it as {name}')} {size}"


def disagreement(words: Phrases, oracle: int, tree: int) -> str:
    return (
        f"The oracle classes this {words.record} as {words.classes[oracle]} and the tree as {words.classes[tree]}, "
        "so the tree cannot explain this decision."
    )


def shap_reasons(words: Phrases, x: np.ndarray, label: int, values: np.ndarray, base: float, unit: str) -> str:
    """The three largest SHAP values for the oracle's class, and the sum of the others."""

    def effect(value: float) -> str:
        return f"{'adds' if value > 0 else 'takes away'} {abs(value):.2f}"

    largest = [j for j in np.argsort(-np.abs(values), kind="stable")[:3] if abs(values[j]) >= 0.005]
    reasons = [f"{words.reading(j, x[j], words.term(j, x[j]))}, which {effect(values[j])}" for j in largest]
    if abs(rest := values.sum() - values[largest].sum()) >= 0.005:
        reasons.append(f"everything else together {effect(rest)}")
    opening = (
        f"here is another kind of explanation, from the oracle's SHAP values: its {unit} for {words.classes[label]} "
        f"averages {base:.2f} over a sample of training {words.records} and is {base + values.sum():.2f} for this one"
    )
    return " ".join(map(sentence, [opening, *(["; ".join(reasons)] if reasons else [])]))


def portrait(words: Phrases, space: Space, label: int, members: np.ndarray, rules: list[Rule]) -> str:
    """A class as a whole: its typical training record, on the columns that the tree tests, and its main rules."""
    own = sorted((rule for rule in rules if rule.label == label and rule.leaf.weight), key=lambda r: -r.leaf.weight)
    tested = list(dict.fromkeys(c.column for rule in own + rules for c in rule.conditions))
    typical = []
    for j in sorted(tested[:4]):
        known = members[~np.isnan(members[:, j]), j]
        if len(known) and space.nominal[j]:
            counts = np.bincount(known.astype(int))
            share = counts.max() / len(members)
            typical.append(f"{words.names[j]} is most often {words.value(j, int(counts.argmax()))} ({share:.0%})")
        elif len(known):
            low, high = np.quantile(known, [0.25, 0.75], method="nearest")
            term = " to ".join(dict.fromkeys(filter(None, (words.term(j, low), words.term(j, high)))))
            span = words.span(j, low, high)
            typical.append(f"{words.names[j]} is {f'{term} ({span})' if term else span}")
    name = words.classes[label]
    parts = [f"typically, for {name}, {listed(typical)}"] if typical else []
    for k, rule in enumerate(own[:3]):
        when = f"when {listed(map(words.condition, rule.conditions))}" if rule.conditions else "always"
        parts.append(f"{'it also does so' if k else 'the tree gives that answer'} {when}; {words.record_of(rule)}")
    if len(own) > 3:
        parts.append(f"{len(own) - 3} smaller {'rule gives' if len(own) == 4 else 'rules give'} it too")
    return " ".join(map(sentence, parts + ([] if own else [f"no rule of the tree gives {name}"])))
