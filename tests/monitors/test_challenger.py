import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from benchmarks import models
from tests import support
from tests.monitors.labelled import error, flagged, noted, result, run


def contest(production_noise, candidate_noise, rows=3000):
    frame = models.binary(1, rows)
    return frame.assign(
        score=models.with_noise(frame.score, 1, production_noise),
        candidate_score=models.with_noise(frame.score, 2, candidate_noise),
    )


@pytest.mark.parametrize(("noise", "verdict"), [(1.0, "fail"), (0.3, "pass"), (0.0, "pass")])
def test_only_a_worse_candidate_is_stopped(noise, verdict):
    assert run("challenger", None, contest(0.3, noise)).verdict == verdict


def test_too_few_rows_to_tell_do_not_let_a_candidate_through():
    done = run("challenger", None, contest(0.7, 0.9, rows=60))
    assert done.verdict == "inconclusive" and noted(done.result, "More labelled rows")


def test_the_test_is_scipys_paired_one():
    frame = models.regression(1, 200)
    frame["candidate_score"] = frame.score + np.random.default_rng(0).normal(0, 0.4, 200)
    row = next(row for row in result("challenger", None, frame)["columns"] if row["metric"] == "mae")
    errors = [abs(frame[name] - frame.label) for name in ("candidate_score", "score")]
    paired = stats.ttest_rel(*errors, alternative="greater")
    assert row["raw_drop_p_value"] == pytest.approx(paired.pvalue)
    upper = stats.ttest_rel(*errors, alternative="less").confidence_interval().high
    assert row["drop_upper_bound"] == pytest.approx(upper / errors[1].mean())


def test_both_are_measured_on_the_same_weighted_rows():
    frame = models.weighted(contest(0.3, 0.3))
    frame.loc[:299, "candidate_score"] = np.nan
    done, kept = run("challenger", None, frame), frame[300:]
    for side, column in (("production", "score"), ("candidate", "candidate_score")):
        expected = sk.roc_auc_score(kept.label, kept[column], sample_weight=kept.weight)
        assert done.result[f"{side}_auc"] == pytest.approx(expected)
    assert [finding.values for finding in done.findings] == [{"candidate_unscored_share": 0.1}]


def test_a_candidate_that_ranks_backwards_fails():
    frame = contest(0.3, 0.3)
    assert "auc" in flagged(run("challenger", None, frame.assign(candidate_score=1 - frame.candidate_score)))


def test_a_candidate_on_another_scale_needs_its_own_threshold():
    frame = contest(0.3, 0.3)
    frame["candidate_score"] *= 100
    assert run("challenger", None, frame).verdict == "inconclusive"
    assert run("challenger", None, frame, candidate_threshold=50).verdict == "pass"


def test_the_candidate_is_never_guessed_from_the_order_of_columns():
    frame = contest(0.3, 1.0).rename(columns={"candidate_score": "score_v2"})
    assert "'candidate'" in error(run("challenger", frame, frame))
    assert run("challenger", None, frame, candidate="score_v2").verdict == "fail"
    assert run("challenger", None, frame, candidate="score").verdict == "pass"
    assert "score_v2" in error(run("challenger", None, frame, candidate="score_v3"))


def two_files(noise):
    frame = contest(0.3, noise).assign(id=range(3000))
    candidate = frame.assign(score=frame.candidate_score).sample(frac=1, random_state=0)
    return frame.drop(columns="candidate_score"), candidate.drop(columns="candidate_score")


@pytest.mark.parametrize(("noise", "exit"), [(1.0, 1), (0.3, 0)])
def test_two_files_are_paired_by_identifier_and_the_exit_code_gates(tmp_path, noise, exit):
    production, candidate = two_files(noise)
    production.to_csv(tmp_path / "production.csv", index=False)
    candidate[["id", "score"]].to_csv(tmp_path / "candidate.csv", index=False)
    (tmp_path / "s.avsc").write_text(json.dumps(models.schema(production)))
    arguments = [
        "compare",
        "production.csv",
        "candidate.csv",
        "--schema",
        "s.avsc",
        "--monitor",
        "challenger",
    ]
    found = support.driftgate_json(*arguments, cwd=tmp_path, exit=exit)["result"]
    assert found["auc_difference"] == pytest.approx(
        result("challenger", None, contest(0.3, noise))["auc_difference"]
    )


def test_files_of_different_rows_are_not_paired():
    production, candidate = two_files(0.3)
    assert "one label in the baseline" in error(
        run("challenger", production, candidate.assign(id=range(3000)))
    )
    assert "repeat an identifier" in error(run("challenger", production, candidate.assign(id=1)))
    assert run("challenger", production, candidate.assign(id=candidate.id + 5000)).verdict == "fail"
