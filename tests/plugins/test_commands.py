import json
import runpy
from pathlib import Path

import pytest
from typer.testing import CliRunner

from driftgate import DriftgateError
from driftgate.cli.main import app
from driftgate.testing import check_monitor
from tests.plugins.support import offering


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def driftgate(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_the_list_has_installed_and_project_monitors_and_warns_of_broken_ones(write, install):
    install("acme", {"acme.py": offering(gone="nowhere")})
    write("own/mine.py", '"""[red]Mine\\x1b[2J."""\nprint("noise")\ndef metrics(sample): return {}')
    write("driftgate.yaml", "version: 1\nmodels: {m: {sample: s.csv, monitors: {a: {monitor: own/mine.py}}}}")
    done = driftgate("monitors", "--json")
    assert {"data_drift", "own/mine.py"} <= {each["name"] for each in json.loads(done.stdout)}
    assert "the monitor gone is disabled" in done.stderr
    assert "[red]Mine\\x1b[2J." in driftgate("monitors", "mine").stdout


def test_one_monitor_shows_its_parameters_roles_and_keys(write):
    about = json.loads(driftgate("monitors", "data_drift", "--json").stdout)
    assert about["roles"] == ["predictor"]
    assert "tests" in about["parameters"]
    assert "<numerical>_ks_pvalue" in about["emits"]["keys"]
    write("s.avsc", '[{"name": "age", "type": "int", "dataClass": "numerical", "role": "predictor"}]')
    assert "age_ks_pvalue" in driftgate("monitors", "data_drift", "--schema", "s.avsc").stdout


def test_every_built_in_shows_its_keys():
    for each in json.loads(driftgate("monitors", "--json").stdout):
        if not any(parameter["required"] for parameter in (each["parameters"] or {}).values()):
            assert json.loads(driftgate("monitors", each["name"], "--json").stdout)["emits"], each["name"]


def test_a_new_monitor_passes_its_own_tests():
    driftgate("new-monitor", "checks/In-Range")
    tests = [
        test for name, test in runpy.run_path("checks/In-Range/test_in_range.py").items() if "test_" in name
    ]
    assert len(tests) == 2
    for test in tests:
        test()
    assert "<numerical>_outside_share" in driftgate("monitors", "checks/In-Range").stdout


@pytest.mark.parametrize(
    ("name", "message"), [("mine", "already exists"), ("data_drift", "is installed"), ('a"b', "cannot name")]
)
def test_a_new_monitor_overwrites_and_shadows_nothing(write, name, message):
    kept = write("mine/monitor.py", "kept")
    with pytest.raises(DriftgateError, match=message):
        driftgate("new-monitor", name)
    assert [file.name for file in Path().rglob("*")] == ["mine", "monitor.py"]
    assert kept.read_text() == "kept"


def test_the_packaged_example_holds_up(request):
    check_monitor(request.config.rootpath / "examples/large_loans/large_loans")
