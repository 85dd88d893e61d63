"""A segment or a window that shows only part of a model is still read as that model."""

import numpy as np
import pytest
from sklearn import metrics as sk

import driftgate
from benchmarks import models
from tests.monitors.labelled import error, result, run

SCORES = [f"score_{name}" for name in models.CLASSES]


def predicted(frame):
    return np.array(models.CLASSES)[frame[SCORES].to_numpy().argmax(axis=1)]


def classes_only(seed):
    frame = models.multiclass(seed)
    return frame.assign(score=predicted(frame)).drop(columns=SCORES)


def has_two(frame):
    return frame.label.isin(["ant", "bee"]) & frame.score.isin(["ant", "bee"])


@pytest.mark.parametrize("monitor", ["performance", "concept_drift", "challenger"])
def test_a_segment_of_two_classes_among_many_passes(monitor):
    sides = [s.assign(region=np.where(has_two(s), "two", "all")) for s in map(classes_only, (1, 2))]
    sides = [side.assign(candidate_score=side.score) for side in sides]
    done = run(monitor, *sides, segment_by="region")
    assert (done.verdict, len(done.result["segments"])) == ("pass", 2)


def test_a_segment_whose_amounts_are_all_zero_is_still_a_regression():
    sides = [models.regression(seed) for seed in (1, 2)]
    sides = [side.assign(label=side.label.where(side.region != "west", 0)) for side in sides]
    done = run("performance", *sides, segment_by="region")
    assert (done.verdict, {each["result"]["task"] for each in done.result["segments"]}) == (
        "pass",
        {"regression"},
    )


def test_the_other_side_shows_the_classes_that_a_window_lacks():
    full = classes_only(1).assign(candidate_score=lambda frame: frame.score)
    window = full[has_two(full)]
    assert result("performance", window, full)["task"] == "multiclass"
    assert run("challenger", full, window).verdict == "pass"
    assert "task=multiclass" in error(run("performance", window, window))


@pytest.mark.parametrize("kept", [2, 3])
def test_a_class_that_is_predicted_but_never_true_counts_as_wrong(kept):
    window = models.multiclass(1).loc[lambda frame: frame.label.isin(models.CLASSES[:kept])]
    found = result("performance", window, window)
    assert found["accuracy"] == pytest.approx(sk.accuracy_score(window.label, predicted(window)))
    assert found["log_loss"] == pytest.approx(
        sk.log_loss(window.label, window[SCORES], labels=models.CLASSES)
    )


def test_a_label_that_no_probability_covers_is_left_out_and_counted():
    sample = models.multiclass(2)
    sample.loc[:19, "label"] = "eel"
    assert result("performance", models.multiclass(1), sample)["unusable_share"] == 0.01


def test_bias_takes_the_likeliest_class_before_labels_arrive():
    sample = models.multiclass(1)
    found = result("bias", None, sample.assign(label=None), {"label": {"positiveClassLabel": "cat"}})
    rates = sample.assign(cat=predicted(sample) == "cat").groupby("group").cat.mean()
    assert found["group_f_impact_parity"] == pytest.approx(rates["f"] / rates["m"])


def test_three_models_scores_are_not_three_classes():
    sample = models.binary(1, intercept=1)
    sample = sample.assign(score_0=sample.score, score_1=sample.score, score_2=sample.score)
    assert result("performance", None, sample.drop(columns="score"))["task"] == "binary"


@pytest.mark.parametrize(("noise", "task"), [(0, "multiclass"), (0.25, "regression")])
def test_numbered_classes_need_no_schema(noise, task):
    numbers = {name: place for place, name in enumerate(models.CLASSES)}
    frame = classes_only(1)
    frame = frame.assign(label=frame.label.map(numbers), score=frame.score.map(numbers) + noise)
    assert driftgate.compare(frame, frame, monitor="performance").result["task"] == task
