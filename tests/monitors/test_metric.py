import json
import re

import numpy as np
import pandas as pd
import pytest

import driftgate
from driftgate.testing import check_monitor
from tests.monitors.loans import SCHEMA, fired, loans, marked, run
from tests.monitors.support import field, row

BASELINE, SAMPLE = loans(1, 3000), loans(2, 3000)


def measure(sql, sample=SAMPLE, baseline=BASELINE, schema=SCHEMA, **parameters):
    return run("metric", baseline, sample, schema, metrics={"m": sql}, **parameters)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("quantile_cont(income, 0.95)", lambda frame: frame.income.quantile(0.95)),
        ("avg((REGION = 'west')::INT) -- a share", lambda frame: (frame.region == "west").mean()),
        ("count(*)", len),
        ("avg(age)", lambda frame: frame.age[frame.age != -99].mean()),
        ("weighted_avg(score, income)", lambda frame: np.average(frame.score, weights=frame.income)),
    ],
)
def test_figures_match_pandas_and_healthy_ones_pass(sql, expected):
    done, before, now = measure(sql), expected(BASELINE), expected(SAMPLE)
    found = [done.result[key] for key in ("m", "m_baseline", "m_change", "m_relative_change")]
    assert found == pytest.approx([now, before, now - before, now / before - 1])
    assert done.verdict == "pass"


def test_a_large_and_real_change_fails_unless_it_is_for_the_better():
    slower = SAMPLE.assign(income=SAMPLE.income * 1.5)
    sql = "quantile_cont(income, 0.95)"
    assert fired(measure(sql, slower)) == {("changed_a_lot", "m")}
    assert measure(sql, slower, lower_is_better=["m"]).verdict == "fail"
    assert measure(sql, slower, higher_is_better=["m"]).verdict == "pass"


def test_a_maximum_that_is_lower_only_for_want_of_rows_passes():
    done = measure("max(income)", SAMPLE[:60])
    assert done.result["m_relative_change"] < -0.2 and done.verdict == "pass"


def test_a_spread_is_judged_on_fifty_rows():
    assert measure("stddev(spend)", SAMPLE[:50].assign(spend=SAMPLE.spend * 9)).verdict == "fail"


def test_a_total_that_moves_with_the_number_of_rows_warns():
    assert fired(measure("sum(spend)", SAMPLE[:1000])) == {("total_changed", "m")}
    assert measure("avg(spend)", SAMPLE[:1000]).verdict == "pass"


def test_errors_where_there_were_none_fail():
    done = measure("avg((spend < 0)::INT)", SAMPLE.assign(spend=np.where(np.arange(3000) < 90, -1, 1)))
    assert done.verdict == "fail" and done.result["m_relative_change"] is None


def test_what_cannot_be_judged_is_inconclusive():
    first, second, third = (pd.DataFrame({"x": [minutes]}) for minutes in (60, 62, 120))
    assert measure("max(x)", second, first, [field()]).verdict == "pass"
    assert measure("max(x)", third, first, [field()]).verdict == "inconclusive"
    assert measure("avg(spend)", SAMPLE.assign(spend=None)).verdict == "inconclusive"
    assert measure("avg(spend)", baseline=None).verdict == "inconclusive"


def test_a_rule_of_your_own_needs_no_baseline():
    rule, parameters = {"when": {"top": "> 99"}}, {"metrics": {"top": "max(rating)"}}
    assert driftgate.compare(None, SAMPLE, SCHEMA, "metric", rule, parameters).verdict == "fail"


def test_a_private_columns_values_are_withheld_but_judged():
    private = marked("income", pii=True)
    done = measure("max(income)", SAMPLE.assign(income=777_777), schema=private)
    assert done.verdict == "fail" and "777777" not in json.dumps(done.result)
    assert row(measure("count(DISTINCT income)", schema=private), "m")["sample_value"] == 3000


def test_odd_column_names_work():
    frame = pd.DataFrame({'a "b" %': np.arange(100), "select": 1})
    assert measure('sum("a ""b"" %" * "select")', frame, frame, None).result["m"] == 4950


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ({"m": "avg(incom)"}, "Did you mean 'income'"),
        ({"m": "income"}, "aggregate|GROUP BY"),
        ({"m": "min(income), max(income)"}, "one aggregate"),
        ({"m": "max(region)"}, "must give a number"),
        ({"m": "count(*)", "m_change": "count(*)"}, "'m_change' is taken"),
        ({"m": "1; SELECT 2"}, "not one SELECT"),
    ],
)
def test_a_wrong_aggregate_is_an_error_that_says_why(metrics, message):
    done = driftgate.compare(BASELINE, SAMPLE, SCHEMA, "metric", parameters={"metrics": metrics})
    assert done.verdict == "error" and re.search(message, done.findings[0].reason)


def test_it_holds_up_on_awkward_data():
    check_monitor("metric", loans(1, 100), loans(2, 100), SCHEMA, {"metrics": {"m": "avg(spend)"}})


@pytest.mark.parametrize(
    "sql",
    ["avg(who::INT)", "max(epoch(strptime(who, '%Y')))", "max(pay::TINYINT)", "max(pay * pay * pay * pay)"],
)
def test_an_error_quotes_no_cell(sql):
    frame = pd.DataFrame({"who": ["O'Hara"] * 40, "pay": 777_123})
    schema = [field("who", "categorical", pii=True), field("pay", type="long")]
    done = driftgate.compare(frame, frame, schema, "metric", parameters={"metrics": {"m": sql}})
    assert done.verdict == "error" and not re.search("Hara|777", repr(done.findings) + done.output)


def test_an_error_in_the_querys_own_text_is_quoted():
    parameters = {"metrics": {"m": "avg((income > 'lots')::INT)"}}
    assert "'lots'" in driftgate.compare(None, SAMPLE, SCHEMA, "metric", None, parameters).findings[0].reason
