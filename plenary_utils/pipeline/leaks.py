"""Ways in which the answer reaches the model: columns that give it away, and rows that it has already seen."""

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from .refusals import listing, quote, rows

_ERRORS_LEFT = 0.06  # Of those that guessing the commonest class makes.


def leak_warnings(features: pd.DataFrame, labels: pd.Series) -> list[str]:
    """Name the columns that predict the class almost perfectly by themselves. It is given training rows only."""
    codes = labels.cat.codes.to_numpy()
    guessing = len(codes) - np.bincount(codes).max()
    tree = DecisionTreeClassifier(min_samples_leaf=int(np.clip(guessing // 50, 1, 5)), random_state=0)
    folds, found = KFold(5, shuffle=True, random_state=0), {}
    for name, column in features.items():
        values = column.cat.codes if column.dtype == "category" else column.rank().fillna(-len(column))
        errors = (cross_val_predict(tree, values.to_numpy()[:, None], codes, cv=folds) != codes).sum()
        # The extra error keeps a merely good column of a small table from passing by luck.
        if errors == 0 or errors + 1 <= _ERRORS_LEFT * guessing:
            found[name] = 1 - errors / len(codes)
    if not found:
        return []
    it, each = ("it is", "by itself it") if len(found) == 1 else ("they are", "by itself each")
    return [
        f"{listing(found, 10)} may give away {quote(labels.name)}: {each} predicts the class of "
        f"{min(found.values()):.0%} of the training rows that were tried. If {it} known only after the outcome, or "
        "worked out from it, this is a leak, and the accuracy means little. Run again with --drop."
    ]


def copy_warnings(train: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    """Held-out rows that repeat a training row, in a table so varied that chance would not repeat one."""
    seen, held = (pd.util.hash_pandas_object(part, index=False) for part in (train, test))
    copies = int(held.isin(seen).sum())
    if copies < 0.1 * len(test) or np.log10(train.nunique(dropna=False)).sum() < np.log10(len(train)) + 4:
        return []
    return [
        f"Of the {rows(len(test))} held out, {copies:,} are exact copies of a training row. If the same record was "
        "entered more than once, the accuracy is too high: remove the copies, or use --keep-together."
    ]
