"""The drawings of the tree and of the perception network light the way that the record really takes."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

from plenary_utils import OracleTreeClassifier
from plenary_utils.plots.oracle import decision_tree, perception_network
from plenary_utils.plots.style import BLUE

X, y = load_iris(return_X_y=True, as_frame=True)
X.columns = ["sl", "sw", "length", "width"]


@pytest.fixture
def model():
    yield OracleTreeClassifier(GaussianNB()).fit(X, y)
    plt.close("all")


def lit(ax):
    boxes = [text for text in ax.texts if text.get_bbox_patch()]
    return [box.get_text() for box in boxes if to_hex(box.get_bbox_patch().get_edgecolor()) == BLUE.lower()]


def test_the_tree_lights_one_path(model):
    ax = decision_tree(model, X[:1].assign(length=4.0, width=1.2))
    assert lit(ax) == ["“1”  47/48", "width", "width", "length"]
    assert [text.get_text() for text in ax.texts if text.get_color() == BLUE] == ["> 0.6", "≤ 1.7", "≤ 4.9"]
    assert lit(decision_tree(model)) == []


def test_a_blank_lights_every_branch_that_shares_the_record(model):
    ax = perception_network(model, X[:1].assign(length=np.nan, width=1.2))
    assert [text for text in lit(ax) if "   W" in text] == ["“1”   W 0.89  R 0.98", "“2”   W 0.11  R 1.00"]


def test_a_single_leaf_and_a_wrong_record(model):
    with pytest.raises(ValueError, match="has 2 rows"):
        decision_tree(model, X[:2])
    model.fit(X[:50], y[:50])
    assert lit(decision_tree(model, X[:1])) == ["“0”  50/50"]
    assert len(lit(perception_network(model, X[:1]))) == 2
