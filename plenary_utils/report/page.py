"""The report: one HTML page that needs no other file."""

import base64
import io
import re
import warnings
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any

import matplotlib
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from ..plots.evidence import evidence
from ..plots.style import STYLE
from ..summaries import Summaries
from ..summaries.terms import meaning
from ..summaries.wording import percent

if TYPE_CHECKING:
    from ..pipeline import Analysis

_FIGURES, _MID_FIGURES, _RECORDS = 32, 20, 3
# Text stays text, so that the browser's fonts draw any script; the salt makes equal figures equal files.
_SVG: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "plenary", "figure.constrained_layout.use": False}


def _figure(summaries: Summaries, row: Hashable) -> str:
    drawn = io.BytesIO()
    with matplotlib.rc_context(STYLE | _SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(3.5, 2.1))
        for dots in evidence(summaries, row, figure.subplots()).collections:
            dots.set_rasterized(True)
        figure.savefig(drawn, format="svg", dpi=150, bbox_inches="tight", metadata={"Date": None})
    markup = re.sub(rb"[\x00-\x1f]", b" ", drawn.getvalue())  # A control character in a label would spoil the XML.
    return "data:image/svg+xml;base64," + base64.b64encode(markup).decode()


def _accounts(summaries: Summaries, outputs: list[str], figures: int) -> Iterator[dict[str, Any]]:
    """Each output's weightiest sentences. The more outputs there are, the fewer each gets."""
    for output in outputs:
        account = summaries.account[summaries.account["output"] == output]
        shown = account.head(max(1, figures // len(outputs))).to_dict("records")
        yield {"name": output, "sentences": [row | {"figure": _figure(summaries, row["row"])} for row in shown]}


def _records(analysis: "Analysis") -> Iterator[dict[str, Any]]:
    """A typical right answer for each of the commonest classes, and the most confident mistake."""
    rows = analysis.predictions.loc[list(analysis.explanation.instance_names)].rename_axis("row").reset_index()
    rows = rows.sort_values("probability", kind="stable")
    wrong = rows["actual"] != rows["predicted"]
    by_class = sorted((part for _, part in rows[~wrong].groupby("actual", observed=True)), key=len, reverse=True)
    for part in [*(part.iloc[[len(part) // 2]] for part in by_class[:_RECORDS]), rows[wrong].tail(1)]:
        for position, row in part.iterrows():
            yield {**row, "lines": analysis.summaries.for_record(position, row["predicted"]).lines}


def _terms(summaries: Summaries, features: pd.DataFrame) -> dict[str, dict[str, str]]:
    """Low, medium and high in the units of each column of numbers. A category needs no definition."""
    numbers = features.select_dtypes("number")
    return {
        summaries._words.name(name): {term: meaning(variable, term) for term in variable}
        for name, variable in summaries.terms.items()
        if name in numbers and "low" in variable
    }


def render(analysis: "Analysis") -> str:
    summaries, mid, classes = analysis.summaries, analysis.mid_summaries, list(analysis.explanation.output_names)
    mirrored = classes.pop(0) if len(classes) == 2 else None
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    templates.filters |= {"percent": percent, "count": "{:,}".format}
    return templates.get_template("report.html").render(
        analysis=analysis,
        m=analysis.metrics,
        accounts=list(_accounts(summaries, classes, _FIGURES)),
        mirrored=mirrored,
        mid_accounts=list(_accounts(mid, list(mid.table["output"].unique()), _MID_FIGURES)) if mid else [],
        records=list(_records(analysis)),
        terms=_terms(summaries, analysis.features),
        grouped=not set(summaries.account["subject"]) <= set(analysis.features),
    )
