"""Let any classifier serve as the oracle of any table."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.utils import get_tags

from .columns import Column, encode


def prepared(oracle: Any, columns: list[Column], matrix: np.ndarray, seed: int) -> Any:
    """An unfitted copy of the oracle, behind whatever it needs to read text columns and blanks.

    A Pipeline does its own preparation, and a frozen model has had it, so both get the table as it is.
    """
    oracle = clone(oracle)
    settings = oracle.get_params()
    oracle.set_params(
        **{key: seed for key, value in settings.items() if key.endswith("random_state") and value is None}
    )
    if any(isinstance(part, Pipeline | FrozenEstimator) for part in [oracle, *settings.values()]):
        return oracle
    takes_blanks = get_tags(oracle).input_tags.allow_nan
    nominal = np.array([column.levels is not None for column in columns])
    numeric = ~nominal & ~np.isnan(matrix).all(axis=0)
    if type(oracle).__module__.startswith("xgboost"):
        oracle = NumberedClasses(oracle)
    elif numeric.all():
        return oracle if takes_blanks else make_pipeline(SimpleImputer(strategy="median"), oracle)
    numbers = "passthrough" if takes_blanks else SimpleImputer(strategy="median")
    categories = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=50, sparse_output=False)
    return make_pipeline(
        FunctionTransformer(_codes, kw_args={"columns": columns}),
        make_column_transformer((numbers, numeric), (categories, nominal)),
        oracle,
    )


def _codes(X: Any, columns: list[Column]) -> np.ndarray:
    return encode(columns, pd.DataFrame(X))


class NumberedClasses(ClassifierMixin, BaseEstimator):
    """XGBoost accepts only the classes 0, 1, 2 and so on."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator).fit(X, codes)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.estimator_.predict_proba(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.estimator_.predict(X)]
