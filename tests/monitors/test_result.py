"""The parameters, and what is kept for reports."""

import json

import numpy as np
import pytest

import driftgate
from benchmarks import shapes
from tests.monitors.support import compare, field


@pytest.fixture(scope="module")
def mixed():
    baseline, sample = (shapes.table(2000, seed, 10, 5) for seed in (1, 2))
    return baseline, sample, shapes.schema(baseline)


def test_only_the_named_tests_are_run(mixed):
    result = driftgate.compare(*mixed, parameters={"tests": ["chi_squared", "levene"]}).result
    assert [(test["test_type"], len(test["values"])) for test in result["data_drift"]] == [
        ("levene", 10),
        ("chi_squared", 5),
    ]
    assert "normal_0_ks_pvalue" not in result


def test_an_unknown_test_is_refused_with_the_choices(mixed):
    with pytest.raises(driftgate.DriftgateError, match="kolmogorov_smirnov"):
        driftgate.compare(*mixed, parameters={"tests": ["ks"]})


def test_bonferroni_multiplies_by_the_number_of_columns(mixed):
    baseline, sample, schema = mixed
    for index in (0, 1):
        name = sample.column_names[index]
        sample = sample.set_column(index, name, [sample[name].to_numpy() * 1.3])
    for correction, factors in (("bonferroni", [15, 15]), ("holm", [14, 15])):
        rows = driftgate.compare(baseline, sample, schema, parameters={"correction": correction}).result[
            "columns"
        ]
        assert sorted(round(row["p_value"] / row["raw_p_value"]) for row in rows[:2]) == factors


def test_a_schema_with_no_drift_candidate_does_not_pass():
    run = compare(np.arange(50.0), np.arange(50.0), driftCandidate=False)
    assert run.verdict == "error"
    assert "driftCandidate" in run.findings[0].reason


def test_a_reversed_divergence_is_noted():
    run = compare(["a", "b", "c"] * 20, ["a", "b"] * 30)
    assert run.result["x_kl_divergence"] == pytest.approx(np.log(1.5))
    assert "Kullback-Leibler is of the sample from the baseline" in run.result["notes"][0]


def test_column_names_may_hold_anything():
    name = 'a {0} "b".%s é'
    frame = shapes.table(50, 0, 1, 0).rename_columns([name])
    run = driftgate.compare(frame, frame, [field(name, pii=True)])
    assert (run.verdict, run.result[f"{name}_ks_pvalue"]) == ("pass", 1)
    assert name in run.result["notes"][0]


def test_every_column_has_a_small_picture_that_accounts_for_all_its_rows(mixed):
    pictures = driftgate.compare(*mixed).result["distributions"]
    assert list(pictures) == mixed[0].column_names
    for picture in pictures.values():
        assert len(json.dumps(picture)) < 2000
        for side in (picture["baseline"], picture["sample"]):
            assert side["count"] + side["nulls"] == 2000
            rest = sum(side.get(key, 0) for key in ("below", "above", "other"))
            assert sum(side["shares"]) + rest == pytest.approx(1, abs=1e-4)


def test_a_histogram_has_shared_edges_that_an_outlier_does_not_stretch():
    baseline, sample = np.random.default_rng(0).normal(size=(2, 1000))
    picture = compare(baseline, np.append(sample, 9e9)).result["distributions"]["x"]
    assert picture["edges"][-1] < 3
    assert picture["baseline"]["counts"] == np.histogram(baseline, picture["edges"])[0].tolist()
    assert picture["baseline"]["box"]["q3"] == pytest.approx(np.quantile(baseline, 0.75))
    assert picture["sample"]["box"]["max"] == 9e9


def test_whole_numbers_get_a_bar_each():
    picture = compare([1, 2, 2, 4] * 10, [1, 2, 3, 3] * 10).result["distributions"]["x"]
    assert (picture["edges"], picture["sample"]["counts"]) == ([0.5, 1.5, 2.5, 3.5, 4.5], [10, 10, 20, 0])
