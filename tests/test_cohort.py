import numpy as np
import pandas as pd
import pytest
from scipy import stats

from plenary_utils.datasets.bdmon import STATES, SYMPTOMS, acoustic_features, symptom_scales, visits
from plenary_utils.datasets.cohort import simulate_cohort


@pytest.fixture(scope="module")
def cohort():
    return simulate_cohort(40_000, random_state=1)


@pytest.fixture(scope="module")
def no_offsets():
    return simulate_cohort(40_000, random_state=1, patient_spread=0, call_spread=0)


@pytest.mark.parametrize("n_frames", [200, 333, 5_000])
def test_every_visit_keeps_its_share_and_state(n_frames):
    cohort = simulate_cohort(n_frames, random_state=n_frames)
    assert list(cohort.features) == list(acoustic_features().index) and list(cohort.mid_labels) == list(SYMPTOMS)
    assert cohort.features.shape == (n_frames, 86) and np.isfinite(cohort.features).all(axis=None)
    counts = cohort.labels.groupby([cohort.patient, cohort.visit, cohort.labels]).size()
    table = visits().set_index(["patient", "visit", "state"])
    assert counts.index.equals(table.index)
    np.testing.assert_allclose(counts, table.frames / 22_770_000 * n_frames, atol=1)
    assert (cohort.labels == "mania").mean() < 0.02


def test_calls_lie_within_visits(cohort):
    calls = cohort.call.groupby([cohort.patient, cohort.visit]).nunique()
    assert calls.sum() == cohort.call.nunique()
    np.testing.assert_allclose(calls, visits().calls, atol=2)


@pytest.mark.parametrize("seed", range(12))
def test_symptoms_fit_their_scales_and_their_visit(seed):
    cohort = simulate_cohort(200, random_state=seed)
    by_visit = cohort.mid_labels.groupby([cohort.patient, cohort.visit])
    assert (by_visit.nunique() == 1).all(axis=None)
    points, table = by_visit.first().reset_index(drop=True), visits()
    assert ((points >= 0) & (points <= symptom_scales().maximum)).all(axis=None)
    assert points.sum(axis=1).tolist() == (table.hamd + table.ymrs).tolist()
    assert (points.loc[table.state.isin(["depression", "mixed"]), "decreased mood"] >= 2).all()
    assert (points.loc[table.state.isin(["mania", "mixed"]), "elevated mood"] >= 1).all()


def test_hard_in_the_ways_speech_is(cohort):
    X = cohort.features
    assert X.f0_sma.quantile([0.25, 0.5]).tolist() == [0, 0]
    assert ((X.f0_sma == 0) == (X.jitterlocal_sma == 0)).all()
    assert X.pcm_rmsenergy_sma.skew() > 2
    assert X.loudness_sma3.corr(X.pcm_LOGenergy_sma, method="spearman") > 0.5
    unplanted = X.pcm_fftMag_mfcc_5_
    assert stats.f_oneway(*(part for _, part in unplanted.groupby(cohort.patient))).pvalue < 1e-6
    one = cohort.patient == 1
    assert stats.f_oneway(*(part for _, part in unplanted[one].groupby(cohort.call[one]))).pvalue < 1e-6


def test_unplanted_features_say_nothing_about_the_state(no_offsets):
    X = no_offsets.features.drop(columns=no_offsets.planted.feature)
    p_values = stats.kruskal(*(part for _, part in X.groupby(no_offsets.labels))).pvalue
    assert X.shape[1] == 50 and p_values.min() > 0.01 / 50
    # Nor do they share noise with a planted feature, once voicing is held fixed.
    voiced = no_offsets.features[no_offsets.features.f0_sma > 0].rank().corr()
    assert voiced.loc[X.columns, no_offsets.planted.feature].abs().max(axis=None) < 0.04


def test_planted_features_follow_their_symptom(no_offsets):
    voiced = no_offsets.features.f0_sma > 0
    for feature, symptom, direction, _ in no_offsets.planted.itertuples(index=False):
        assert direction * no_offsets.features[feature][voiced].corr(no_offsets.mid_labels[symptom][voiced]) > 0.1


def test_state_effects_are_the_shifts_in_the_data(no_offsets):
    effects = no_offsets.state_effects()
    assert list(effects) == list(STATES) and (effects.drop(no_offsets.planted.feature) == 0).all(axis=None)
    for feature, spread in (("pcm_LOGenergy_sma", 2.5), ("hammarbergindex_sma3", 7)):
        score = no_offsets.features[feature] / spread
        seen = [score[no_offsets.labels == s].mean() - score[no_offsets.labels != s].mean() for s in STATES]
        np.testing.assert_allclose(effects.loc[feature], seen, atol=0.12)


def test_a_seed_fixes_the_frames_and_at_any_size_the_people():
    first, again, other, larger = (simulate_cohort(n, seed) for n, seed in ((300, 0), (300, 0), (300, 1), (900, 0)))
    pd.testing.assert_frame_equal(first.features, again.features)
    assert not first.features.equals(other.features)
    pd.testing.assert_frame_equal(*(c.mid_labels.groupby([c.patient, c.visit]).first() for c in (first, larger)))


def test_too_few_frames_are_refused():
    with pytest.raises(ValueError, match="n_frames == 50, must be >= 200"):
        simulate_cohort(50)
