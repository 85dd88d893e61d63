"""Each story is caught by the monitor that is meant for it, and its healthy twin passes them all."""

import pytest

from tests.monitors.loans import changed, fired, loans, run

MONITORS = ["data_drift", "stability", "data_quality", "volumetrics", "multivariate_drift"]


@pytest.fixture(params=[10, 20, 30])
def seed(request):
    return request.param


def test_the_healthy_twin_passes(seed):
    assert run(MONITORS, loans(seed), loans(seed + 1)).findings == []


def test_60_percent_nulls_in_one_column(seed):
    sample = changed(loans(seed + 1), "income", 0.6, None)
    assert fired(run("data_quality", loans(seed), sample)) == {("nulls", "income")}
    assert fired(run("stability", loans(seed), sample)) == {("unstable", "income")}


def test_a_rating_rescaled_from_0_100_to_0_5(seed):
    sample = loans(seed + 1).assign(rating=lambda frame: frame.rating / 20)
    assert fired(run("data_quality", loans(seed), sample)) == {("lost_range", "rating")}
    assert fired(run("stability", loans(seed), sample)) == {("unstable", "rating")}


def test_a_correlation_flipped_with_marginals_unchanged(seed):
    sample = loans(seed + 1, correlation=-0.7)
    assert run(MONITORS[:-1], loans(seed), sample).findings == []
    done = run("multivariate_drift", loans(seed), sample)
    assert done.verdict == "fail"
    assert set(done.result["adversarial_features"].split(", ")) == {"income", "spend"}
