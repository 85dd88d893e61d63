import pytest

from tests.support import driftgate, driftgate_json, rows, write_project


def test_compare_shows_the_verdict_first_and_names_stay_text(tmp_path):
    name = "[red]a\x1b[2J"
    rows(1).rename(columns={"amount": name}).to_parquet(tmp_path / "a.parquet")
    rows(2, shift=2).rename(columns={"amount": name}).to_parquet(tmp_path / "b.parquet")
    shown = driftgate("compare", "a.parquet", "b.parquet", "--param", "tests=[summary]", cwd=tmp_path, exit=1)
    first, second, *_ = shown.stdout.splitlines()
    assert first == "FAIL  data_drift"
    assert r"[red]a\x1b[2J" in second
    assert "\x1b" not in shown.stdout
    assert not (tmp_path / ".driftgate").exists()


@pytest.mark.parametrize(
    ("model", "monitor", "text", "exit", "message"),
    [
        ({"schema": "bad.avsc"}, {}, '{"fields": [', 2, "bad.avsc"),
        ({}, {"thresholds": "bad.dmn"}, "<definitions", 2, "bad.dmn"),
        ({}, {"monitor": "data_drfit"}, "", 2, "Did you mean 'data_drift'"),
        ({}, {"parameters": {"test": []}}, "", 2, "Did you mean 'tests'"),
        ({"sample": "bad.csv"}, {}, "amount,region\n1,n\n2,s,extra\n3,n\n", 3, "bad.csv"),
    ],
)
def test_a_bad_file_gets_a_short_error_and_nothing_is_stored(tmp_path, model, monitor, text, exit, message):
    for name in ("bad.avsc", "bad.dmn", "bad.csv"):
        (tmp_path / name).write_text(text)
    write_project(tmp_path, {"drift": {"monitor": "data_drift"} | monitor}, model)
    done = driftgate("run", cwd=tmp_path, exit=exit)
    assert message in done.stdout + done.stderr
    assert len((done.stdout + done.stderr).splitlines()) <= 3
    assert not (tmp_path / ".driftgate").exists()


def test_a_monitor_spoils_no_json_as_it_exits_and_shows_its_traceback_if_it_cannot_load(tmp_path):
    write_project(tmp_path, {"mine": {"monitor": "mine.py"}})
    code = "import atexit\natexit.register(print, 'bye')\ndef metrics(sample):\n    return {'a': 1}\n"
    (tmp_path / "mine.py").write_text(code)
    files = ("baseline.parquet", "sample.parquet")
    assert driftgate_json("compare", *files, "--monitor", "mine.py", cwd=tmp_path)["result"] == {"a": 1}
    (tmp_path / "mine.py").write_text("LIMIT = 1 / 0\n")
    assert "LIMIT = 1 / 0" in driftgate("run", cwd=tmp_path, exit=2).stderr


def test_check_finds_every_fault_at_once_and_needs_no_secret(tmp_path):
    monitors = {
        "good": {"monitor": "data_drift", "schedule": {"every": "day", "timezone": "Asia/Tokyo"}},
        "misspelt": {"monitor": "data_drift", "thresholds": [{"when": {"amount_ks_pvalu": "< 0.05"}}]},
        "over": {"monitor": "data_drift", "schedule": {"cron": "0 0 0 1 1 * 2020"}},
        "lost": {"monitor": "data_drift", "baseline": "gone.csv"},
    }
    signal = {"type": "jira", "url": "https://example.test", "project": "MRM", "token": "${UNSET_TOKEN}"}
    write_project(tmp_path, monitors, signals={"risk": signal})
    checked = {each["name"]: each for each in driftgate_json("check", cwd=tmp_path, exit=2)["checked"]}
    assert checked["m/good"]["errors"] == checked["signal risk"]["errors"] == []
    assert [time[11:] for time in checked["m/good"]["next"]] == ["00:00:00+09:00"] * 3
    assert "Did you mean 'amount_ks_pvalue'" in checked["m/misspelt"]["errors"][0]
    assert "never fire" in checked["m/over"]["errors"][0]
    assert "gone.csv" in checked["m/lost"]["errors"][0]
    assert "UNSET_TOKEN is not set" in driftgate("check", "--connect", cwd=tmp_path, exit=2).stdout
    assert not (tmp_path / ".driftgate").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "m/drfit"], "Did you mean 'm/drift'"),
        (["show", "7"], "there is no run 7"),
        (["tick", "--at", "yesterday"], "is not a time"),
        (["runs", "--project", "other.yaml"], "there is no project file"),
        (["snapshots", "abc"], "no model or snapshot 'abc'"),
    ],
)
def test_a_wrong_command_line_exits_2(tmp_path, arguments, message):
    write_project(tmp_path)
    assert message in driftgate(*arguments, cwd=tmp_path, exit=2).stderr
