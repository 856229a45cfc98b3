"""The sentence explorer in a real browser, held to `summarize`."""

from math import inf

import numpy as np
import pandas as pd
import pytest

from plenary_utils import fuzzy, summarize

SLIDERS = ["low", "medium", "high", "spread", "begins", "holds"]


@pytest.fixture(scope="module")
def page(explorer):
    with explorer("sentences", "07_trusting_a_sentence") as page:
        yield page


def sliders(page):
    return [float(page.input_value(f"#lens-{name}")) for name in SLIDERS]


def library(feature, phi, settings, method):
    low, medium, high, spread, begins, holds = settings
    name = feature["name"]
    return summarize(
        features=pd.DataFrame({name: feature["x"]}),
        attributions={"depression": pd.DataFrame({name: phi})},
        method=method,
        spread=spread,
        terms={name: fuzzy.three_terms(fuzzy.LEVELS, low, medium, medium, high)},
        quantifiers=fuzzy.Quantifier("most", fuzzy.FuzzySet(begins, holds, inf, inf)),
    ).table.assign(selected=lambda rows: rows["selected"] & (rows["quantifier"] == "most"))


@pytest.mark.parametrize("method", ["paper", "tested"])
def test_its_measures_are_the_librarys(page, method):
    rng, verdicts = np.random.default_rng(0), set()
    for feature in page.evaluate("PLENARY_SENTENCES.features") * 8:
        phi = np.where(rng.random(300) < rng.random(), feature["phi"], rng.permutation(feature["phi"])).tolist()
        knots, most = np.quantile(feature["x"], np.sort(rng.random(3))).tolist(), np.sort(rng.random(2)).tolist()
        spread = rng.uniform(0.05, 1) * np.abs(phi).max()
        arguments = [feature["x"], phi, {"knots": knots, "spread": spread, "most": most}, method]
        seen = pd.DataFrame(page.evaluate("(a) => sentenceMeasures.measure(...a)", arguments))
        expected = library(feature, phi, [*knots, spread, *most], method)
        numbers = ["count", "proportion", "base_rate", "dos", "dof"] + ["p_adjusted"] * (method == "tested")
        np.testing.assert_allclose(seen[numbers], expected[numbers], atol=1e-5)
        np.testing.assert_allclose(
            seen["dot"][expected["quantifier"] == "most"], expected.query("quantifier == 'most'")["dot"], atol=1e-9
        )
        assert seen["selected"].tolist() == expected["selected"].tolist()
        verdicts |= set(seen["selected"])
    assert verdicts == {True, False}


def test_keys_and_dragging_change_what_the_page_says(page):
    page.click("#lens-reset")
    feature, start = page.evaluate("PLENARY_SENTENCES.features[0]"), sliders(page)
    assert start[:3] == pytest.approx(np.quantile(feature["x"], [0.25, 0.5, 0.75]))
    page.focus("#lens-low")
    for _ in SLIDERS:
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Tab")
    keyed = sliders(page)
    assert (np.array(keyed) > start).all()
    for name, dx, dy in [("high", 25, 0), ("spread", 0, -15), ("holds", 60, 0)]:
        page.hover(f"[data-moves={name}]")
        box = page.locator(f"[data-moves={name}]").bounding_box()
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] / 2 + dx, box["y"] + box["height"] / 2 + dy)
        page.mouse.up()
    assert (np.array(sliders(page)) > keyed).tolist() == [False, False, True, True, False, True]

    row = library(feature, feature["phi"], sliders(page), "paper").query("contribution == 'positive'").iloc[0]
    assert page.inner_text("#lens-sentence") == row.text
    assert page.locator("#lens-paper dd").all_inner_texts() == [
        f"{row[n]:.2f}" for n in ["proportion", "dot", "dos", "dof"]
    ]


def test_shuffling_fools_only_the_papers_method(page):
    page.select_option("#lens-feature", index=1)
    assert "none" not in page.inner_text("#lens-tested .lens-kept")
    page.evaluate("() => { let state = 1; Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647; }")
    page.focus("#lens-shuffle")
    for _ in range(5):
        page.keyboard.press("Enter")
    assert "survived 5 by the paper's method and 0 by the tested" in page.inner_text("#lens-tally")
    page.select_option("#lens-feature", index=0)
