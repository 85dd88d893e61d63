"""Scores and labels as users bring them."""

import json

import numpy as np
import pytest
from sklearn import metrics as sk

from benchmarks import models
from driftgate.testing import check_monitor
from tests.monitors.labelled import error, flagged, noted, result, run

BASELINE, SAMPLE = models.binary(1), models.binary(2)
SAME = ("accuracy", "precision", "recall", "f1_score", "auc", "log_loss", "baseline_auc")
BAD = {"label": {"positiveClassLabel": "bad"}}


def figures(found):
    return pytest.approx([found[name] for name in SAME])


def relabelled(frame, no, yes):
    return frame.assign(label=frame.label.map({0: no, 1: yes}))


@pytest.fixture(scope="module")
def plain():
    return figures(result("performance", BASELINE, SAMPLE))


@pytest.mark.parametrize(
    ("before", "now", "fields"),
    [
        (("0", "1"), ("0", "1"), None),
        ((False, True), (False, True), None),
        ((0, 1), ("FALSE", "True"), None),
        ((0.0, 1.0), (0.0, 1.0), None),
        ((-1, 1), ("-1.0", "1.0"), None),
        (("good", "bad"), ("Good", " BAD "), BAD),
        (("good", "bad"), ("good", "bad"), {"score": {"positiveClassLabel": "bad"}}),
        ((1.0, 2.0), (1.0, 2.0), {"label": {"positiveClassLabel": 2}}),
    ],
)
def test_any_spelling_of_the_labels_gives_the_same_metrics(plain, before, now, fields):
    found = result("performance", relabelled(BASELINE, *before), relabelled(SAMPLE, *now), fields)
    assert [found[name] for name in SAME] == plain


def test_words_need_a_positive_class_that_is_one_of_them():
    sides = [relabelled(side, "no", "yes") for side in (BASELINE, SAMPLE)]
    assert "positiveClassLabel" in error(run("performance", *sides))
    assert "positiveClassLabel is 'bad'" in error(run("performance", *sides, BAD))


def test_a_class_spelt_unlike_the_labels_is_refused():
    sides = [side.assign(score=np.where(side.score > 0.5, "high", "low")) for side in (BASELINE, SAMPLE)]
    assert "predicts none of the classes" in error(run("performance", *sides))


@pytest.mark.parametrize(
    ("gap", "keys"), [(None, {}), ("n/a", {}), (-1, {"specialValues": [{"values": [-1]}]})]
)
def test_rows_without_a_label_are_left_out_and_counted(gap, keys):
    baseline, sample = (
        side.assign(label=side.label.astype(str).where(side.index % 4 > 0, gap and str(gap)))
        for side in (BASELINE, SAMPLE)
    )
    done, kept = run("performance", baseline, sample, {"label": keys}), SAMPLE[SAMPLE.index % 4 > 0]
    assert (done.verdict, done.result["labelled_share"]) == ("pass", 0.75)
    assert done.result["auc"] == pytest.approx(sk.roc_auc_score(kept.label, kept.score))


def test_labels_that_only_accepted_rows_get_are_a_warning():
    baseline, sample = (side.assign(label=side.label.where(side.score < 0.6)) for side in (BASELINE, SAMPLE))
    done = run("performance", baseline, sample)
    assert (done.verdict, flagged(done, "warn")) == ("warn", {"score", "a", "b"})


@pytest.mark.parametrize("labelled", [0, 12])
def test_too_few_labels_pass_no_table(labelled):
    sample = SAMPLE.assign(label=SAMPLE.label.where(SAMPLE.index < labelled))
    for thresholds in (None, {"when": {"accuracy": "< 0.1"}}):
        done = run("performance", BASELINE, sample, thresholds=thresholds)
        assert done.verdict == "inconclusive" and noted(done.result, f"only {labelled} of its 2,000 rows")


def test_nothing_to_compare_with_is_no_pass():
    assert run("performance", None, SAMPLE).verdict == "inconclusive"
    assert run("performance", None, SAMPLE, thresholds={"when": {"auc": "< 0.7"}}).verdict == "pass"
    for column in ("label", "score"):
        done = run("performance", BASELINE, SAMPLE.drop(columns=column))
        assert done.verdict in ("inconclusive", "fail") and noted(done.result, f"no column '{column}'")


@pytest.mark.parametrize("column", ["score", "label"])
def test_many_unusable_rows_fail(column):
    spoilt = SAMPLE[column].astype(str).where(SAMPLE.index % 3 > 0, "oops")
    done = run("performance", BASELINE, SAMPLE.assign(**{column: spoilt}))
    assert [finding.values for finding in done.findings] == [
        {"unusable_share": pytest.approx(1 / 3, abs=1e-3)}
    ]


