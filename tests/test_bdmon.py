import pandas as pd
import pytest

from plenary_utils.datasets import bdmon
from plenary_utils.datasets.cohort import simulate_cohort


@pytest.fixture(scope="module")
def cohort():
    return simulate_cohort(600)


@pytest.fixture
def table(cohort):
    symptoms = cohort.mid_labels.rename(columns=lambda name: name.replace(" ", "_"))
    return pd.concat([cohort.patient, cohort.features, symptoms, cohort.labels.rename("hamd_ymrs")], axis=1)


def test_tables_agree_with_the_papers_totals():
    assert bdmon.visits()[["frames", "calls"]].sum().tolist() == [22_770_000, 1290]
    assert tuple(bdmon.symptom_scales().index) == bdmon.SYMPTOMS
    assert [len(members) for members in bdmon.feature_groups().values()] == [36, 12, 33, 5]
    assert len(set(bdmon.feature_labels().values())) == 86


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda t: t, {}),
        (lambda t: t, {"encoding": "utf-8-sig", "lineterminator": "\r\n", "index": False}),
        (lambda t: t.rename(columns=str.upper).replace("mania", " Mania "), {}),
        (lambda t: t.reindex([0, -1, *t.index[1:], -2]), {"index": False}),
        (lambda t: t[t.columns[::-1]], {}),
        (lambda t: t[[*t.columns[:88], "decreased_mood", "decreased_activity", *t.columns[90:]]], {}),
        (lambda t: t.rename(columns={"sleep_disorder": "sleep"}), {}),
    ],
)
def test_a_file_comes_back_as_written(tmp_path, cohort, table, change, options):
    change(table).to_csv(tmp_path / "frames.csv", **options)
    frames = bdmon.load_bdmon(tmp_path / "frames.csv")
    pd.testing.assert_frame_equal(frames.features, cohort.features)
    pd.testing.assert_frame_equal(frames.mid_labels, cohort.mid_labels.astype(float))
    pd.testing.assert_series_equal(frames.labels, cohort.labels)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.drop(columns="f0_sma"), {}, "no column 'f0_sma'"),
        (lambda t: t[[*t, "f0_sma"]], {}, "more than one column 'f0_sma'"),
        (lambda t: t.drop(columns="irritability"), {}, "9 columns from 'anxiety'"),
        (lambda t: t.assign(hamd_ymrs=2), {}, "'2' in column 'hamd_ymrs' of frame 1. Make it one of euthymia"),
        (lambda t: t.assign(f0_sma=t.f0_sma.drop(4)), {}, "a blank in column 'f0_sma' of frame 5"),
        (lambda t: t.assign(anxiety="1,5"), {}, "'1,5' in column 'anxiety'"),
        (lambda t: t[:0], {}, "no frames"),
        (lambda t: t, {"sep": ";", "decimal": ","}, "separated by commas"),
        (lambda t: t, {"encoding": "utf-16"}, "UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, table, change, options, message):
    change(table).to_csv(tmp_path / "frames.csv", **options)
    with pytest.raises(ValueError, match=message):
        bdmon.load_bdmon(tmp_path / "frames.csv")
