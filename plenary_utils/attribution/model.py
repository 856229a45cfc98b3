"""A fitted model as `explain` sees it: preprocessing steps, a last step, and a table of named outputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor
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


@dataclass(frozen=True)
class Model:
    """`method` names what the last step is asked for, and `unit` says what its answers measure."""

    steps: list[Any]
    method: str
    unit: str
    names: list[str]
    wants_array: bool

    @classmethod
    def of(cls, model: Any, outputs: str, *, given_array: bool) -> "Model":
        if outputs not in ("classes", "mid_labels"):
            raise ValueError(f"outputs must be 'classes' or 'mid_labels', not {outputs!r}.")
        steps = _steps(model)
        first, last, kind = steps[0], steps[-1], type(steps[-1]).__name__
        if isinstance(last, BaseEstimator):
            check_is_fitted(last)
        if not hasattr(last, "classes_") or (isinstance(last, BaseEstimator) and is_regressor(last)):
            raise TypeError(f"explain needs a fitted classifier, and this {kind} has no classes_.")
        if np.ndim(last.classes_[0]):
            raise TypeError(f"This {kind} predicts several targets at once. Fit and explain one model for each.")
        wants_array = not hasattr(first, "feature_names_in_") and (given_array or _was_fitted_on_array(first))
        if outputs == "mid_labels":
            if not hasattr(last, "predict_mid_labels"):
                raise ValueError(f"A {kind} has no mid-level labels. Fit a CompositionalMLP, or use outputs='classes'.")
            return cls(steps, "mid_labels", "mid-level label", list(map(str, last.mid_label_names_)), wants_array)
        names = list(map(str, last.classes_))
        if hasattr(last, "predict_proba"):
            return cls(steps, "predict_proba", "probability", names, wants_array)
        # One-against-one scores belong to pairs of classes, not to classes.
        if hasattr(last, "decision_function") and getattr(last, "decision_function_shape", None) != "ovo":
            return cls(steps, "decision_function", "decision score", names, wants_array)
        return cls(steps, "predict", "vote", names, wants_array)

    @property
    def columns(self) -> list[Any] | None:
        """The columns that the model was fitted on, if it knows their names."""
        return list(self.steps[0].feature_names_in_) if hasattr(self.steps[0], "feature_names_in_") else None

    def transform(self, table: pd.DataFrame) -> Any:
        """What the last step receives."""
        data = table.to_numpy() if self.wants_array else table
        for step in self.steps[:-1]:
            if not hasattr(step, "fit_resample"):
                data = step.transform(data)
        return data

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        """The model's real outputs, as (records, outputs)."""
        last, data = self.steps[-1], self.transform(table)
        if self.method == "mid_labels":
            return np.asarray(last.predict_mid_labels(data), float)
        answer = np.asarray(getattr(last, self.method)(data))
        if self.method == "predict":
            return (answer.reshape(-1, 1) == np.asarray(last.classes_)).astype(float)
        return (np.column_stack([-answer, answer]) if answer.ndim == 1 else answer).astype(float)


def _was_fitted_on_array(step: Any) -> bool:
    return hasattr(step, "n_features_in_")
