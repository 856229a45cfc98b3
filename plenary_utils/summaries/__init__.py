"""Step 3 of PLENARY: from attributions to sentences."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import pandas as pd

from ..fuzzy import MOST, QUANTIFIERS, T_NORMS, LinguisticVariable, Quantifier, Term, contribution_terms
from . import paper, tested
from .candidates import KEY, candidate_rows
from .measures import mean_sizes
from .records import Records, from_explanation, from_tables
from .result import Summaries
from .search import compound_sentences
from .terms import fit_terms
from .wording import Words, paper_texts, tested_text

__all__ = ["Summaries", "summarize"]

_MEASURES = ["proportion", "base_rate", "dot", "dos", "dof", "count"]
_EVIDENCE = ["lower", "upper", "p_value", "p_adjusted", "weight", "members", "agreeing", "exceptions", "conditions"]
_COLUMNS = [*KEY[:3], "quantifier", "level", *_MEASURES, *_EVIDENCE, "selected", "text"]


def summarize(
    explanation: Any = None,
    *,
    features: pd.DataFrame | None = None,
    attributions: Mapping[Any, pd.DataFrame] | None = None,
    groups: Mapping[Any, Sequence[Any]] | None = None,
    method: str = "tested",
    spread: float | Mapping[Any, float] | None = None,
    quantifiers: str | Quantifier | Sequence[str | Quantifier] | None = None,
    t_norm: str | None = None,
    protoform: str = "extended",
    thresholds: Mapping[str, float] | None = None,
    terms: Mapping[Any, Mapping[str, Term]] | None = None,
    names: Mapping[Any, str] | None = None,
    clusters: Any = None,
    max_terms: int = 1,
    fdr: float = 0.05,
    min_lift: float = 0.1,
    min_count: float = 10,
) -> Summaries:
    """Turn attributions into sentences such as "In most records where energy pushes towards depression, it is low".

    Args:
        explanation: any `shap.Explanation`, of one output or several.
        features: the records, as a pandas or Dask DataFrame; with `explanation`, in place of its data.
        attributions: for each output, a DataFrame with the rows and columns of `features`.
        groups: group names with their features. A feature in no group speaks for itself.
        method: "tested" selects what is true, common enough and beyond chance; "paper" is the published method.
        spread: the size from which an attribution is no longer around zero, for all outputs or for each. By default
            0.1 for "paper", and 1.5 times the output's mean absolute attribution for "tested".
        quantifiers: "most" (the default), "almost all", "a few" or your own. "paper" scores each; "tested" says
            the strongest that is true.
        t_norm: "minimum" (the default), "product" or "lukasiewicz". "tested" always uses the product, under which
            chance alone leaves a proportion at its base rate.
        protoform: "extended", or for "paper" also "short", which speaks of all records.
        thresholds: measures that must exceed a value, such as `{"dot": 0.5, "dos": 0.1}`. "paper" defaults to
            `{"dot": 0.1}`; "tested" applies them after its own standard.
        terms: your own terms for some columns.
        names: display names for columns, groups and outputs.
        clusters: one label for each record, the same for records that belong together, such as a patient's calls.
        max_terms: above 1, also search for compound sentences with up to this many conditions.
        fdr: the expected share of false discoveries that "tested" accepts.
        min_lift: how far a proportion must exceed its base rate.
        min_count: how many records a sentence must cover.

    Examples:
        >>> X = pd.DataFrame({"age": range(100)})
        >>> s = summarize(features=X, attributions={"risk": X - 49.5})
        >>> s.selected["text"].iloc[-1]
        'In most records where age pushes towards risk, it is high.'
    """
    _require("method", [method], ["tested", "paper"])
    _require("protoform", [protoform], ["extended", "short"])
    _require("t-norm", [t_norm or "product"], T_NORMS)
    is_tested = method == "tested"
    if not isinstance(max_terms, int) or max_terms < 1:
        raise ValueError(f"max_terms must be a whole number from 1 up, not {max_terms!r}.")
    for option, used, needs in [
        (f"t_norm={t_norm!r}", t_norm not in (None, "product"), "paper"),
        ("protoform='short'", protoform == "short", "paper"),
        ("clusters", clusters is not None, "tested"),
        ("max_terms", max_terms > 1, "tested"),
    ]:
        if used and method != needs:
            raise ValueError(f"{option} needs method={needs!r}.")
    if (explanation is None) == (attributions is None):
        raise TypeError("Give either a shap.Explanation, or features= and attributions=.")
    if explanation is None:
        records = from_tables(features, attributions, clusters)
    else:
        records = from_explanation(explanation, features, clusters)

    columns = list(records.features.columns)
    _require("column", terms or {}, columns)
    variables, remarks = fit_terms(records.sample(), method, terms or {})
    if not variables:
        raise ValueError("There is nothing to summarise: every column is the same in every record, or holds dates.")
    if len(variables) < len(columns) and not is_tested:
        mean_sizes(records)  # Refuses attributions that are not finite, in skipped columns too.
    groups = _checked_groups(groups or {}, columns)
    words = Words(dict(names or {}), variables, groups)
    bands = _bands(records, spread, is_tested)
    chosen = _quantifiers(quantifiers)
    loose = [name for name in variables if not any(name in members for members in groups.values())]
    subjects = {**groups, **{name: [name] for name in loose}}

    if is_tested:
        standard = tested.Standard(chosen, fdr, min_lift, min_count)
        by_feature = tested.select(candidate_rows(records, variables, bands, "product", tested=True), standard)
        table = tested.select_groups(by_feature, subjects, standard) if groups else by_feature
        if max_terms > 1:
            compounds = compound_sentences(records, by_feature, variables, bands, standard, max_terms)
            table = _with_compounds(table, compounds)
        table = table.assign(text=[tested_text(row, words) for row in table.itertuples()])
    else:
        if protoform == "short":
            # With every attribution at zero, all records qualify as "around zero".
            everyone = replace(records, attributions={"any": next(iter(records.attributions.values())) * 0})
            rows = candidate_rows(everyone, variables, {"any": contribution_terms(1)}, "minimum", tested=False)
            rows = rows[rows["contribution"] == "around zero"].assign(contribution="any")
        else:
            rows = candidate_rows(records, variables, bands, t_norm or "minimum", tested=False)
        by_feature = paper.quantified(rows, chosen)
        table = paper.quantified(paper.pooled(paper.by_group(rows, subjects)), chosen) if groups else by_feature
        table = table.assign(text=paper_texts(table, words))
        thresholds = {"dot": 0.1} if thresholds is None else thresholds

    _require("measure", thresholds or {}, _MEASURES + (["lower", "weight"] if is_tested else []))
    for rows in table, by_feature:
        for name, limit in (thresholds or {}).items():
            rows["selected"] &= rows[name] > limit
    notes = [f"{words.opening(column)} {remark}." for column, remark in remarks.items()]
    table = table[[name for name in _COLUMNS if name in table]]
    return Summaries(table, method, notes, records, bands, words, by_feature)


def _require(kind: str, given: Iterable[Any], known: Iterable[Any]) -> None:
    known = list(known)
    for name in given:
        if name not in known:
            near = known if len(known) <= 8 else get_close_matches(str(name), list(map(str, known)))
            raise ValueError(f"There is no {kind} {name!r}." + (f" Did you mean one of {near}?" if near else ""))


def _checked_groups(groups: Mapping[Any, Sequence[Any]], columns: list[Hashable]) -> dict[Hashable, list[Hashable]]:
    for group, members in groups.items():
        if isinstance(members, str) or not len(members):
            raise ValueError(f"The group {group!r} needs a list of columns, not {members!r}.")
        _require(f"column, named in the group {group!r}, called", members, columns)
    for group in groups:
        if group in columns and not any(group in members for members in groups.values()):
            raise ValueError(f"The group {group!r} has the name of a column that is in no group; rename the group.")
    return {group: list(dict.fromkeys(members)) for group, members in groups.items()}


def _quantifiers(given: str | Quantifier | Sequence[str | Quantifier] | None) -> list[Quantifier]:
    chosen = [given] if isinstance(given, str | Quantifier) else list(given or [MOST])
    _require("quantifier", [name for name in chosen if not isinstance(name, Quantifier)], QUANTIFIERS)
    return [QUANTIFIERS[name] if isinstance(name, str) else name for name in chosen]


def _bands(records: Records, spread: Any, is_tested: bool) -> dict[Hashable, LinguisticVariable]:
    """Each output's contribution terms.

    The tested band is flat in its middle third. Without that, a large table would make a sentence of any slight but
    steady attribution.
    """
    outputs = list(records.attributions)
    given = dict(spread) if isinstance(spread, Mapping) else {} if spread is None else dict.fromkeys(outputs, spread)
    _require("output", given, outputs)
    if not is_tested:
        return {output: contribution_terms(given.get(output, 0.1)) for output in outputs}
    spreads = {output: 1.5 * size or 1.0 for output, size in mean_sizes(records).items()} | given
    return {output: contribution_terms(value, flat=value / 3) for output, value in spreads.items()}


def _with_compounds(table: pd.DataFrame, compounds: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(conditions=[(pair,) for pair in zip(table["subject"], table["level"], strict=True)])
    if "members" in table and len(compounds):
        compounds = compounds.assign(members=1, agreeing=[()] * len(compounds), exceptions=[()] * len(compounds))
    return pd.concat([table, compounds], ignore_index=True) if len(compounds) else table
