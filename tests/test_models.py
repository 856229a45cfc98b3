import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss, mean_absolute_error, recall_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from torch.nn import functional

from plenary_utils import BaselineMLP, CompositionalMLP, datasets

QUICK = {"hidden_units": 16, "epochs": 8, "learning_rate": 0.01, "random_state": 0}


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"), index=np.arange(300) + 1000)
    mid = pd.DataFrame(
        {
            "sum": X.a + X.b,
            "level": pd.cut(X.c, [-np.inf, -0.5, 0.5, np.inf], labels=["low", "medium", "high"]),
            "gap": X.a - X.b,
            "flag": X.d > 0,
        }
    )
    y = pd.cut(mid["sum"], [-np.inf, -0.7, 0.7, np.inf], labels=["x", "y", "z"]).astype(str)
    return X * [1, 100, 0.01, 5] + [0, 5000, 3, -7], y, mid


class SelfLabelled(CompositionalMLP):
    """scikit-learn's checks pass only X and y, so the class doubles as a mid-level label."""

    def fit(self, X, y):
        inputs, labels = self._check(X, y)
        return super().fit(X, y, mid_labels=np.unique(labels, return_inverse=True)[1])


@parametrize_with_checks([BaselineMLP(**QUICK | {"epochs": 20}), SelfLabelled(**QUICK | {"epochs": 20})])
def test_scikit_learn_conventions(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


def train_with_autograd(X, y, mid, *, optimizer, weights):
    """Section 4.1 in ordinary torch, drawing the same random numbers: 3 epochs, batches of 64, 16 hidden units."""
    rng = np.random.default_rng(0)
    x = torch.tensor(((X - X.mean()) / X.std(ddof=0)).to_numpy())
    classes, cost = torch.tensor(pd.Categorical(y).codes.astype("int64")), torch.tensor(y.map(weights).to_numpy())
    widths = {name: 1 if column.dtype == float else column.nunique() for name, column in mid.items()}
    layers = []
    for a, b in pairwise([4, 16, *([sum(widths.values())] if widths else []), 3]):
        start = rng.uniform(-np.sqrt(6 / (a + b)), np.sqrt(6 / (a + b)), (a, b))
        layers.append(
            [torch.tensor(start, requires_grad=True), torch.zeros(b, dtype=torch.float64, requires_grad=True)]
        )

    def forward(rows, keep):
        top, loss = torch.relu(x[rows] @ layers[0][0] + layers[0][1]) * keep, 0
        if widths:
            parts = list((top @ layers[1][0] + layers[1][1]).split(list(widths.values()), dim=1))
            for i, (_, column) in enumerate(mid.items()):
                if column.dtype == float:
                    loss += functional.l1_loss(parts[i][:, 0], torch.tensor(column.to_numpy()[rows])) / len(widths)
                else:
                    codes = torch.tensor(pd.Categorical(column).codes[rows].astype("int64"))
                    loss += functional.cross_entropy(parts[i], codes) / len(widths)
                    parts[i] = parts[i].softmax(1)
            top = torch.cat(parts, dim=1)
        scores = top @ layers[-1][0] + layers[-1][1]
        return scores, loss + (functional.cross_entropy(scores, classes[rows], reduction="none") * cost[rows]).mean()

    descent = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[optimizer](sum(layers, []), lr=0.01)
    for _ in range(3):
        order, keep = rng.permutation(len(X)), torch.tensor((rng.random((len(X), 16)) >= 0.2) / 0.8)
        for start in range(0, len(X), 64):
            descent.zero_grad()
            forward(order[start : start + 64], keep[start : start + 64])[1].backward()
            descent.step()
    scores, loss = forward(np.arange(len(X)), 1)
    return scores.softmax(1).detach().numpy(), loss.item()


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("columns", [[], ["sum"], ["sum", "gap"], ["level"], ["sum", "level", "gap", "flag"]])
def test_training_equals_autograd_and_torch_optimisers(data, columns, optimizer):
    X, y, mid = data
    weights = {"x": 1.0, "y": 3.0, "z": 0.5}
    options = QUICK | {"epochs": 3, "batch_size": 64, "optimizer": optimizer, "class_weight": weights}
    model = CompositionalMLP(**options).fit(X, y, mid[columns]) if columns else BaselineMLP(**options).fit(X, y)
    probabilities, loss = train_with_autograd(X, y, mid[columns], optimizer=optimizer, weights=weights)
    np.testing.assert_allclose(model.predict_proba(X), probabilities, atol=1e-10)
    assert model.history_["loss"].iloc[-1] == pytest.approx(loss, abs=1e-10)


def test_defaults_give_the_papers_layers():
    X = np.random.default_rng(0).normal(size=(8, 86))
    model = CompositionalMLP().fit(X, np.arange(8) % 4, mid_labels=X[:, :10])
    assert [w.shape for w in model.coefs_] == [(86, 64), (64, 10), (10, 4)]
    assert (len(model.history_), model.batch_size, model.learning_rate, model.dropout) == (15, 32, 0.001, 0.2)


def test_learns_both_kinds_of_mid_label(data):
    X, y, mid = data
    model = CompositionalMLP(**QUICK | {"epochs": 60, "hidden_units": 32}).fit(X[:200], y[:200], mid[:200])
    found, truth = model.predict_mid_labels(X[200:]), mid[200:]
    levels = ["level: low", "level: medium", "level: high"]
    assert list(found) == model.mid_label_names_ == ["sum", *levels, "gap", "flag: False", "flag: True"]
    assert found.index.equals(truth.index)
    np.testing.assert_allclose(found[levels].sum(axis=1), 1)
    assert (found[levels].to_numpy().argmax(1) == truth.level.cat.codes).mean() > 0.8
    for name in ("sum", "gap"):
        assert mean_absolute_error(truth[name], found[name]) < 0.7 * (truth[name] - truth[name].median()).abs().mean()
    assert model.score(X[200:], y[200:]) > 0.85


def test_network_gives_the_models_outputs(data):
    X, y, mid = data
    baseline = BaselineMLP(**QUICK).fit(X, y)
    model = CompositionalMLP(**QUICK).fit(X, y, mid[["sum", "gap"]])
    np.testing.assert_allclose(baseline.network()(X), baseline.predict_proba(X), atol=1e-12)
    np.testing.assert_allclose(model.network()(X), model.predict_proba(X), atol=1e-12)
    np.testing.assert_allclose(model.network("mid_labels")(X), model.predict_mid_labels(X), atol=1e-12)
    assert (model.network().names, model.network("mid_labels").names) == (("x", "y", "z"), ("sum", "gap"))
    assert CompositionalMLP(**QUICK).fit(X, y, mid).network() is None
    for fitted, outputs in ((baseline, "mid_labels"), (model, "symptoms")):
        with pytest.raises(ValueError, match=outputs):
            fitted.network(outputs)
    with pytest.raises(NotFittedError):
        CompositionalMLP().network()


def test_pipeline_and_grid_search_route_mid_labels(data):
    X, y, mid = data
    pipeline = Pipeline([("scale", MinMaxScaler()), ("clf", CompositionalMLP(**QUICK))])
    search = GridSearchCV(pipeline, {"clf__learning_rate": [1e-6, 0.02]}, cv=2, error_score="raise")
    search.fit(X, y, clf__mid_labels=mid)
    assert search.best_params_ == {"clf__learning_rate": 0.02}
    # The network standardises its inputs, so a linear rescaling before it changes nothing.
    alone = CompositionalMLP(**QUICK | {"learning_rate": 0.02}).fit(X, y, mid)
    np.testing.assert_allclose(search.predict_proba(X), alone.predict_proba(X), atol=1e-8)
    with pytest.raises(ValueError, match="do not match"):
        pipeline.fit(X, y, clf__mid_labels=mid[::-1])


def test_seed_clone_and_pickle(data):
    X, y, mid = data
    model = CompositionalMLP(**QUICK).fit(X, y, mid)
    for twin in (clone(model).fit(X, y, mid), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(twin.predict_proba(X), model.predict_proba(X))
    other = clone(model).set_params(random_state=1).fit(X, y, mid)
    assert not np.allclose(other.predict_proba(X), model.predict_proba(X))


def test_early_stopping_keeps_the_best_epoch_and_never_trains_on_held_rows():
    rng = np.random.default_rng(1)
    X, noise = rng.normal(size=(200, 30)), rng.integers(2, size=200)
    model = BaselineMLP(**QUICK | {"epochs": 100}, early_stopping=True, validation_fraction=0.25).fit(X, noise)
    curve = model.history_["validation_loss"]
    assert curve.idxmin() == model.best_epoch_ == len(curve) - model.patience
    held = np.random.default_rng(0).permutation(200)[:50]
    assert log_loss(noise[held], model.predict_proba(X[held])) == pytest.approx(curve.min())

    X[held], noise[held] = X[held] * 10 + 3, 1 - noise[held]
    np.testing.assert_array_equal(clone(model).fit(X, noise).history_["loss"][:4], model.history_["loss"][:4])


def test_class_weights_find_a_rare_class():
    rng = np.random.default_rng(0)
    y = (np.arange(1500) < 45).astype(int)
    X = rng.normal(size=(1500, 2)) + 0.7 * y[:, None]
    plain, weighted = (BaselineMLP(**QUICK, class_weight=w).fit(X, y).predict(X) for w in (None, "balanced"))
    assert recall_score(y, plain) < 0.2 and recall_score(y, weighted) > 0.5


def test_a_constant_column_has_no_say(data):
    X, y, _ = data
    model = BaselineMLP(**QUICK).fit(X.assign(e=0.1), y)
    np.testing.assert_array_equal(model.predict_proba(X.assign(e=0.1)), model.predict_proba(X.assign(e=1e6)))
    assert model.score(X.assign(e=0.1), y) > 0.85


def test_blank_mid_labels_are_not_zeros(data):
    X, y, mid = data
    mostly_blank = mid.assign(gap=np.where(np.arange(300) % 3, np.nan, 4.0), level=mid.level.where(X.a > 0))
    skipped, filled = (
        CompositionalMLP(**QUICK | {"epochs": 40}).fit(X, y, labels).predict_mid_labels(X).gap.median()
        for labels in (mostly_blank, mostly_blank.fillna({"gap": 0}))
    )
    assert filled < 2 < skipped


def test_torch_is_left_as_it_was(data):
    X, y, _ = data
    threads, state = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(2)
    try:
        BaselineMLP(**QUICK).fit(X, y)
        with pytest.raises(ValueError, match="diverged.*learning_rate"):
            BaselineMLP(optimizer="sgd", learning_rate=1e200, random_state=0).fit(X, y)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    assert torch.equal(torch.get_rng_state(), state) and torch.is_grad_enabled()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda mid: None, "use BaselineMLP"),
        (lambda mid: mid[:-1], "299 rows"),
        (lambda mid: mid[[]], "0 columns"),
        (lambda mid: mid[::-1], "position 0 has index 1299, not 1000"),
        (lambda mid: mid.assign(gap=np.inf), "'gap' holds an infinite"),
        (lambda mid: mid.assign(gap=np.nan), "'gap' is blank"),
        (lambda mid: mid[["gap", "gap"]], "both called 'gap'"),
    ],
)
def test_bad_mid_labels_are_refused(data, spoil, message):
    X, y, mid = data
    with pytest.raises(ValueError, match=message):
        CompositionalMLP(**QUICK).fit(X, y, spoil(mid))


@pytest.mark.parametrize(
    "option",
    [{"optimizer": "lbfgs"}, {"dropout": 1}, {"epochs": 0}, {"learning_rate": 0}, {"validation_fraction": 1}],
)
def test_bad_options_are_refused_by_name(data, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        BaselineMLP(**option).fit(*data[:2])


def test_rounding_errors_do_not_grow_in_training_with_the_default_settings():
    """Processors differ in the last bit of a sum, and the chapters' numbers must not follow it."""
    cohort = datasets.simulate_cohort(n_frames=8000, random_state=0)
    X = cohort.features.astype(float)
    first, second = (
        CompositionalMLP(random_state=0).fit(inputs, cohort.labels, cohort.mid_labels).predict_proba(X)
        for inputs in (X, np.nextafter(X, np.inf))
    )
    assert np.abs(first - second).max() < 1e-9
