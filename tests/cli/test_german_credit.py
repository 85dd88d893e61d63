"""ModelOp's tutorial files, unchanged, through the real command."""

import json

import pytest

from tests.servers.jira import JiraCloud
from tests.servers.servicenow import ServiceNow
from tests.support import driftgate, driftgate_json, write_project


@pytest.fixture
def credit(shared_data):
    return shared_data / "german_credit"


def register(folder, credit, sample, signal="local", **top):
    model = {
        "schema": str(credit / "input_schema.avsc"),
        "baseline": str(credit / "df_baseline_scored.json"),
        "sample": str(credit / sample),
        "schedule": None,
    }
    schedule = {"name": "Nightly drift", "cron": "0 2 * * *", "signal": signal}
    monitors = {
        "stock": {
            "monitor": "data_drift",
            "thresholds": str(credit / "data_drift_DMN.dmn"),
            "schedule": schedule,
        },
        "default": {"monitor": "data_drift"},
        "score": {"monitor": "concept_drift"},
    }
    write_project(folder, monitors, model, **top)


def test_the_ordinary_sample_gives_the_published_values_and_passes(tmp_path, credit):
    register(tmp_path, credit, "df_sample_scored.json")
    assert "At 02:00 every day (UTC)" in driftgate("check", cwd=tmp_path).stdout
    runs = driftgate_json("run", cwd=tmp_path)
    assert [run["verdict"] for run in runs] == ["pass"] * 3
    expected = json.loads((credit / "expected.json").read_text())["data_drift"]
    assert len(expected) == 54
    assert {key: runs[0]["result"][key] for key in expected} == pytest.approx(expected, abs=5e-5)
    assert driftgate_json("show", runs[0]["id"], cwd=tmp_path) == runs[0]


def test_the_drifted_sample_fails_both_tables_and_run_raises_no_ticket(tmp_path, credit):
    register(tmp_path, credit, "df_drifted_sample_scored.json")
    stock, default, _ = driftgate_json("run", "m", cwd=tmp_path, exit=1)
    assert [list(finding["values"]) for finding in stock["findings"]] == [
        ["credit_amount_ks_pvalue"],
        ["installment_rate_js_distance"],
    ]
    assert (default["findings"][0]["column"], default["verdict"]) == ("credit_amount", "fail")
    assert driftgate_json("tickets", cwd=tmp_path) == []
    driftgate("run", "m/default", "--signal", cwd=tmp_path, exit=1)
    assert len(driftgate_json("tickets", cwd=tmp_path)) == 1


def test_two_failing_slots_open_one_ticket_in_each_system(tmp_path, credit):
    with JiraCloud() as jira, ServiceNow() as snow:
        signals = {"jira": jira.config(), "snow": snow.config()}
        register(tmp_path, credit, "df_drifted_sample_scored.json", list(signals), signals=signals)
        for day in ("2026-05-01", "2026-05-02"):
            assert [run["verdict"] for run in driftgate_json("tick", "--at", day, cwd=tmp_path)] == ["fail"]
        for server in (jira, snow):
            (ticket,) = server.tickets
            assert "m/stock" in ticket.title
            assert ticket.comments == []
            for text in ("KS p-value for credit_amount", "JS distance for installment_rate", "= 0.00117"):
                assert text in ticket.description


def test_the_csv_variant_runs_too(shared_data):
    folder = shared_data / "german_credit_csv"
    files = (folder / "df_baseline_scored.csv", folder / "df_sample_scored.csv")
    run = driftgate_json("compare", *files, "--schema", folder / "df_sample_scored_input_schema.avsc")
    assert (run["verdict"], len(run["result"]["columns"])) == ("pass", 19)
