"""The records behind one sentence."""

from collections.abc import Hashable
from textwrap import shorten
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from ..fuzzy import FuzzySet, LinguisticVariable
from ..summaries import Summaries
from ..summaries.terms import as_numbers
from .style import CONTRIBUTION_COLOURS, GREY, INK, YELLOW

_POINTS = 1500
_NAMED = 8


def _on_a_scale(ax: Axes, values: np.ndarray, terms: list[FuzzySet]) -> np.ndarray:
    """Shade the terms as strongly as they hold. The outer hundredths go at the edge, lest they squash the rest."""
    least, most = np.nanquantile(np.where(np.isfinite(values), values, np.nan), [0.01, 0.99])
    margin = (most - least) * 0.03 or 0.5
    edges = np.linspace(least - margin, most + margin, 201)
    shade = np.ones((1, 200, 4)) * [*to_rgb(YELLOW), 0.35]
    shade[..., 3] *= np.clip(sum(term((edges[1:] + edges[:-1]) / 2) for term in terms), 0, 1)
    ax.imshow(shade, extent=(edges[0], edges[-1], 0, 1), transform=ax.get_xaxis_transform(), aspect="auto")
    ax.set_xlim(edges[0], edges[-1])
    ax.xaxis.set_major_locator(MaxNLocator(5))
    return values.clip(least, most)


def _by_term(ax: Axes, memberships: pd.DataFrame, levels: list[str], labels: dict[str, str]) -> np.ndarray:
    """One strip for each term: the sentence's own, then the commonest."""
    ranked = memberships.sum().sort_values(ascending=False, kind="stable").index
    kept = list(dict.fromkeys([*levels, *ranked]))[:_NAMED]
    shown = [name for name in memberships if name in kept]
    position = np.where(memberships[shown].any(axis=1), memberships[shown].to_numpy().argmax(axis=1), len(shown))
    ticks = [labels.get(name, name) for name in shown] + ["other"] * bool((position == len(shown)).any())
    ticks = [tick if len(tick) <= 16 else tick[:15] + "…" for tick in ticks]
    slanted: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    crowded = max(map(len, ticks)) * len(ticks) > 12 * ax.bbox.width / ax.figure.dpi
    ax.set_xticks(range(len(ticks)), ticks, parse_math=False, **(slanted if crowded else {}))
    for level in set(levels) & set(shown):
        ax.axvspan(shown.index(level) - 0.45, shown.index(level) + 0.45, color=YELLOW, alpha=0.35, lw=0, zorder=0)
    ax.set_xlim(-0.55, len(ticks) - 0.45)
    return position + np.random.default_rng(0).uniform(-0.3, 0.3, len(position))


def _is_smooth(variable: LinguisticVariable) -> bool:
    return all(isinstance(term, FuzzySet) and not term.meaning for term in variable.values())


def evidence(summaries: Summaries, row: Hashable | pd.Series, ax: Axes | None = None) -> Axes:
    """Plot attribution against value for the sentence in `row` of `summaries.table`.

    The records that the sentence speaks of are coloured, and its level is shaded, with any others that the tested
    account names beside it. A group's features share one axis through their percentiles.

    >>> from plenary_utils import summarize
    >>> X = pd.DataFrame({"age": range(100)})
    >>> s = summarize(features=X, attributions={"risk": X - 49.5})
    >>> evidence(s, s.account["row"].iloc[0]).get_xlabel()
    'age'
    """
    ax = ax or plt.gca()
    sentence = row if isinstance(row, pd.Series) else summaries.table.loc[row]
    records, words = summaries._records.in_memory("A plot"), summaries._words
    conditions = sentence.get("conditions") or [(sentence["subject"], sentence["level"])]
    (subject, level), output, contribution = conditions[0], sentence["output"], sentence["contribution"]
    if contribution not in CONTRIBUTION_COLOURS:
        raise ValueError("A short protoform speaks of no attributions, so there is nothing to plot them against.")
    members = (sentence.get("agreeing") or words.groups[subject]) if words.is_group(subject) else [subject]
    members = [member for member in members if level in summaries.terms.get(member, ())]
    columns = [records.features[member] for member in members]
    variables = [summaries.terms[member] for member in members]
    phi = np.concatenate([records.attributions[output][member].to_numpy(float) for member in members])

    levels = [level]
    if sentence["selected"] and len(conditions) == 1 and not words.is_group(subject):
        alike = summaries._by_feature[summaries._by_feature["selected"]]
        for name in "output", "subject", "contribution":
            alike = alike[alike[name] == sentence[name]]
        levels = alike["level"].tolist() if summaries.method == "tested" else levels
    label = words.name(members[0]) if len(members) == 1 else f"{words.name(subject)} features"
    if all(map(_is_smooth, variables)):
        values, terms = as_numbers(columns[0]), [t for name in levels if isinstance(t := variables[0][name], FuzzySet)]
        if len(members) > 1:
            terms = [FuzzySet(*(k if np.isinf(k) else 100 * np.mean(values <= k) for k in t.knots)) for t in terms]
            values = np.concatenate([100 * column.rank(pct=True).to_numpy(float) for column in columns])
            label += " (percentile)"
        x = _on_a_scale(ax, values, terms)
    else:
        memberships = pd.concat([v(column) for v, column in zip(variables, columns, strict=True)]).fillna(0)
        labels = {name: t.meaning for name, t in variables[0].items() if isinstance(t, FuzzySet) and t.meaning}
        x = _by_term(ax, memberships, levels, labels if len(members) == 1 else {})

    drawn = np.random.default_rng(0).permutation(len(phi))[:_POINTS]
    speaks = summaries._bands[output][contribution](phi[drawn])[:, None]
    colours = speaks * to_rgb(CONTRIBUTION_COLOURS[contribution] if contribution != "around zero" else INK)
    ax.scatter(x[drawn], phi[drawn], c=(colours + (1 - speaks) * to_rgb("#aab2ba")).clip(0, 1), s=9, alpha=0.75, lw=0)
    ax.axhline(0, color=GREY, lw=0.8, zorder=0)
    least, most = min(phi[drawn].min(), 0), max(phi[drawn].max(), 0)
    ax.set_ylim(least - 0.06 * (most - least or 1), most + 0.06 * (most - least or 1))
    ax.yaxis.set_major_locator(MaxNLocator(4))
    ax.set_xlabel(label if len(label) <= 48 else label[:47] + "…", parse_math=False)
    ax.set_ylabel(shorten(f"push towards {words.output(output)}", 34, placeholder="…"), parse_math=False)
    return ax
