"""What the PLENARY paper says about its private BDMON data (Tables 2 to 4), and a reader for those who hold it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from .._root import ROOT

STATES = ("euthymia", "depression", "mania", "mixed")
SYMPTOMS = (
    "anxiety", "decreased activity", "decreased mood", "disorganization", "elevated activity",
    "elevated mood", "irritability", "sleep disorder", "somatisation", "suicide",
)  # fmt: skip
_GROUPS = ("energy", "pitch", "spectral", "quality")
_STATE_COLUMN = "hamd_ymrs"


@dataclass(frozen=True, eq=False, repr=False)
class Frames:
    """Frames of speech, one a row: 86 acoustic `features`, ten symptoms as `mid_labels`, and the state as `labels`."""

    features: pd.DataFrame
    mid_labels: pd.DataFrame
    labels: pd.Series

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.features):,} frames, {self.features.shape[1]} features>"


def visits() -> pd.DataFrame:
    """Table 2: one row a visit, with its state, its two ratings, and how many frames and calls it labels.

    >>> int(visits()["calls"].sum())
    1290
    """
    return pd.read_csv(ROOT / "data" / "bdmon_visits.csv")


def symptom_scales() -> pd.DataFrame:
    """Table 3, indexed by symptom: what each `covers`, and its `maximum` in points.

    >>> int(symptom_scales().loc["anxiety", "maximum"])
    6
    """
    return pd.read_csv(ROOT / "data" / "bdmon_symptoms.csv", index_col="symptom")


def acoustic_features() -> pd.DataFrame:
    """The 86 features: `group` (Table 4), whether the authors' group tables use it, and a plain `label` of ours.

    >>> acoustic_features().loc["f0_sma", "label"]
    'pitch'
    """
    return pd.read_csv(ROOT / "data" / "acoustic_features.csv", index_col="feature")


def feature_groups() -> dict[str, list[str]]:
    """Table 4: the features in each group, ready for `summarize(groups=...)`.

    >>> {group: len(members) for group, members in feature_groups().items()}
    {'energy': 36, 'pitch': 12, 'spectral': 33, 'quality': 5}
    """
    groups = acoustic_features()["group"]
    return {name: groups.index[groups == name].tolist() for name in _GROUPS}


def feature_labels() -> dict[str, str]:
    """A short English name for each feature, ready for `summarize(names=...)`.

    >>> feature_labels()["jitterlocal_sma"]
    'jitter'
    """
    return dict(acoustic_features()["label"].items())


def load_bdmon(path: str | Path) -> Frames:
    """Read a comma-separated file in the authors' layout.

    It holds the 86 features by name, the ten symptoms side by side from `anxiety` to `suicide`, and the state in
    `hamd_ymrs` as 0 to 3. Other columns are ignored.
    """
    table = pd.read_csv(path)
    names = list(acoustic_features().index)
    symptoms = table.loc[:, "anxiety":"suicide"].set_axis(SYMPTOMS, axis=1)
    return Frames(table[names], symptoms, pd.Series(np.take(STATES, table[_STATE_COLUMN]), name="state"))
