"""The paper's method to the letter: pool, quantify, and keep what passes a threshold."""

from collections.abc import Hashable, Mapping, Sequence

import pandas as pd

from ..fuzzy import Quantifier
from .candidates import KEY
from .chance import share

Groups = Mapping[Hashable, Sequence[Hashable]]


def by_group(table: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """The rows of each group's features, with the group as their `subject` and the feature as their `member`."""
    pairs = [(group, member) for group, members in groups.items() for member in members]
    rows = pd.DataFrame(pairs, columns=["subject", "member"]).merge(table.rename(columns={"subject": "member"}))
    position = {output: k for k, output in enumerate(table["output"].unique())}
    return rows.sort_values("output", key=lambda outputs: outputs.map(position), kind="stable")


def pooled(rows: pd.DataFrame) -> pd.DataFrame:
    """Equations 3 to 5 over the (record, feature) pairs of each group, from the rows of its members."""
    table = rows.groupby(KEY, sort=False)[["base_rate", "dos", "dof", "count", "n"]].mean().reset_index()
    return table.assign(proportion=share(table["count"].to_numpy(), (table["dof"] * table["n"]).to_numpy()).clip(max=1))


def quantified(table: pd.DataFrame, quantifiers: Sequence[Quantifier]) -> pd.DataFrame:
    """Each row once for every quantifier, with its degree of truth (equation 3)."""
    copies = [table.assign(quantifier=q.name, dot=q(table["proportion"]), selected=True) for q in quantifiers]
    return pd.concat(copies).sort_index(kind="stable").reset_index(drop=True)
