"""C4.5 against Weka's J48 (3.9.7), hand calculations and awkward tables."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.utils.estimator_checks import check_estimator

from plenary_utils import C45Classifier, datasets
from plenary_utils.oracle import beer_folds
from plenary_utils.oracle.tree import pessimistic_errors

REFERENCES = ["basket", "beer", "german_credit", "iris", "pima", "pima_missing", "survey"]


def declared(values):
    """Weka was given classes and categories in order of first appearance."""
    return values.astype(pd.CategoricalDtype(values.dropna().unique()))


def reference(shared, name):
    table = pd.read_csv(shared / "reference/weka" / f"{name}.csv", keep_default_na=False, na_values=[""])
    X = table.iloc[:, :-1].apply(lambda values: values if values.dtype.kind in "if" else declared(values))
    return X, declared(table.iloc[:, -1])


@pytest.mark.parametrize(
    ("name", "prune"), [(name, True) for name in REFERENCES] + [(n, False) for n in REFERENCES if n != "pima_missing"]
)
def test_trees_and_predictions_are_wekas(shared, name, prune):
    X, y = reference(shared, name)
    tree = C45Classifier(prune=prune).fit(X, y)
    printed = (shared / "reference/weka" / f"{name}.j48{'' if prune else '-unpruned'}.txt").read_text().split("\n\n")
    assert tree.export_text().splitlines() == printed[1].splitlines()
    assert tree.get_n_leaves() == int(printed[2].split()[-1])
    if prune:
        expected = pd.read_csv(shared / "reference/weka" / f"{name}.predictions.csv").predicted
        assert tree.predict(X).tolist() == expected.tolist()


@pytest.mark.parametrize(("prune", "file"), [(True, "beer.folds.csv"), (False, "beer.folds-unpruned.csv")])
def test_every_fold_is_wekas(shared, prune, file):
    X, y = reference(shared, "beer")
    weka = pd.read_csv(shared / "reference/weka" / file)
    assert beer_folds().tolist() == weka.fold.tolist()
    for fold, test in weka.groupby("fold"):
        tree = C45Classifier(prune=prune).fit(X[weka.fold != fold], y[weka.fold != fold])
        assert tree.predict(X.loc[test.index]).tolist() == test.j48_prediction.tolist()
        assert {tree.get_n_leaves()} == set(test.leaves)


@pytest.mark.parametrize("prune", [True, False])
def test_iris_gives_wekas_tree(prune):
    X, y = load_iris(return_X_y=True)
    tree = C45Classifier(prune=prune).fit(X, y)
    tests = [(node.column, node.threshold) for node in tree._nodes if node.children]
    leaves = [(node.weight, node.errors) for node in tree._nodes if not node.children]
    assert tests == [(3, 0.6), (3, 1.7), (2, 4.9), (3, 1.5)]
    assert leaves == [(50, 0), (46, 1), (48, 1), (3, 0), (3, 1)]
    assert (tree.get_depth(), tree.score(X, y)) == (4, 0.98)


@pytest.mark.data("beer")
@pytest.mark.parametrize(("prune", "right", "leaves"), [(False, 379, 107), (True, 380, 98)])
def test_beer_gives_wekas_cross_validation(prune, right, leaves):
    beers, folds = datasets.load_beer(), beer_folds()
    X, y = beers.iloc[:, :3], declared(beers.beer_style)
    trees = [C45Classifier(prune=prune).fit(X[folds != k], y[folds != k]) for k in range(10)]
    assert sum((tree.predict(X[folds == k]) == y[folds == k]).sum() for k, tree in enumerate(trees)) == right
    assert sum(tree.get_n_leaves() for tree in trees) == leaves
    thresholds = [node.threshold for node in C45Classifier(prune=prune).fit(X, y)._nodes if node.children]
    assert thresholds == [0.07, 17, 48, 6, 29, 0.091, 26, 0.057, 11, 8]


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
def test_scikit_learn_conventions():
    results = check_estimator(C45Classifier(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_pessimistic_errors_by_hand():
    assert pessimistic_errors(2, 0, 0.25) == pytest.approx(1)  # (1 - p)^2 = 0.25 at p = 0.5
    assert pessimistic_errors(1.4, 1, 0.25) == 1.4
    assert pessimistic_errors(0, 0, 0.25) == 0
    # The Wilson limit p is the rate that lies z standard errors above the observed one.
    p = pessimistic_errors(20, 3, 0.25) / 20
    assert (p - 3.5 / 20) / np.sqrt(p * (1 - p) / 20) == pytest.approx(0.67449, abs=1e-5)


def test_a_branch_is_raised():
    X = pd.DataFrame(map(list, ["pp"] * 3 + ["pq"] + ["qp"] * 4 + ["qq"] * 2), columns=["a", "b"])
    y = [1, 1, 1, 1, 0, 1, 1, 1, 0, 0]
    grown = C45Classifier(prune=False).fit(X, y).export_text()
    assert grown == "a = p: 1 (4.0)\na = q\n|   b = p: 1 (4.0/1.0)\n|   b = q: 0 (2.0)"
    # Pessimistic errors: 4.34 for that tree, 4.56 for one leaf, 4.39 for the test on b with all ten records.
    # The last is within 0.1 of the first, and the leaf is not within 0.1 of either.
    assert C45Classifier().fit(X, y).export_text() == "b = p: 1 (7.0/1.0)\nb = q: 0 (3.0/1.0)"


def test_blanks_and_unseen_categories_are_shared_among_branches():
    X = pd.DataFrame({"sky": ["sun"] * 6 + ["rain"] * 3 + [None]})
    tree = C45Classifier().fit(X, ["out"] * 6 + ["in"] * 4)
    assert tree.export_text() == "sky = rain: in (3.33)\nsky = sun: out (6.67/0.67)"
    new = pd.DataFrame({"sky": ["snow", None, "sun"]})
    np.testing.assert_allclose(tree.predict_proba(new), [[0.4, 0.6], [0.4, 0.6], [0.1, 0.9]])


def test_an_empty_branch_answers_as_its_parent():
    X = pd.DataFrame({"sky": pd.Categorical(["sun"] * 3 + ["rain"] * 2, ["sun", "snow", "rain"])})
    tree = C45Classifier().fit(X, list("bbbaa"))
    assert tree.get_n_leaves() == 3
    np.testing.assert_allclose(tree.predict_proba(pd.DataFrame({"sky": ["snow"]})), [[0.4, 0.6]])


def test_ties_follow_the_declared_order_but_classes_stay_sorted():
    X, y = np.zeros((4, 1)), ["b", "a", "b", "a"]
    assert C45Classifier().fit(X, y).predict(X)[0] == "a"
    tree = C45Classifier().fit(X, pd.Categorical(y, ["unused", "b", "a"]))
    assert (tree.predict(X)[0], tree.classes_.tolist(), tree.predict_proba(X).shape) == ("b", ["a", "b"], (4, 2))


@pytest.mark.parametrize(
    ("values", "dtype"),
    [(["u", "v"], dtype) for dtype in (object, "str", "string", "category")]
    + [([False, True], dtype) for dtype in (bool, "boolean", object)]
    + [([1, 2], dtype) for dtype in (int, "Int64", "Float64", "float32", "uint8", object, "category")]
    + [([1, "v"], object)],
)
def test_column_types(values, dtype):
    X = pd.DataFrame({"blank": np.nan, "same": "k", "x": pd.Series(values * 5, dtype=dtype)})
    y = [0, 1] * 5
    tree = C45Classifier().fit(X, y)
    assert tree.predict(X).tolist() == tree.predict(X.astype(object)).tolist() == y
    assert tree.predict_proba(X.assign(x=None)).tolist() == [[0.5, 0.5]] * 10
    assert C45Classifier().fit(X.to_numpy().tolist(), y).predict(X.to_numpy()).tolist() == y


def test_one_class():
    tree = C45Classifier().fit([[1], [2]], ["a", "a"])
    assert (tree.predict([[9]])[0], tree.get_n_leaves(), tree.get_depth()) == ("a", 1, 0)
    assert tree.export_text() == ": a (2.0)"


def test_depth_does_not_use_pythons_stack():
    x = np.arange(26 * 160)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(150)
    try:
        tree = pickle.loads(pickle.dumps(C45Classifier().fit(x[:, None], x // 26 % 2)))
        depth, score = tree.get_depth(), tree.score(x[:, None], x // 26 % 2)
    finally:
        sys.setrecursionlimit(limit)
    assert (depth, score) == (159, 1)


def test_digits_are_learnt():
    X, y = load_digits(return_X_y=True)
    assert C45Classifier().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.7


def test_errors_name_the_cause():
    X, y = pd.DataFrame({"a": [1.0, 2, 3, 4]}), [0, 0, 1, 1]
    with pytest.raises(ValueError, match="'a' holds 'many'"):
        C45Classifier().fit(X, y).predict(pd.DataFrame({"a": ["many"]}))
    with pytest.raises(ValueError, match="'a' holds inf"):
        C45Classifier().fit(X * np.inf, y)
    with pytest.raises(TypeError, match="'day' holds Timestamp"):
        C45Classifier().fit(X.assign(day=pd.Timestamp("2020-01-01")), y)
    with pytest.raises(ValueError, match="blank .* in 1 of the rows"):
        C45Classifier().fit(X, ["a", None, "b", "b"])
    with pytest.raises(ValueError, match="confidence is 0.9"):
        C45Classifier(confidence=0.9).fit(X, y)
