"""How good the model is, against always guessing the commonest class."""

from typing import Any

import pandas as pd
from scipy.stats import binomtest

from .refusals import quote, rows


def score(predictions: pd.DataFrame, majority: str, clusters: pd.Series | None) -> dict[str, Any]:
    """The figures of `metrics.json`, from the `actual` and `predicted` class of each held-out row."""
    actual, predicted = predictions["actual"], predictions["predicted"]
    right, guessed = predicted == actual, actual == majority
    # A sign test, in which rows that belong together have one vote.
    lead = right.astype(int) - guessed
    lead = lead if clusters is None else lead.groupby(clusters).sum()
    wins, losses = int((lead > 0).sum()), int((lead < 0).sum())
    p_value = float(binomtest(wins, wins + losses, alternative="greater").pvalue) if wins else 1.0
    return {
        "accuracy": float(right.mean()),
        "majority_accuracy": float(guessed.mean()),
        "majority_class": majority,
        "p_value": p_value,
        "beats_majority": bool(right.sum() > guessed.sum() and p_value < 0.05),
        "balanced_accuracy": float(right.groupby(actual, observed=True).mean().mean()),
        "classes": {
            name: {
                "rows": int((actual == name).sum()),
                "predicted": int((predicted == name).sum()),
                "right": int(right[actual == name].sum()),
            }
            for name in actual.cat.categories
        },
    }


def verdict(metrics: dict[str, Any]) -> str:
    """The first thing that a reader is told."""
    accuracy, guessing = metrics["accuracy"], metrics["majority_accuracy"]
    digits = int(abs(accuracy - guessing) < 0.02 or 0.99 < accuracy < 1)
    figures = (
        f"It is right for {accuracy:.{digits}%} of the {rows(metrics['n_test'])} that it had never seen; always "
        f"answering {quote(metrics['majority_class'])} is right for {guessing:.{digits}%}."
    )
    if metrics["beats_majority"]:
        return f"The model does better than guessing. {figures}"
    luck = " So small a test cannot tell that lead from luck." if accuracy > guessing else ""
    return (
        f"The model is {'not clearly' if luck else 'no'} better than guessing the majority class, the commonest one. "
        f"{figures}{luck} The sentences describe its habits, which may be no more than noise."
    )
