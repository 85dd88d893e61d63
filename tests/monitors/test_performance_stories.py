"""Things that go wrong with a model, each beside its healthy twin."""

import numpy as np
import pytest

from benchmarks import models
from tests import support
from tests.monitors.labelled import error, flagged, noted, result, run


def test_a_model_that_decays_fails_and_its_twin_passes():
    assert "auc" in flagged(run("performance", models.binary(1), models.binary(2, a=0.5)))
    assert run("performance", models.binary(1), models.binary(2)).verdict == "pass"
    assert flagged(run("performance", models.regression(1), models.regression(2, noise=1.4))) == {
        "mae",
        "rmse",
    }
    assert run("performance", models.regression(1), models.regression(2)).verdict == "pass"


def test_a_drop_must_be_both_large_and_real():
    slight = run("performance", models.binary(1, 100_000), models.binary(2, 100_000, a=1.4))
    assert slight.verdict == "pass" and slight.result["columns"][3]["drop_p_value"] < 0.01
    unlucky = run("performance", models.binary(1), models.binary(9, 40))
    assert unlucky.verdict == "pass" and max(row["drop"] for row in unlucky.result["columns"]) > 0.1


def test_decay_in_one_segment_is_found_there_alone():
    baseline, healthy = models.binary(1, 6000), models.binary(2, 6000)
    sample = healthy.where(healthy.region != "west", models.binary(2, 6000, a=0.2))
    assert run("performance", baseline, sample).verdict != "fail"
    done = run("performance", baseline, sample, segment_by="region")
    assert {"west" in finding.segment for finding in done.findings if finding.severity == "fail"} == {True}
    assert run("performance", baseline, healthy, segment_by="region").verdict == "pass"


def test_one_class_of_many_that_is_lost_is_named():
    baseline, sample = models.multiclass(1), models.multiclass(2)
    assert run("performance", baseline, sample).verdict == "pass"
    assert "recall of bee" in flagged(
        run("performance", baseline, sample.assign(score_bee=sample.score_bee / 5))
    )


def test_late_labels_are_joined_for_performance_and_not_awaited_for_its_estimate(tmp_path):
    baseline, sample = (
        models.binary(seed, a=a).assign(id=np.arange(2000) + seed * 2000) for seed, a in [(1, 1.5), (2, 0)]
    )
    baseline.to_parquet(tmp_path / "baseline.parquet")
    sample.drop(columns="label").to_parquet(tmp_path / "sample.parquet")
    sample[["id", "label"]].head(1500).to_parquet(tmp_path / "labels.parquet")
    monitors = {name: {"monitor": name} for name in ("performance", "estimated_performance")}
    project = support.write_project(tmp_path, monitors, {"labels": "labels.parquet"})
    runs = {attempt.run.monitor: attempt.run for attempt in support.run(project)}
    assert (runs["performance"].verdict, runs["performance"].result["labelled_share"]) == ("fail", 0.75)
    assert runs["estimated_performance"].verdict == "pass"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shift", [-1, 0.7])
def test_under_covariate_shift_the_estimate_is_near_the_truth(seed, shift):
    # Squared, the scores are far from calibrated.
    sides = [models.binary(seed, 10_000), models.binary(seed + 10, 10_000, shift=shift)]
    baseline, sample = (side.assign(score=side.score**2) for side in sides)
    truth = result("performance", None, sample)
    found = result("estimated_performance", baseline, sample.drop(columns="label"))
    assert found["calibrated"] and abs(truth["accuracy"] - found["baseline_estimated_accuracy"]) > 0.03
    for name, within in (("accuracy", 0.02), ("auc", 0.02), ("f1_score", 0.05)):
        assert found[f"estimated_{name}"] == pytest.approx(truth[name], abs=within)


def test_the_estimate_holds_for_many_classes_and_with_weights():
    baseline, sample = (
        models.weighted(models.multiclass(seed, 10_000, shift)) for seed, shift in [(1, 0), (2, 1)]
    )
    truth, found = result("performance", None, sample), result("estimated_performance", baseline, sample)
    for name in ("accuracy", "auc", "f1_score"):
        assert found[f"estimated_{name}"] == pytest.approx(truth[name], abs=0.02)


@pytest.mark.parametrize("scale", [lambda score: score, lambda score: 800 - 500 * score])
def test_rows_that_crowd_the_boundary_fail_the_estimate_and_their_twin_passes(scale):
    baseline, healthy = models.binary(1, 4000), models.binary(2, 4000)
    sides = [
        s.assign(score=scale(s.score))
        for s in (baseline, healthy, healthy[healthy.score.between(0.25, 0.75)])
    ]
    assert run("estimated_performance", sides[0], sides[1]).verdict == "pass"
    assert "estimated_auc" in flagged(run("estimated_performance", sides[0], sides[2]))


def test_without_labels_scores_are_taken_at_face_value_if_they_are_probabilities():
    baseline, sample = (models.binary(seed).drop(columns="label") for seed in (1, 2))
    found = result("estimated_performance", baseline, sample)
    assert found["estimated_accuracy"] == pytest.approx(np.maximum(sample.score, 1 - sample.score).mean())
    assert not found["calibrated"] and noted(found, "face value")
    points = sample.assign(score=sample.score * 100)
    assert run("estimated_performance", baseline, points).verdict == "inconclusive"
    assert run("estimated_performance", points, points).verdict == "inconclusive"


def test_a_regression_cannot_be_estimated():
    assert "classifier" in error(run("estimated_performance", models.regression(1), models.regression(2)))
