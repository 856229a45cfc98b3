"""The authors' scored sentences, recomputed from their SHAP values."""

import numpy as np
import pytest

import plenary_utils
from plenary_utils.datasets import bdmon, load_published_shap, load_published_summaries
from plenary_utils.published import CONDITIONS, published_table, recompute_table

pytestmark = pytest.mark.data("plenary")


@pytest.mark.parametrize("model", ["compositional", "baseline"])
@pytest.mark.parametrize(("by", "rows"), [("group", 144), ("feature", 3096)])
def test_every_published_sentence_is_recomputed(model, by, rows):
    ours = recompute_table(model, by=by)
    assert len(ours) == rows
    assert ours.index.equals(published_table(model, by=by).index)
    np.testing.assert_allclose(ours, load_published_summaries(model, by=by)[["DoT", "DoS", "DoF"]], rtol=0, atol=1e-9)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_each_condition_is_needed(condition):
    ours = recompute_table("baseline", by="group", conditions=CONDITIONS.keys() - {condition})
    assert (ours - published_table("baseline", by="group"))["dot"].abs().max() > 0.5


@pytest.mark.parametrize("by", ["group", "feature"])
def test_without_the_conditions_it_is_the_method_that_summarize_implements(by):
    groups = bdmon.feature_groups() if by == "group" else None
    ours = recompute_table("compositional", by=by, conditions=())
    summaries = plenary_utils.summarize(load_published_shap(), groups=groups, method="paper", spread=0.1)
    described = summaries.table.set_index(ours.index.names).loc[ours.index, ours.columns]
    np.testing.assert_allclose(ours, described, rtol=0, atol=1e-9)


def test_a_misspelt_condition_is_refused():
    with pytest.raises(ValueError, match="'swapped'.*'exchanged'"):
        recompute_table("baseline", by="group", conditions=["swapped"])
