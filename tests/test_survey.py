"""The survey's two preparations, against the counts in the authors' notebook and scikit-learn's encoder."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import OrdinalEncoder

from plenary_utils import datasets
from plenary_utils.datasets.survey import all_responses, complete_responses, question_labels


@pytest.fixture
def made_up():
    return pd.DataFrame(dict.fromkeys(question_labels(), "No"), index=range(5)).assign(
        Age=[30, 400, 11, 45, 52],
        Gender=["FEMALE ", "m", "trans woman", "cis man", "neither male nor female"],
        work_interfere=["Often", "Never", "Rarely", None, "Sometimes"],
        no_employees="6-25",
        leave="Very easy",
        treatment=["Yes", "No", "No", "No", "Yes"],
        comments="private",
    )


def test_the_authors_preparation_drops_rows_and_numbers_alphabetically(made_up):
    X, y = complete_responses(made_up)
    assert X["work_interfere"].to_dict() == {0: 1, 2: 2, 4: 3}
    assert y.to_dict() == {0: "Yes", 2: "No", 4: "Yes"}


def test_the_full_preparation_keeps_rows_order_and_blanks(made_up):
    X, y = all_responses(made_up)
    assert list(X) == list(question_labels()) and len(y) == 5
    assert X["work_interfere"].cat.codes.tolist() == [3, 0, 1, -1, 2]
    assert X["work_interfere"].cat.ordered and not X["benefits"].cat.ordered
    np.testing.assert_array_equal(X["Age"], [30, np.nan, np.nan, 45, 52])
    assert X["Gender"].tolist() == ["Woman", "Man", "Woman", "Man", "Another answer"]


def test_an_unknown_answer_does_not_become_a_blank(made_up):
    with pytest.raises(ValueError, match="leave holds 'Easy'"):
        all_responses(made_up.assign(leave="Easy"))


@pytest.mark.data("survey")
def test_the_real_survey():
    raw = datasets.load_survey()
    X, y = complete_responses(raw)
    assert X.shape == (972, 22) and (y == "Yes").sum() == 619
    closed = X.columns.drop(["Age", "Gender"])
    np.testing.assert_array_equal(X[closed], OrdinalEncoder().fit_transform(raw.loc[X.index, closed]))
    X, y = all_responses(raw)
    assert X.shape == (1259, 22)
    assert X.isna().sum().loc[lambda n: n > 0].to_dict() == {"Age": 8, "self_employed": 18, "work_interfere": 264}
