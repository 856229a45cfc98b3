"""A fitted model as `explain` sees it: preprocessing steps, a last step, and a table of named outputs."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted


def _steps(model: Any) -> list[Any]:
    """The estimators that a row passes through, with searches and nested Pipelines opened up."""
    if isinstance(model, FrozenEstimator):
        return _steps(model.estimator)
    if type(model) is Pipeline:
        return [inner for _, step in model.steps if step not in (None, "passthrough") for inner in _steps(step)]
    return _steps(model.best_estimator_) if hasattr(model, "best_estimator_") else [model]


class Model:
    """`names` are the outputs, `unit` says what they measure, and `columns` are the inputs' names, if it knows them."""

    def __init__(self, model: Any, outputs: str, X: Any) -> None:
        if outputs not in ("classes", "mid_labels"):
            raise ValueError(f"outputs must be 'classes' or 'mid_labels', not {outputs!r}.")
        self.model, self.outputs, self.steps = model, outputs, _steps(model)
        first, last, kind = self.steps[0], self.steps[-1], type(self.steps[-1]).__name__
        if isinstance(last, BaseEstimator):
            check_is_fitted(last)
        if not hasattr(last, "classes_"):
            raise TypeError(f"explain needs a fitted classifier, and this {kind} has no classes_.")
        if np.ndim(last.classes_[0]):
            raise TypeError(f"This {kind} predicts several targets at once. Fit and explain one model for each.")

        self.columns = list(first.feature_names_in_) if hasattr(first, "feature_names_in_") else None
        # scikit-learn warns when a model that was fitted without names is given some.
        unwanted = hasattr(first, "n_features_in_") and all(isinstance(name, str) for name in getattr(X, "columns", []))
        self._wants_array = self.columns is None and (unwanted or not isinstance(X, pd.DataFrame))

        self.names = list(map(str, last.classes_))
        if outputs == "mid_labels":
            if not hasattr(last, "predict_mid_labels"):
                raise ValueError(f"A {kind} has no mid-level labels. Fit a CompositionalMLP, or use outputs='classes'.")
            self._method, self.unit = "predict_mid_labels", "mid-level label"
            self.names = list(map(str, last.mid_label_names_))
        elif hasattr(last, "predict_proba"):
            self._method, self.unit = "predict_proba", "probability"
        # One-against-one scores belong to pairs of classes, not to classes.
        elif hasattr(last, "decision_function") and getattr(last, "decision_function_shape", None) != "ovo":
            self._method, self.unit = "decision_function", "decision score"
        else:
            self._method, self.unit = "predict", "vote"

    def transform(self, table: pd.DataFrame) -> Any:
        """What the last step receives."""
        data = table.to_numpy() if self._wants_array else table
        for step in self.steps[:-1]:
            data = step.transform(data)
        return data

    def finish(self, data: Any) -> np.ndarray:
        """The outputs for rows that are already transformed."""
        return self._ask(self.steps[-1], data)

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        """The model's real outputs, as (records, outputs)."""
        if self.outputs == "mid_labels":  # A Pipeline does not pass this method on.
            return self.finish(self.transform(table))
        return self._ask(self.model, table.to_numpy() if self._wants_array else table)

    def _ask(self, model: Any, data: Any) -> np.ndarray:
        answer = np.asarray(getattr(model, self._method)(data))
        if self._method == "predict":
            return (answer.reshape(-1, 1) == np.asarray(self.steps[-1].classes_)).astype(float)
        return (np.column_stack([-answer, answer]) if answer.ndim == 1 else answer).astype(float)
