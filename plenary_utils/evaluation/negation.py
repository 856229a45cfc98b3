"""Non-contradiction and double negation (section 4.4.2)."""

import pandas as pd

from ..fuzzy import A_FEW, MOST, Quantifier

_CONTEXT = ["output", "subject", "contribution"]


def consistency(
    table: pd.DataFrame,
    *,
    quantifiers: tuple[Quantifier, Quantifier] = (MOST, A_FEW),
    levels: tuple[str, str] = ("low", "high"),
) -> pd.DataFrame:
    """Set each sentence "Q have P" of `summaries.table` beside its contradictory forms and its double negation.

    `quantifiers` is Q and the quantifier taken for "not Q"; `levels` is two terms, each taken as "not" the other.
    The defaults are the paper's. The result has a row for each sentence about either level, with the degrees of
    truth `dot` (Q have P), `c1` (not Q have P), `c2` (Q have not P) and `d` (not Q have not P), and three gaps that
    are 0 in a consistent set: `c1_gap` and `c2_gap`, from 1 - `dot`, and `d_gap`, from `dot`. Contributions that no
    record makes are left out, since there is nothing to be consistent about.

    >>> table = pd.DataFrame({"level": ["low", "high"], "proportion": [0.6, 0.4]}).assign(
    ...     output="euthymia", subject="energy", contribution="positive", dof=0.3)
    >>> consistency(table).loc[0, ["dot", "c1", "c2", "d", "d_gap"]].astype(float).round(2).tolist()
    [1.0, 0.0, 0.0, 0.5, 0.5]
    """
    # A table repeats each proportion once for every quantifier that it was scored with.
    shares = table.loc[table["dof"] > 0, [*_CONTEXT, "level", "proportion"]].drop_duplicates()
    shares = shares[shares["level"].isin(levels)].astype({"level": object})
    opposites = shares.assign(level=shares["level"].map(dict(zip(levels, levels[::-1], strict=True))))
    pairs = shares.merge(opposites.rename(columns={"proportion": "opposite"}), validate="one_to_one")
    if pairs.empty:
        found = list(table["level"].unique()[:10])
        raise ValueError(f"No subject has both levels {levels}. Set levels to two of the table's own, such as {found}.")
    q, not_q = quantifiers
    p, not_p = pairs["proportion"].to_numpy(), pairs["opposite"].to_numpy()
    dot, c1, c2, d = q(p), not_q(p), q(not_p), not_q(not_p)
    return pairs.assign(
        dot=dot, c1=c1, c2=c2, d=d, c1_gap=abs(dot + c1 - 1), c2_gap=abs(dot + c2 - 1), d_gap=abs(dot - d)
    )
