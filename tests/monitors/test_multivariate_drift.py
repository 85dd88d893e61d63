import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.monitors.loans import SCHEMA, changed, fired, loans, marked, run
from tests.monitors.support import field, row


def noise(seed, rows, columns):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def on_numbers(baseline, sample, **parameters):
    return run("multivariate_drift", baseline, sample, [field(name) for name in baseline], **parameters)


def test_the_auc_is_near_the_best_possible_for_a_known_shift():
    sample = noise(2, 3000, 4)
    done = on_numbers(noise(1, 3000, 4), sample.assign(x2=sample.x2 + 1))
    assert done.result["adversarial_auc"] == pytest.approx(stats.norm.cdf(1 / np.sqrt(2)), abs=0.025)
    assert done.findings[0].values["adversarial_features"] == "x2"
    assert row(done, "x2")["adversarial_importance"] > 0.2 > 10 * row(done, "x0")["adversarial_importance"]


def test_a_flipped_pair_is_found_among_forty_columns():
    baseline, sample = noise(1, 800, 40), noise(2, 200, 40)
    baseline["x7"], sample["x7"] = 0.8 * baseline.x30 + 0.6 * baseline.x7, -0.8 * sample.x30 + 0.6 * sample.x7
    done = on_numbers(baseline, sample)
    assert done.verdict == "fail" and set(done.result["adversarial_features"].split(", ")) == {"x7", "x30"}
    change = done.result["correlation_changes"][0]
    assert change["columns"] == ["x7", "x30"]
    expected = [side.x7.corr(side.x30) for side in (baseline, sample)]
    assert [change["baseline"], change["sample"]] == pytest.approx(expected, abs=0.03)


def test_a_few_impossible_combinations_are_outliers():
    sample = pd.concat([loans(2, 1760, 0.95), loans(3, 240, -0.95)])
    done = run("multivariate_drift", loans(1, 2000, 0.95), sample)
    assert ("outliers", None) in fired(done)
    assert done.result["baseline_multivariate_outlier_share"] == pytest.approx(0.01, abs=0.002)


def test_a_subsample_is_stated_and_follows_the_seed_but_not_the_order_of_rows():
    baseline, sample = loans(1), loans(2)
    done = run("multivariate_drift", baseline, sample, max_rows=200)
    assert "200 of the sample's 1,000, drawn with the seed 0" in done.result["notes"][-1]
    assert run("multivariate_drift", baseline[::-1], sample[::-1], max_rows=200).result == done.result
    other = run("multivariate_drift", baseline, sample, max_rows=200, seed=1)
    assert other.result["adversarial_auc"] != done.result["adversarial_auc"]


def test_the_same_rows_and_float32_storage_pass():
    frame = noise(1, 500, 3).round(0) / 10
    assert on_numbers(frame, frame).verdict == "pass"
    assert on_numbers(frame, frame.astype(np.float32)).verdict == "pass"


def test_long_integers_stay_distinct():
    baseline, sample = (pd.DataFrame({"x": 7 * 10**17 + start + np.arange(300) % 20}) for start in (0, 10))
    assert run("multivariate_drift", baseline, sample, [field(type="long")]).verdict == "fail"


def test_weights_that_undo_a_shift_pass():
    schema = [field("x", "categorical"), field("w", role="weight")]
    baseline = pd.DataFrame({"x": np.repeat(["a", "b"], [800, 200]), "w": 1})
    sample = pd.DataFrame({"x": np.repeat(["a", "b"], [400, 600]), "w": np.repeat([6, 1], [400, 600])})
    assert run("multivariate_drift", baseline, sample, schema).verdict == "pass"
    assert run("multivariate_drift", baseline, sample, schema[:1]).verdict == "fail"


def test_special_values_are_seen_but_are_no_magnitudes():
    baseline, sample = loans(1), changed(loans(2), "age", 0.5, -99)
    done = run("multivariate_drift", baseline, sample)
    assert fired(done) == {("told_apart", None)} and done.result["adversarial_features"] == "age"


def test_a_missing_column_fails_and_no_values_are_inconclusive():
    assert fired(run("multivariate_drift", loans(1), loans(2).drop(columns="age"))) == {
        ("missing_column", "age")
    }
    empty = loans(1).assign(income=None)
    assert run("multivariate_drift", empty, empty, SCHEMA[:2]).verdict == "inconclusive"
    assert run("multivariate_drift", empty, empty, marked("id")).verdict == "pass"