def test_with_one_class_absent_the_defined_metrics_remain():
    sample = SAMPLE[SAMPLE.label == 0]
    done = run("performance", BASELINE, sample)
    assert done.result["accuracy"] == pytest.approx((sample.score < 0.5).mean())
    assert (done.result["precision"], done.result["recall"], done.result["auc"]) == (0, None, None)
    assert noted(done.result, "all of one class: auc") and done.verdict != "pass"


def test_a_rare_event_that_is_never_predicted_has_no_precision_and_passes():
    baseline, sample = (side.assign(score=side.score / 3) for side in (BASELINE, SAMPLE))
    done = run("performance", baseline, sample)
    assert (done.verdict, done.result["precision"], done.result["recall"]) == ("pass", None, 0)
    assert noted(done.result, "no row is predicted positive: precision")


def test_mape_leaves_out_and_counts_labels_of_zero():
    sample = models.regression(2)
    sample.loc[:4, "label"] = [0, 0, 0, -0.0, 0.3 - 0.1 - 0.2]
    found = result("performance", None, sample)
    assert found["mape_zero_count"] == 5
    assert found["mape"] == pytest.approx(
        sk.mean_absolute_percentage_error(sample.label[5:], sample.score[5:])
    )


def test_points_are_only_ranked_until_they_have_a_threshold():
    sides = [side.assign(score=300 + 500 * side.score) for side in (BASELINE, SAMPLE)]
    plain, done = result("performance", BASELINE, SAMPLE), run("performance", *sides)
    assert (done.verdict, done.result["accuracy"], done.result["log_loss"]) == ("pass", None, None)
    assert done.result["auc"] == pytest.approx(plain["auc"]) and noted(done.result, "Set 'threshold'")
    assert result("performance", *sides, threshold=550)["f1_score"] == pytest.approx(plain["f1_score"])


def test_points_that_fall_with_risk_still_fail_when_they_decay():
    sides = [side.assign(score=800 - 500 * side.score) for side in (BASELINE, models.binary(2, a=0.3))]
    assert flagged(run("performance", *sides)) == {"auc"}
    turned, plain = (
        result("performance", *sides, higher_is="negative", threshold=550),
        result("performance", None, BASELINE),
    )
    assert (turned["baseline_auc"], turned["baseline_recall"]) == pytest.approx(
        (plain["auc"], plain["recall"])
    )


def test_probabilities_that_turn_into_percentages_do_not_pass():
    done = run("performance", BASELINE, SAMPLE.assign(score=100 * SAMPLE.score))
    assert done.verdict == "fail" and noted(done.result, "no longer between 0 and 1")


def test_a_class_and_a_number_each_give_their_own_metrics():
    sample = SAMPLE.assign(score_class=SAMPLE.score > 0.3)
    found = result("performance", None, sample)
    assert found["recall"] == pytest.approx(sk.recall_score(sample.label, sample.score_class))
    assert found["auc"] == pytest.approx(sk.roc_auc_score(sample.label, sample.score))


def test_a_probability_for_each_of_two_classes_uses_the_positive_one(plain):
    sides = [s.assign(score_0=1 - s.score, score_1=s.score).drop(columns="score") for s in (BASELINE, SAMPLE)]
    assert [result("performance", *sides)[name] for name in SAME] == plain


def test_scaling_the_weights_changes_nothing():
    sample = models.weighted(SAMPLE)
    found, scaled = (
        result("performance", None, sample.assign(weight=sample.weight * by)) for by in (1, 1e200)
    )
    assert scaled["auc_standard_error"] == pytest.approx(found["auc_standard_error"])


def test_rare_and_private_classes_are_masked():
    sample = models.multiclass(2)[["label"]].assign(
        score=lambda frame: frame.label.sample(frac=1, random_state=0).values
    )
    sample.loc[:2, "label"] = "zebra"
    assert "zebra" not in json.dumps(result("performance", sample, sample))
    assert '"bee"' not in json.dumps(result("performance", sample, sample, {"label": {"phi": True}}))


@pytest.mark.parametrize(
    ("monitor", "model", "parameters"),
    [
        ("performance", models.regression, {}),
        ("performance", models.multiclass, {}),
        ("estimated_performance", models.multiclass, {}),
        ("concept_drift", models.regression, {"tests": []}),
        ("concept_drift", models.multiclass, {"tests": []}),
        ("challenger", models.regression, {"candidate": "a"}),
    ],
)
def test_other_kinds_of_model_hold_up_on_awkward_data(monitor, model, parameters):
    baseline, sample = (model(seed, 200) for seed in (1, 2))
    check_monitor(monitor, baseline, sample, models.schema(baseline), parameters)


def test_all_five_merge_into_one_result():
    sides = [side.assign(candidate_score=side.score) for side in (BASELINE, SAMPLE)]
    monitors = ["performance", "estimated_performance", "challenger", "bias", "concept_drift"]
    done = run(monitors, *sides)
    assert (done.verdict, list(done.result["pictures"])) == ("pass", monitors)
