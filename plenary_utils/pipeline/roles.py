"""The part that each column plays, and the classes that the target holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from .refusals import MAX_CLASSES, MIN_ROWS, TableError, find_column, find_columns, listing, quote, rows
from .values import FEW

Names = str | Iterable[str]
_SMALLEST_CLASS, _MOST_WHOLE_NUMBERS = 5, 20


@dataclass(frozen=True)
class Roles:
    """The columns that the options name, as the table spells them. `features` are all the others."""

    target: str
    together: str | None
    mid_labels: list[str]
    dropped: list[str]
    kept: list[str]
    categorical: list[str]
    groups: dict[str, list[str]]
    features: list[str]


def assign_roles(
    columns: Sequence[str],
    *,
    target: str | None,
    keep_together: str | None,
    mid_labels: Names,
    drop: Names,
    keep: Names,
    categorical: Names,
    groups: Mapping[str, Names],
) -> Roles:
    if target is None or target == "":
        raise TableError(f"Name the column to predict with --target. The columns are {listing(columns, 12)}.")
    target = find_column(str(target), columns, "--target")
    together = find_column(str(keep_together), columns, "--keep-together") if keep_together else None
    mid, dropped = find_columns(mid_labels, columns, "--mid-labels"), find_columns(drop, columns, "--drop")
    kept = find_columns(keep, columns, "--keep")
    parts = {"--target": [target], "--keep-together": [together] if together else [], "--mid-labels": mid}
    taken: dict[str, str] = {}
    for option, names in (parts | {"--drop": [name for name in dropped if name != together], "--keep": kept}).items():
        for name in names:
            if taken.setdefault(name, option) != option:
                raise TableError(f"{quote(name)} is named in both {taken[name]} and {option}; take it out of one.")
    features = [name for name in columns if name in kept or name not in taken]
    members = {group: find_columns(names, columns, "--group") for group, names in groups.items()}
    for group in members:
        if group in features and not any(group in names for names in members.values()):
            raise TableError(f"The group {quote(group)} has the name of a column outside it; rename the group.")
    codes = find_columns(categorical, columns, "--categorical")
    return Roles(target, together, mid, dropped, kept, codes, members, features)


def read_classes(column: pd.Series, warnings: list[str]) -> pd.Series:
    """The class of each row that has a usable one, as a Categorical of text."""
    name, labels = quote(column.name), column.dropna()
    if labels.dtype != "category":
        distinct = labels.nunique()
        if distinct > (FEW if (labels % 1 != 0).any() else _MOST_WHOLE_NUMBERS):
            raise TableError(
                f"The target {name} looks continuous, with {distinct:,} different numbers, and only classes can be "
                "explained; cut it into bands such as low and high or, if they are codes, name it in --categorical."
            )
        labels = labels.astype("category").cat.rename_categories(
            lambda value: f"{value:.17g}" if value % 1 == 0 else str(value)
        )
    counts = labels.value_counts().loc[lambda counts: counts > 0]
    if len(counts) < 2:
        holds = f"has only one class, {quote(counts.index[0])}" if len(counts) else "is blank in every row"
        raise TableError(f"The target {name} {holds}; a model needs at least two classes to tell apart.")
    if len(counts) > MAX_CLASSES:
        raise TableError(
            f"The target {name} has {len(counts):,} classes, and the limit is {MAX_CLASSES}; merge some of them, or "
            "choose another --target."
        )
    rare = counts[counts < _SMALLEST_CLASS]
    if len(counts) - len(rare) < 2:
        raise TableError(
            f"The target {name} needs two classes of at least {_SMALLEST_CLASS} rows each, and there are too few rows "
            f"of {listing(rare.index)}; merge classes or add rows."
        )
    if blank := len(column) - len(labels):
        warnings.append(f"Left out: {rows(blank)} where {name} is blank, starting at row {column.isna().idxmax()}.")
    if len(rare):
        warnings.append(
            f"Left out: {rows(rare.sum())} where {name} is {listing(rare.index, last='or')}. A class needs at least "
            f"{_SMALLEST_CLASS} rows to be both learnt and tested."
        )
    labels = labels[~labels.isin(rare.index)].cat.remove_unused_categories()
    if len(labels) < MIN_ROWS:
        raise TableError(f"Too few rows: {len(labels)} have a usable class in {name}, and {MIN_ROWS} are needed.")
    return labels
