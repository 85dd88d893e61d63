import pytest

from tests.decisions.tables import judged, rules

DROP = rules({"when": {"previous.auc - auc": ">= 0.05"}})
GROWTH = rules({"when": {"column": "-", "psi": "> previous.psi * 2"}})


def columns(**psi):
    return {"columns": [{"column": name, "psi": value} for name, value in psi.items()]}


def test_a_table_says_whether_it_reads_history():
    assert DROP.reads_history
    assert rules({"when": {"count(columns[psi > previous.limit])": "> 0"}}).reads_history
    assert not rules({"when": {"previous_auc": "> 0"}}).reads_history


def test_the_previous_value_is_compared_as_written():
    assert judged(DROP, {"auc": 0.8}, previous={"auc": 0.85}).verdict == "fail"
    assert judged(DROP, {"auc": 0.81}, previous={"auc": 0.85}).verdict == "pass"


@pytest.mark.parametrize("previous", [None, {}, {"auc": None}])
def test_a_first_run_warns_that_it_could_not_compare(previous):
    (finding,) = judged(DROP, {"auc": 0.8}, previous=previous).findings
    assert finding.severity == "warn"
    assert finding.reason == "Could not check rule 1: no earlier run gives previous.auc"


def test_a_first_run_does_not_excuse_a_missing_or_misspelt_metric():
    assert judged(DROP, {"auc": None}).verdict == "inconclusive"
    assert judged(rules({"when": {"auc": "< previous.acu"}}), {"auc": 1}).verdict == "inconclusive"


def test_a_rule_can_opt_out_of_the_first_run():
    guarded = rules({"when": {"previous.auc": "not(null)", "auc": "< previous.auc"}})
    assert judged(guarded, {"auc": 0.8}).verdict == "pass"


def test_each_column_has_its_own_previous_row():
    findings = judged(GROWTH, columns(a=0.3, b=0.3, new=1), previous=columns(b=0.1, a=0.2)).findings
    assert [(f.column, f.severity) for f in findings] == [("b", "fail"), ("new", "warn")]
    assert findings[0].values == {"psi": 0.3, "previous.psi": 0.1}


def test_a_first_run_warns_once_for_all_columns():
    assert [(f.column, f.severity) for f in judged(GROWTH, columns(a=1, b=1)).findings] == [(None, "warn")]


@pytest.mark.parametrize(
    ("verdicts", "failures", "warnings", "last"),
    [
        ([], 0, 0, "none"),
        (["fail", "fail", "warn", "pass", "fail"], 2, 3, "fail"),
        (["error", "fail", "inconclusive", "fail"], 2, 2, "error"),
        (["warn", "fail"], 0, 2, "warn"),
        (["pass", "fail"], 0, 0, "pass"),
    ],
)
def test_streaks_count_back_from_the_previous_run(verdicts, failures, warnings, last):
    when = {"failures_in_a_row": failures, "warnings_in_a_row": warnings, "previous_verdict": last}
    rule = {"when": {f"history.{name}": value for name, value in when.items()}}
    assert judged(rules(rule), {}, verdicts=verdicts).verdict == "fail"


def test_a_column_can_read_the_previous_result_as_a_whole():
    thresholds = rules({"when": {"column": "-", "rows": "< previous.rows"}})
    assert (
        judged(thresholds, {"rows": 1, **columns(a=0)}, previous={"rows": 2, **columns(a=0)}).verdict
        == "fail"
    )
