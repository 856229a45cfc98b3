"""From ratings to the expert measures of section 4.4."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Scores:
    """What `score` finds. Means are on the sheets' scale of 1 to 5, and `raters` counts those who gave a rating."""

    usefulness: pd.DataFrame
    """By item: `text`, `raters`, `dou` (the degree of usefulness: the mean rating) and `sd`."""
    statements: pd.DataFrame
    """By instrument and statement: `raters`, `mean` and `sd`, over all the texts it was asked about."""
    causability: pd.Series
    """By rater: the ten ratings' sum over 50, so from 0.2 to 1. NaN unless all ten were given."""
    agreement: pd.Series
    """By instrument: the raters' weighted `agreement`."""


def agreement(ratings: ArrayLike) -> float:
    """Weighted agreement in a table with a row for each item and a column for each rater; NaN is a blank.

    This is Krippendorff's alpha with squared differences as weights: one minus the disagreement between ratings of
    the same item over that between any two ratings. It is 1 for perfect agreement and about 0 for chance. It is NaN
    where nothing can be said: fewer than two items were rated twice, or all ratings are the same.

    >>> round(agreement([[1, 2], [3, 3], [5, 4]]), 3)
    0.833
    """
    values = np.asarray(ratings, dtype=float)
    if values.ndim != 2:
        raise ValueError(f"ratings has the shape {values.shape}; give a row for each item and a column for each rater.")
    counts = np.sum(~np.isnan(values), axis=1)
    values, counts = values[counts > 1], counts[counts > 1]
    if len(values) < 2 or np.nanmin(values) == np.nanmax(values):
        return float("nan")
    # The mean squared difference over all pairs is twice the sample variance, so no pairs need be formed.
    within = np.average(np.nanvar(values, axis=1, ddof=1), weights=counts)
    return float(1 - within / np.nanvar(values, ddof=1))


def score(ratings: pd.DataFrame) -> Scores:
    """Score the table that `read_sheets` returns. A blank is left out; it never counts as a low or a neutral rating.

    >>> ratings = pd.DataFrame({"rater": ["a", "b", "c"], "rating": [5, 4, None]}).assign(
    ...     item="usefulness-01", instrument="usefulness", text="One.", statement="This sentence is of use to me.")
    >>> score(ratings).usefulness[["raters", "dou"]].to_dict("records")
    [{'raters': 2, 'dou': 4.5}]
    """
    wrong = ratings[ratings["rating"].notna() & ~ratings["rating"].isin(range(1, 6))]
    if len(wrong):
        rater, item, rating = wrong.iloc[0][["rater", "item", "rating"]]
        raise ValueError(f"{rater} gave {item} the rating {rating}. Use whole numbers from 1 to 5, and NaN for none.")
    ratings = ratings.astype({"rating": float})
    useful, causal = (ratings[ratings["instrument"] == name] for name in ("usefulness", "causability"))
    by_item = useful.groupby(["item", "text"], sort=False)["rating"]
    by_statement = ratings.groupby(["instrument", "statement"], sort=False)["rating"].agg(mean="mean", sd="std")
    raters = ratings.dropna(subset="rating").groupby(["instrument", "statement"])["rater"].nunique()
    by_statement.insert(0, "raters", raters.reindex(by_statement.index, fill_value=0))
    alphas = {
        name: agreement(rows.pivot(index="item", columns="rater", values="rating"))
        for name, rows in ratings.groupby("instrument", sort=False)
    }
    return Scores(
        usefulness=by_item.agg(raters="count", dou="mean", sd="std").reset_index("text"),
        statements=by_statement,
        causability=(causal.groupby("rater")["rating"].sum(min_count=10) / 50).rename("causability"),
        agreement=pd.Series(alphas, name="agreement").rename_axis("instrument"),
    )
