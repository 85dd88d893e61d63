"""Weights, special values and private columns."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import driftgate
from benchmarks import recipe
from tests.monitors.support import ALL_TESTS, close_to, compare, failed_rules, field, row, summary


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def weighted(baseline, sample, weights, tests=ALL_TESTS):
    frames = [pd.DataFrame({"x": x, "w": w}) for x, w in zip((baseline, sample), weights, strict=True)]
    data_class = "numerical" if frames[0]["x"].dtype.kind in "fi" else "categorical"
    schema = [field("x", data_class), field("w", role="weight")]
    return driftgate.compare(*frames, schema, parameters={"tests": tests})


def test_equal_weights_change_no_p_value_however_large_they_are(rng):
    baseline, sample = rng.normal(size=10_001), rng.normal(0.05, 1, 3001)
    plain = row(compare(baseline, sample, tests=ALL_TESTS))
    assert row(weighted(baseline, sample, (1e6, 0.001))) == close_to(plain, rel=1e-3, abs=2e-4)


def test_distances_are_scipys_weighted_ones(rng):
    sides = rng.gamma(2, size=3000), rng.gamma(2.2, size=2000)
    weights = [rng.exponential(size=len(side)) * (1 + side) for side in sides]
    found = row(weighted(*sides, weights))
    assert found["js_distance"] == pytest.approx(recipe.density_distance(*sides, weights), abs=1e-6)
    assert found["ws_distance"] == pytest.approx(stats.wasserstein_distance(*sides, *weights))
    before, now = (np.average(side, weights=weight) for side, weight in zip(sides, weights, strict=True))
    assert found["mean_change"] == pytest.approx(now - before)


def test_p_values_rest_on_the_effective_sample_size(rng):
    sides = rng.normal(size=3000), rng.normal(0.1, 1, 2000)
    weights = [rng.integers(1, 9, len(side)) for side in sides]
    gap = stats.ks_2samp(*map(np.repeat, sides, weights)).statistic
    size = 1 / sum((w**2).sum() / w.sum() ** 2 for w in weights)
    assert row(weighted(*sides, weights))["ks_pvalue"] == pytest.approx(stats.kstwo.sf(gap, round(size)))


@pytest.mark.parametrize("kind", [float, str])
def test_weights_undo_a_baseline_that_was_sampled_unevenly(rng, kind):
    baseline, sample = (rng.random(4000) < 0.5) * 1.0, (rng.random(4000) < 0.1) * 1.0
    sides = baseline.astype(kind), sample.astype(kind)
    assert compare(*sides).verdict == "fail"
    assert weighted(*sides, (np.where(baseline, 1, 9), 1)).verdict == "pass"


def test_weighting_a_column_by_itself_makes_up_no_drift(rng):
    draws = [rng.lognormal(0, 1.2, (2, 400)) for _ in range(60)]
    p_values = [row(weighted(*sides, sides, tests=[]))["p_value"] for sides in draws]
    assert sum(p < 0.05 for p in p_values) <= 4


@pytest.mark.parametrize("weights", [0, [1e6] + [1] * 98])
def test_a_sample_whose_weight_rests_on_hardly_any_rows_is_inconclusive(rng, weights):
    assert weighted(*rng.normal(size=(2, 99)), (1, weights)).verdict == "inconclusive"


def test_special_values_are_buckets_and_never_magnitudes(rng):
    baseline, sample = rng.normal(size=(2, 1000))
    special = [{"values": [-99], "purpose": "no record"}]
    run = compare(np.append(baseline, [-99] * 20), np.append(sample, [-99] * 400), specialValues=special)
    assert failed_rules(run) == {"changed_a_lot", "spike"}
    assert (row(run)["spike_value"], row(run)["out_of_range_share"] < 0.01) == (-99, True)
    plain = compare(baseline, sample)
    assert (summary(run), run.result["x_js_distance"]) == (summary(plain), plain.result["x_js_distance"])
    assert run.result["distributions"]["x"]["sample"]["special"] == {"-99": pytest.approx(400 / 1400, 1e-5)}


def everything_in(run):
    return json.dumps([run.result, [finding.to_json() for finding in run.findings]])


@pytest.mark.parametrize("flag", ["pii", "phi"])
def test_no_number_of_a_private_column_is_kept(rng, flag):
    sides = rng.integers(77_701_000, 77_701_999, 500), [77_701_234] * 500
    assert "77701" in everything_in(compare(*sides, tests=ALL_TESTS))
    run = compare(*sides, tests=ALL_TESTS, **{flag: True})
    assert "spike" in failed_rules(run)
    assert "77701" not in everything_in(run)
    assert set(summary(run)["sample"].values()) == {500, None}
    assert row(run)["ws_distance"] is row(run)["max_change"] is None


def test_no_category_of_a_private_column_is_kept():
    run = compare(["secret a", "secret b"] * 50, ["secret b", "secret c"] * 50, tests=ALL_TESTS, pii=True)
    assert "new_category" in failed_rules(run)
    assert "secret" not in everything_in(run)


def test_a_category_of_under_ten_rows_is_never_named():
    names = [f"secret {index}" for index in range(40)]
    run = compare(names[:30] * 9, names[20:] * 9, tests=ALL_TESTS)
    assert "new_category" in failed_rules(run)
    assert "secret" not in everything_in(run)
    assert summary(compare(names * 10, names))["sample"]["top"] == "secret 0"
