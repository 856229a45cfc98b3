"""What the plot of a sentence's records shades and names."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from plenary_utils import summarize
from plenary_utils.plots.evidence import evidence


def drawn(s):
    return evidence(s, s.account["row"].iloc[0], Figure().subplots())


def test_both_arms_of_a_u_are_shaded():
    X = pd.DataFrame({"x": np.linspace(0, 1, 1000)})
    ax = drawn(summarize(features=X, attributions={"y": 1.0 * ((X < 0.3) | (X > 0.82))}, spread=1))
    shade = ax.images[0].get_array()[0, :, 3]
    assert (shade[[10, 100, 190]] > 0).tolist() == [True, False, True]


def test_every_category_that_the_account_names_is_shaded():
    X = pd.DataFrame({"answer": ["a"] * 300 + ["b"] * 100 + ["c"] * 600})
    s = summarize(features=X, attributions={"y": 1.0 * (X != "c")}, spread=1)
    assert "“a” or “b”" in s.account["text"].iloc[0]
    assert sorted(round(band.get_x() + band.get_width() / 2) for band in drawn(s).patches) == [0, 1]


def test_a_groups_only_active_member_names_the_axis():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["pitch", "jitter"])
    s = summarize(features=X, attributions={"y": X * [1, 0]}, groups={"voice": list(X)})
    assert drawn(s).get_xlabel() == "pitch"
