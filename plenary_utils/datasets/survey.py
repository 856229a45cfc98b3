"""Two preparations of the 2014 Mental Health in Tech survey by OSMI: the PLENARY authors', and one that loses nothing.

Both take the table that `load_survey` returns. Neither learns anything from the rows, so both may precede a split.
"""

import numpy as np
import pandas as pd

_NO_YES = ("No", "Yes")
_MAYBE = ("No", "Maybe", "Yes")
_SOME = ("No", "Some of them", "Yes")
_UNKNOWN = ("No", "Yes", "Don't know")
_GENDERS = ("Woman", "Man", "Another answer")
_SIZES = ("1-5", "6-25", "26-100", "100-500", "500-1000", "More than 1000")
_OFTEN = ("Never", "Rarely", "Sometimes", "Often")
_EASE = ("Very easy", "Somewhat easy", "Somewhat difficult", "Very difficult", "Don't know")
# "Don't know" is no point on a scale, so questions that offer it are not ordered.
_ORDERED = (_MAYBE, _SOME, _SIZES, _OFTEN)

# Column: its short name in a sentence, and its answers.
_QUESTIONS = {
    "Gender": ("gender", _GENDERS),
    "self_employed": ("self-employment", _NO_YES),
    "family_history": ("family history", _NO_YES),
    "work_interfere": ("interference with work", _OFTEN),
    "no_employees": ("company size", _SIZES),
    "remote_work": ("remote work", _NO_YES),
    "tech_company": ("tech employer", _NO_YES),
    "benefits": ("mental health cover", _UNKNOWN),
    "care_options": ("knowledge of care options", ("No", "Yes", "Not sure")),
    "wellness_program": ("wellness programme", _UNKNOWN),
    "seek_help": ("advice on seeking help", _UNKNOWN),
    "anonymity": ("protected anonymity", _UNKNOWN),
    "leave": ("ease of taking leave", _EASE),
    "mental_health_consequence": ("fear of raising mental health", _MAYBE),
    "phys_health_consequence": ("fear of raising physical health", _MAYBE),
    "coworkers": ("openness with colleagues", _SOME),
    "supervisor": ("openness with a supervisor", _SOME),
    "mental_health_interview": ("raising mental health at interview", _MAYBE),
    "phys_health_interview": ("raising physical health at interview", _MAYBE),
    "mental_vs_physical": ("parity with physical health", _UNKNOWN),
    "obs_consequence": ("harm seen to colleagues", _NO_YES),
}


def question_labels() -> dict[str, str]:
    """A short name for each of the 22 features, for `summarize(names=...)`.

    >>> question_labels()["work_interfere"]
    'interference with work'
    """
    return {"Age": "age"} | {column: label for column, (label, _) in _QUESTIONS.items()}


def _gender(written: pd.Series) -> pd.Series:
    """Fold free text into three values. Only a plain "woman" or "man", however spelt, is read as one."""
    word = written.str.lower().str.replace(r"\b(cis|trans)\b|[^a-z]", "", regex=True)
    woman, man = word.str.fullmatch("f|woman|fema[a-z]{2}", na=False), word.str.fullmatch("m|m[as][a-z]{1,3}", na=False)
    return pd.Series(np.select([woman, man], _GENDERS[:2], _GENDERS[2]), index=written.index).where(written.notna())


def _answers(survey: pd.DataFrame) -> pd.DataFrame:
    answers = survey[["Age", *_QUESTIONS]].assign(Gender=_gender(survey["Gender"]))
    for column, (_, allowed) in _QUESTIONS.items():
        if unknown := set(answers[column].dropna()) - set(allowed):
            raise ValueError(f"{column} holds {unknown.pop()!r}, which is not one of {allowed}. Use load_survey().")
        answers[column] = pd.Categorical(answers[column], allowed, ordered=allowed in _ORDERED)
    return answers


def complete_responses(survey: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """The authors' preparation: features and `treatment` for complete responses, answers numbered alphabetically.

    Their list of seven impossible ages leaves an age of 11 in, and so does this. Scaling is left to the caller, who
    knows which rows are for training.

    >>> from plenary_utils.datasets import load_survey
    >>> complete_responses(load_survey())[0].shape  # doctest: +SKIP
    (972, 22)
    """
    answers = _answers(survey)
    answers = answers[answers["Age"].between(10, 100)].dropna()
    for column, (_, allowed) in _QUESTIONS.items():
        # The authors number the genders by their codes F, M and T, which is the order they have here.
        order = allowed if column == "Gender" else sorted(allowed)
        answers[column] = answers[column].cat.reorder_categories(order).cat.codes
    return answers.astype(float), survey.loc[answers.index, "treatment"]


def all_responses(survey: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Features and `treatment` for every response: answers as categories in their own order, and blanks kept.

    An age outside 16 to 100 becomes a blank; the rest of that response stays.

    >>> from plenary_utils.datasets import load_survey
    >>> list(all_responses(load_survey())[0]["work_interfere"].cat.categories)  # doctest: +SKIP
    ['Never', 'Rarely', 'Sometimes', 'Often']
    """
    answers = _answers(survey)
    return answers.assign(Age=answers["Age"].where(answers["Age"].between(16, 100))), survey["treatment"]
