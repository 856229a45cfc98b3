from math import inf

import numpy as np
import pytest

from plenary_utils import fuzzy
from plenary_utils.fuzzy import Category, FuzzySet, LinguisticVariable


def test_trapezoids_by_hand():
    assert FuzzySet(1, 3, 4, 8)([0, 1, 2, 3, 4, 7, 8, np.nan]).tolist() == [0, 0, 0.5, 1, 1, 0.25, 0, 0]
    assert FuzzySet(2, 2, 2, 2)([1.9, 2, 2.1]).tolist() == [0, 1, 0]
    assert FuzzySet(-inf, -inf, 0, 2)([-inf, -1e300, 1, inf]).tolist() == [1, 1, 0.5, 0]


@pytest.mark.parametrize("knots", [(2, 1, 3, 4), (0, np.nan, 1, 2), (-inf, 0, 1, 2), (0, 1, 2, inf)])
def test_impossible_knots_are_refused(knots):
    with pytest.raises(ValueError, match="knots"):
        FuzzySet(*knots)


def test_the_papers_quantifiers():
    p = [0, 0.3, 0.4, 0.5, 0.55, 0.6, 0.85, 1]
    assert fuzzy.MOST(p) == pytest.approx([0, 0, 0, 0, 0.5, 1, 1, 1])
    assert fuzzy.A_FEW(p) == pytest.approx([1, 1, 0.5, 0, 0, 0, 0, 0])
    assert fuzzy.ALMOST_ALL(p) == pytest.approx([0, 0, 0, 0, 0, 0, 0.5, 1])
    assert fuzzy.MOST.antonym("few")(p) == pytest.approx([1, 1, 1, 0, 0, 0, 0, 0])
    assert fuzzy.MOST.negation("not most")(p) == pytest.approx([1, 1, 1, 1, 0.5, 0, 0, 0])


def test_t_norms_by_hand_and_their_laws():
    assert [float(t(0.8, 0.5)) for t in fuzzy.T_NORMS.values()] == pytest.approx([0.5, 0.4, 0.3])
    a, b, c = np.random.default_rng(0).random((3, 200))
    for t in fuzzy.T_NORMS.values():
        assert t(a, 1) == pytest.approx(a)
        assert t(a, t(b, c)) == pytest.approx(t(t(c, a), b))


@pytest.mark.parametrize("size", [1, 2, 3, 4, 7, 100, 1001])
def test_quantiles_are_numpys(size):
    rng = np.random.default_rng(size)
    for x in rng.normal(size=size), rng.integers(3, size=size).astype(float):
        shares = [0, 0.2, 0.25, 0.5, 0.75, 1]
        assert fuzzy.quantiles(x.copy(), shares) == pytest.approx(np.quantile(x, shares), abs=1e-14)


def test_table_1_is_a_partition_and_leaves_its_input_alone():
    x = np.random.default_rng(0).lognormal(size=50)
    before = x.copy()
    assert fuzzy.quartile_terms(x)(x).sum(axis=1).to_numpy() == pytest.approx(1)
    assert (x == before).all()


def test_table_1_overlaps_where_quartiles_tie():
    assert fuzzy.quartile_terms([0] * 7 + [1, 2, 3])([0]).iloc[0].tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    "terms",
    [{}, {"a": (0, 1, 2, 3)}, {"a": Category("x"), "b": FuzzySet(0, 1, 2, 3)}, {"a": Category(1), "b": Category(1, 2)}],
)
def test_unusable_variables_are_refused(terms):
    with pytest.raises(ValueError):
        LinguisticVariable(terms)
