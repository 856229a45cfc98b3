"""Equations 3 to 5 in plain NumPy: what `summarize` is tested and timed against."""

import numpy as np
import pandas as pd


def _three_terms(values: np.ndarray, knots: np.ndarray | list[float]) -> np.ndarray:
    return np.array([np.interp(values, knots, heights) for heights in np.eye(3)])


def plain_summaries(features: pd.DataFrame, attributions: dict[str, pd.DataFrame], spread: float = 0.1) -> pd.DataFrame:
    """The paper's measures for columns without tied quartiles. A feature's terms are computed once."""
    rows = []
    for name in features:
        x = features[name].to_numpy()
        levels = _three_terms(x, np.quantile(x, [0.25, 0.5, 0.75]))
        for output, values in attributions.items():
            contributions = _three_terms(values[name].to_numpy(), [-spread, 0, spread])
            for contribution, r in zip(["against", "around zero", "positive"], contributions, strict=True):
                focus = r.sum()
                for level, p in zip(["low", "medium", "high"], levels, strict=True):
                    both = np.minimum(r, p)
                    proportion = both.sum() / focus if focus else 0
                    support = np.count_nonzero(both > 0) / len(x)
                    rows.append((output, name, contribution, level, proportion, support, focus / len(x)))
    table = pd.DataFrame(rows, columns=["output", "subject", "contribution", "level", "proportion", "dos", "dof"])
    return table.assign(dot=np.interp(table["proportion"], [0.5, 0.6], [0, 1]))
