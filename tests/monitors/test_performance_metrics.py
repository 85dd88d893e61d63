"""Each metric and its sampling error against scikit-learn, and ModelOp's published figures."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

from benchmarks import models
from driftgate_monitors.scoring.ranking import Ranking, Separation
from tests.monitors.labelled import german_credit, result

WEIGHTED = pytest.mark.parametrize("weigh", [lambda frame: frame, models.weighted], ids=["plain", "weighted"])


def binary_reference(frame):
    y, p, said, w = frame.label, frame.score, frame.score >= 0.5, {"sample_weight": frame.get("weight")}
    auc = sk.roc_auc_score(y, p, **w)
    return {
        "accuracy": sk.accuracy_score(y, said, **w),
        "precision": sk.precision_score(y, said, **w),
        "recall": sk.recall_score(y, said, **w),
        "f1_score": sk.f1_score(y, said, **w),
        "auc": auc,
        "gini": 2 * auc - 1,
        "log_loss": sk.log_loss(y, p, **w),
        "brier_score": sk.brier_score_loss(y, p, **w),
    }


def multiclass_reference(frame):
    y, p, w = frame.label, frame.filter(like="score").to_numpy(), {"sample_weight": frame.get("weight")}
    said = np.array(models.CLASSES)[p.argmax(axis=1)]
    precision, recall, f1, _ = sk.precision_recall_fscore_support(
        y, said, average="macro", zero_division=0, **w
    )
    return {
        "accuracy": sk.accuracy_score(y, said, **w),
        "precision": precision,
        "recall": recall,
        "f1_score": f1,
        "auc": sk.roc_auc_score(y, p, multi_class="ovr", **w),
        "log_loss": sk.log_loss(y, p, **w),
        "brier_score": sk.brier_score_loss(y, p, **w),
    }


def regression_reference(frame):
    pair, w = (frame.label, frame.score), {"sample_weight": frame.get("weight")}
    return {
        "mse": sk.mean_squared_error(*pair, **w),
        "rmse": sk.root_mean_squared_error(*pair, **w),
        "mae": sk.mean_absolute_error(*pair, **w),
        "mape": sk.mean_absolute_percentage_error(*pair, **w),
        "r2_score": sk.r2_score(*pair, **w),
    }


KINDS = pytest.mark.parametrize(
    ("model", "reference"),
    [
        (lambda *given: models.binary(*given).round({"score": 2}), binary_reference),
        (models.multiclass, multiclass_reference),
        (models.regression, regression_reference),
    ],
    ids=["binary", "multiclass", "regression"],
)


@WEIGHTED
@KINDS
def test_metrics_are_scikit_learns(model, reference, weigh):
    baseline, sample = weigh(model(1, 900)), weigh(model(2, 700))
    found, before = result("performance", baseline, sample), reference(baseline)
    for name, value in reference(sample).items():
        assert found[name] == pytest.approx(value, rel=1e-9), name
        assert found[f"baseline_{name}"] == pytest.approx(before[name], rel=1e-9), name
        assert found[f"{name}_change"] == pytest.approx(value - before[name], abs=1e-9), name


@KINDS
def test_standard_errors_follow_from_how_each_row_moves_scikit_learns_figure(model, reference):
    rows = models.weighted(model(3, 30))
    nudged = [rows.assign(weight=rows.weight * (1 + 1e-6 * (rows.index == row))) for row in rows.index]
    influences = (pd.DataFrame(map(reference, nudged)) - pd.Series(reference(rows))) / 1e-6
    # A hundred copies have a tenth of the error, and no small-sample factor to speak of.
    found = result("performance", None, pd.concat([rows] * 100))
    for name, error in np.sqrt((influences**2).sum()).items():
        assert found[f"{name}_standard_error"] == pytest.approx(error / 10, rel=0.005), name


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=2, max_size=40))
def test_auc_and_its_variance_are_delongs_under_any_ties(rows):
    scores, actual = np.array(rows, float).T
    separation = Separation.of(Ranking.of(scores), actual, np.ones(len(rows)))
    if actual.min() == actual.max():
        assert separation is None
        return
    wins = (np.sign(scores[actual == 1, None] - scores[actual == 0]) + 1) / 2
    delong = wins.mean(axis=1).var() / wins.shape[0] + wins.mean(axis=0).var() / wins.shape[1]
    auc = separation.auc()
    assert (auc.value, (auc.influence**2).sum()) == pytest.approx((wins.mean(), delong))


def test_lift_calibration_and_cost_follow_their_definitions():
    sample = models.binary(4, 1000)
    found = result("performance", None, sample, costs={"false_negative": 5})
    ordered = sample.sort_values("score")
    assert found["lift"] == pytest.approx(ordered.label.tail(100).mean() / sample.label.mean())
    deciles = ordered.groupby(np.arange(1000) // 100)[["score", "label"]].mean()
    assert found["calibration_error"] == pytest.approx((deciles.score - deciles.label).abs().mean())
    (_, false_positives), (false_negatives, _) = sk.confusion_matrix(sample.label, sample.score >= 0.5)
    assert found["cost"] == pytest.approx((false_positives + 5 * false_negatives) / 1000)

    drawn = {name: sides.get("sample") for name, sides in found["pictures"]["performance"].items()}
    assert drawn["calibration"]["actual"] == pytest.approx(deciles.label.tolist())
    assert drawn["lift"]["lift"][1] == pytest.approx(found["lift"], abs=1e-5)
    curve = drawn["roc"]["false_positive_rate"], drawn["roc"]["true_positive_rate"]
    assert sk.auc(*curve) == pytest.approx(found["auc"], abs=0.003)


def test_the_error_histogram_holds_every_row():
    sample = models.regression(2)
    drawn = result("performance", models.regression(1), sample)["pictures"]["performance"]["errors"]["sample"]
    counts, _ = np.histogram(sample.score - sample.label, drawn["edges"])
    assert drawn["shares"] == pytest.approx(counts / len(sample), abs=1e-6)
    assert sum(drawn["shares"]) + drawn["below"] + drawn["above"] == pytest.approx(1, abs=1e-4)


def test_a_result_does_not_grow_with_the_rows():
    assert len(json.dumps(result("performance", models.binary(1), models.binary(2, 50_000)))) < 15_000


def test_modelops_published_figures_match(shared_data):
    expected = json.loads((shared_data / "german_credit" / "expected.json").read_text())["performance"]
    found = german_credit(shared_data, "performance").result
    (listed,) = found["performance"]
    assert listed["test_id"] == "performance_classification_metrics"
    for values in (found, listed["values"]):
        assert values["confusion_matrix"] == [pytest.approx(row) for row in expected["confusion_matrix"]]
        for name in expected.keys() - {"confusion_matrix"}:
            assert round(values[name], 4) == expected[name]


def test_modelops_stock_table_is_decided(shared_data):
    done = german_credit(shared_data, "performance", "performance_classification_DMN.dmn")
    assert {(f.severity, *f.values) for f in done.findings} == {
        ("fail", name) for name in ("auc", "precision", "f1_score")
    }
