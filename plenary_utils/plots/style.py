"""One look for every figure. The colours are Okabe and Ito's, which survive colour blindness."""

from typing import Any

from cycler import cycler
from matplotlib.colors import LinearSegmentedColormap

BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442",
)  # fmt: skip
INK, GREY, PALE = "#22272e", "#768390", "#dde2e7"
PALETTE = [BLUE, ORANGE, GREEN, PURPLE, SKY, RED, INK, YELLOW]

STATE_COLOURS = {"euthymia": GREEN, "depression": BLUE, "mania": ORANGE, "mixed": PURPLE}
CONTRIBUTION_COLOURS = {"against": BLUE, "around zero": GREY, "positive": RED}
LEVEL_COLOURS = {"low": BLUE, "medium": GREY, "high": RED}
LOW_TO_HIGH = LinearSegmentedColormap.from_list("low_to_high", [BLUE, "#b9c0c7", RED])

STYLE: dict[Any, Any] = {
    "figure.figsize": (7.5, 3.6),
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "font.size": 10,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.axisbelow": True,
    "grid.color": PALE,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.frameon": False,
    "legend.fontsize": 9,
}
