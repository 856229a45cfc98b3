"""XGBoost's and scikit-learn's trees, copied into flat arrays that a kernel can read."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

NODE = np.dtype(
    [
        ("left", "u4"),
        ("right", "u4"),
        ("column", "u4"),
        ("blank_left", "?"),
        ("category_set", "i4"),
        ("threshold", "f8"),
    ],
    align=True,
)


@dataclass(frozen=True)
class Forest:
    """Trees whose leaves add up to scores.

    A node's children are counted from its tree's root, and a leaf has `left` 0. A value goes left if it is at most
    `threshold` or, where `category_set` is not -1, if that row of `goes_right` leaves it out. Tree `i` adds its leaf's
    row of `leaves` to the scores from `first_output[i]` on.
    """

    nodes: np.ndarray
    leaves: np.ndarray
    roots: np.ndarray
    first_output: np.ndarray
    goes_right: np.ndarray
    intercept: np.ndarray
    softmax: bool


def read_forest(model: Any) -> Forest | None:
    """The model's trees, if it is a kind whose predictions they settle. A subclass may predict in its own way."""
    if type(model) in (DecisionTreeClassifier, RandomForestClassifier, ExtraTreesClassifier):
        return _read_scikit_learn(model)
    if type(model).__module__ == "xgboost.sklearn":
        return _read_xgboost(model)
    return None


def tree_inputs(model: Any, data: Any) -> np.ndarray:
    """`data` as the trees compare it: single precision, categories as their codes in training, blanks as NaN."""
    if not hasattr(model, "get_booster"):
        return np.asarray(data.toarray() if sparse.issparse(data) else data, np.float32)
    if sparse.issparse(data):  # To XGBoost, an entry that is not stored is a blank, not a zero.
        stored, data = data.tocoo(), np.full(data.shape, np.nan)
        data[stored.coords] = stored.data
    if isinstance(data, pd.DataFrame):
        data = data.copy()
        for j, (_, known) in enumerate(model.get_booster().get_categories(export_to_arrow=True).to_arrow() or []):
            if known is not None:
                codes = pd.Index(known.to_pylist()).get_indexer(data.iloc[:, j])
                data.isetitem(j, np.where(codes < 0, np.nan, codes))
        data = data.astype(float)
    numbers = np.asarray(data, np.float32)
    return np.where(numbers == np.float32(model.missing), np.float32("nan"), numbers)


def _nodes(**fields: Any) -> np.ndarray:
    nodes = np.empty(len(fields["left"]), NODE)
    for name, values in fields.items():
        nodes[name] = np.maximum(values, 0) if name in ("left", "right", "column") else values
    return nodes


def _join(nodes: list[np.ndarray], leaves: list[np.ndarray], **rest: Any) -> Forest:
    roots = np.cumsum([0, *map(len, nodes[:-1])]).astype(np.uint32)
    return Forest(np.concatenate(nodes, dtype=NODE), np.concatenate(leaves), roots, **rest)


def _read_scikit_learn(model: Any) -> Forest:
    trees = [estimator.tree_ for estimator in getattr(model, "estimators_", [model])]
    nodes = [
        _nodes(
            left=tree.children_left,
            right=tree.children_right,
            column=tree.feature,
            blank_left=tree.missing_go_to_left,
            category_set=-1,
            threshold=tree.threshold,
        )
        for tree in trees
    ]
    return _join(
        nodes,
        [tree.value[:, 0] / len(trees) for tree in trees],
        first_output=np.zeros(len(trees), np.uint32),
        goes_right=np.zeros((0, 1), bool),
        intercept=np.zeros(len(model.classes_)),
        softmax=False,
    )


def _read_xgboost(model: Any) -> Forest | None:
    learner = json.loads(model.get_booster().save_raw("json"))["learner"]
    objective, booster = learner["objective"]["name"], learner["gradient_booster"]
    if booster["name"] != "gbtree" or objective not in ("binary:logistic", "multi:softprob", "multi:softmax"):
        return None
    trees, outputs = booster["model"]["trees"], np.array(booster["model"]["tree_info"], np.uint32)
    if hasattr(model, "best_iteration"):  # After early stopping, the later trees are kept but not used.
        trees = trees[: booster["model"]["iteration_indptr"][model.best_iteration + 1]]
    if not trees or int(trees[0]["tree_param"]["size_leaf_vector"]) > 1:
        return None

    nodes, leaves, sets = [], [], []
    for tree in trees:
        conditions = np.array(tree["split_conditions"], np.float32)
        category_set = np.full(len(conditions), -1)
        segments = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
        for node, start, size in segments:
            category_set[node] = len(sets)
            sets.append(tree["categories"][start : start + size])
        leaves.append(conditions.astype(float)[:, None])
        nodes.append(
            _nodes(
                left=tree["left_children"],
                right=tree["right_children"],
                column=tree["split_indices"],
                blank_left=tree["default_left"],
                category_set=category_set,
                threshold=np.nextafter(conditions, np.float32("-inf")),  # XGBoost asks "less than".
            )
        )
    goes_right = np.zeros((len(sets), 1 + max((code for codes in sets for code in codes), default=0)), bool)
    for row, codes in zip(goes_right, sets, strict=True):
        row[codes] = True

    intercept = np.ravel(json.loads(learner["learner_model_param"]["base_score"])).astype(float)
    if objective == "binary:logistic":  # The logistic function is a softmax whose first score stays at 0.
        intercept, outputs = np.array([0, special.logit(intercept[0])]), outputs + 1
    intercept = np.resize(intercept, len(model.classes_))
    return _join(nodes, leaves, first_output=outputs, goes_right=goes_right, intercept=intercept, softmax=True)
