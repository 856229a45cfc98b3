"""The measures of section 4.4, against hand calculations and their definitions."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from plenary_utils import summarize
from plenary_utils.evaluation import agreement, compare, consistency, score
from plenary_utils.fuzzy import A_FEW, MOST, FuzzySet, LinguisticVariable, Quantifier

NAN = np.nan


def test_agreement_equals_the_krippendorff_package():
    by_rater = [[1, 2, 4, 3, 5, NAN, 2, 4], [2, 2, 5, 3, 4, 1, NAN, 4], [1, 3, 3, NAN, 5, NAN, 2, 2]]
    assert agreement(np.transpose(by_rater)) == pytest.approx(0.6842105263157895)


@pytest.mark.parametrize("seed", range(10))
def test_agreement_equals_its_definition_over_pairs(seed):
    ratings = np.random.default_rng(seed).choice([1, 2, 3, 4, 5, NAN, NAN], (9, 4))
    items = [row[~np.isnan(row)] for row in ratings if np.sum(~np.isnan(row)) > 1]
    pooled = np.concatenate(items)
    observed = sum((a - b) ** 2 / (len(item) - 1) for item in items for a, b in permutations(item, 2)) / len(pooled)
    expected = np.mean([(a - b) ** 2 for a, b in permutations(pooled, 2)])
    assert agreement(ratings) == pytest.approx(1 - observed / expected)


@pytest.mark.parametrize("ratings", [[[3, 3], [3, 3]], [[1], [5]], [[1, 5]], [[1, NAN], [NAN, 2]]])
def test_agreement_is_undefined_without_variety_or_overlap(ratings):
    assert np.isnan(agreement(ratings))


def long(instrument, **by_rater):
    rows = [
        (rater, f"{instrument}-{n:02}", instrument, f"text {n}", "statement", rating)
        for rater, ratings in by_rater.items()
        for n, rating in enumerate(ratings, 1)
    ]
    return pd.DataFrame(rows, columns=["rater", "item", "instrument", "text", "statement", "rating"])


def test_scores_by_hand():
    useful = long("usefulness", a=[1, 3, 5, NAN], b=[2, 3, 4, 2])
    scores = score(pd.concat([useful, long("causability", a=[4] * 7 + [5] * 3, b=[5] * 9 + [NAN])]))
    assert scores.usefulness["dou"].tolist() == [1.5, 3, 4.5, 2]
    assert scores.usefulness["raters"].tolist() == [2, 2, 2, 1]
    np.testing.assert_array_equal(scores.causability, [43 / 50, NAN])
    assert scores.agreement["usefulness"] == pytest.approx(1 - (1 / 3) / 2)
    assert scores.statements.loc[("usefulness", "statement"), ["raters", "mean"]].tolist() == [2, 20 / 7]


def test_an_instrument_that_was_not_asked_is_empty():
    scores = score(long("clarity", a=[1, 2], b=[NAN, NAN]))
    assert scores.usefulness.empty and scores.causability.empty
    assert scores.statements["mean"].tolist() == [1.5]


def test_a_rating_off_the_scale_is_refused():
    with pytest.raises(ValueError, match="b gave usefulness-02 the rating 7"):
        score(long("usefulness", a=[1, 2], b=[3, 7]))


def table(seed, **options):
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 12))).add_prefix("x")
    phi = features * rng.normal(0, 0.03, 12) + rng.normal(0, 0.05, features.shape)
    return summarize(features=features, attributions={"mania": phi}, method="paper", **options).table


def test_sentences_are_paired_by_what_they_say():
    first, second = table(1), table(2)
    result = compare(first, second.sample(frac=1, random_state=0))
    expected = stats.wilcoxon(np.round(first["dos"] - second["dos"], 9), method="approx").pvalue
    assert result.loc["dos", "p_value"] == pytest.approx(expected)
    assert result.loc["dot", "higher"] == np.sum(second["dot"] > first["dot"])
    assert compare(first, first)["p_value"].tolist() == [1, 1, 1]


def test_sentences_without_a_partner_are_refused():
    first = table(1)
    with pytest.raises(ValueError, match="Only the second table has the sentence .*x0"):
        compare(first.iloc[1:], first)
    with pytest.raises(ValueError, match="first table has the sentence .* twice"):
        compare(pd.concat([first, first]), first)


BALANCED = Quantifier("most", FuzzySet(0.4, 0.6, np.inf, np.inf))
HALVES = LinguisticVariable({"low": FuzzySet(-np.inf, -np.inf, -1, 1), "high": FuzzySet(-1, 1, np.inf, np.inf)})
COMPLEMENTS = {f"x{n}": HALVES for n in range(12)}


@pytest.mark.parametrize(
    ("quantifiers", "terms", "t_norm", "broken"),
    [
        ((BALANCED, BALANCED.antonym("few")), COMPLEMENTS, "product", []),
        ((MOST, MOST.antonym("few")), COMPLEMENTS, "product", ["c1_gap", "c2_gap"]),
        ((MOST, MOST.negation("not most")), COMPLEMENTS, "product", ["c2_gap", "d_gap"]),
        ((MOST, A_FEW), COMPLEMENTS, "product", ["c1_gap", "c2_gap", "d_gap"]),
        ((BALANCED, BALANCED.antonym("few")), None, "product", ["c2_gap", "d_gap"]),
        ((BALANCED, BALANCED.antonym("few")), COMPLEMENTS, "minimum", ["c2_gap", "d_gap"]),
    ],
)
def test_each_choice_breaks_what_the_algebra_says(quantifiers, terms, t_norm, broken):
    gaps = consistency(table(3, terms=terms, t_norm=t_norm), quantifiers=quantifiers).filter(like="gap").max()
    assert list(gaps.index[gaps > 1e-9]) == broken


def test_the_four_forms_are_the_sentences_that_summarize_scores():
    scored = table(4, quantifiers=[MOST, A_FEW])
    truth = scored.set_index(["subject", "contribution", "quantifier", "level"])["dot"].to_dict()
    forms = consistency(scored)
    assert len(forms) == 12 * 3 * 2
    for row in forms.itertuples():
        other = "high" if row.level == "low" else "low"
        wanted = [("most", row.level), ("a few", row.level), ("most", other), ("a few", other)]
        assert [row.dot, row.c1, row.c2, row.d] == pytest.approx(
            [truth[row.subject, row.contribution, *w] for w in wanted]
        )


def test_unknown_levels_are_refused():
    with pytest.raises(ValueError, match="No subject has both levels .*'medium'"):
        consistency(table(1), levels=("low", "not low"))
