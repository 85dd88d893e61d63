import json
import logging
import os
import subprocess
import sys
import types
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from driftgate import DriftgateError, secrets
from driftgate.plugins.capture import MAX_OUTPUT, terminal
from driftgate.plugins.registry import Registry
from tests.plugins.support import run

STATEFUL = """
    import helpers, lib.inner
    calls = []
    def metrics():
        calls.append(1), helpers.calls.append(1), lib.inner.calls.append(1)
        return {"who": helpers.WHO + lib.inner.WHO, "calls": len(calls + helpers.calls + lib.inner.calls)}
"""


@pytest.fixture
def twins(write, load):
    for who in "ab":
        for name in ("helpers.py", "lib/inner.py"):
            write(f"{who}/{name}", f"WHO, calls = {who!r}, []")
    return [load(STATEFUL, f"{who}/monitor.py") for who in "ab"]


def test_monitors_with_the_same_file_names_share_nothing(twins):
    results = [run(monitor).result for monitor in twins * 2]
    assert results == [{"who": "aa", "calls": 3}, {"who": "bb", "calls": 3}] * 2
    assert not {"helpers", "lib", "lib.inner", "monitor"} & sys.modules.keys()


def test_monitors_started_from_threads_share_nothing(twins):
    with ThreadPoolExecutor(4) as pool:
        assert [outcome.result["who"] for outcome in pool.map(run, twins * 10)] == ["aa", "bb"] * 10


def test_the_callers_module_of_the_same_name_is_hidden_and_then_put_back(twins, monkeypatch):
    monkeypatch.setitem(sys.modules, "helpers", mine := types.ModuleType("helpers"))
    assert run(twins[0]).result["who"] == "aa"
    assert sys.modules["helpers"] is mine


def test_helpers_from_a_folder_that_a_monitor_puts_on_the_path_are_forgotten(write, load):
    text = "import sys\nsys.path.insert(0, '../common')\nimport far\ndef metrics(): return {'who': far.WHO}"
    for who in "ab":
        write(f"{who}/common/far.py", f"WHO = {who!r}")
        assert run(load(text, f"{who}/m/monitor.py")).result == {"who": who}


@pytest.mark.parametrize("name", ["statistics", "pandas", "two words"])
def test_a_monitor_may_be_named_like_a_library(load, name):
    text = "import statistics, pandas\ndef metrics(): return {'k': statistics.mean(pandas.Series([1., 3.]))}"
    assert run(load(text, f"{name}.py")).result == {"k": 2}


def test_a_crashing_monitor_leaves_the_process_as_it_was(load):
    def state():
        root = logging.root
        logs = root.handlers[:], root.level, logging.getLogger("mine").handlers[:]
        return (
            Path.cwd(),
            sys.path[:],
            sys.meta_path[:],
            dict(os.environ),
            warnings.filters[:],
            logs,
            sys.stdout,
        )

    before = state()
    monitor = load("""
        import logging, os, sys, warnings
        def metrics():
            os.chdir("/")
            os.environ["MINE"] = "1"
            sys.path = ["elsewhere"]
            warnings.simplefilter("error")
            logging.basicConfig(level=logging.DEBUG)
            logging.getLogger("mine").addHandler(logging.StreamHandler())
            sys.stdout.close()
            raise ValueError
    """)
    with pytest.raises(DriftgateError):
        run(monitor)
    assert state() == before


def test_a_monitor_runs_in_its_folder_and_leaves_nothing_there(write, load, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    write("m/limits.json", "7")
    write("m/helpers.py", "")
    monitor = load("import helpers\ndef metrics(): return {'k': open('limits.json').read()}", "m/monitor.py")
    assert run(monitor).result == {"k": "7"}
    assert {file.name for file in (tmp_path / "m").iterdir()} == {"limits.json", "helpers.py", "monitor.py"}


def test_many_runs_leak_no_file_thread_or_module(twins):
    def held():
        return psutil.Process().num_fds(), len(sys.modules), len(sys.path_importer_cache)

    run(twins[0])
    before = held()
    for _ in range(50):
        run(twins[0])
    assert held() == before


def test_output_of_every_kind_is_kept_and_none_escapes(write):
    monitor = write(
        "noisy.py",
        """
        import ctypes, logging, os, subprocess, sys, warnings
        print("import")
        def metrics():
            print("stderr", file=sys.stderr)
            print("dunder", file=sys.__stdout__)
            sys.stdout.buffer.write(b"bytes\\xff\\n")
            os.write(1, b"descriptor\\n")
            ctypes.CDLL(None).printf(b"printf\\n")
            subprocess.run(["echo", "child"])
            logging.basicConfig(level=logging.INFO)
            logging.info("logged")
            warnings.warn("warned")
            return {}
        """,
    )
    script = f"""if True:
        import json
        from driftgate.plugins.job import Job
        from driftgate.plugins.registry import Registry
        print("[", end="")
        print(json.dumps(Registry().monitor({str(monitor)!r}).run(Job(None), {{}}).output), "]")
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stderr == ""
    [output] = json.loads(done.stdout)
    for word in ("import", "stderr", "dunder", "bytes", "descriptor", "printf", "child", "logged", "warned"):
        assert word in output


def test_a_progress_bar_draws_on_the_terminal_meanwhile(capfd):
    from rich.console import Console
    from rich.progress import Progress

    with terminal() as stream:
        console = Console(file=stream, force_terminal=True)
        with Progress(console=console, redirect_stdout=False, redirect_stderr=False, transient=True) as bar:

            class Slow:
                def metrics(self):
                    print("mine")
                    bar.remove_task(bar.add_task("halfway"))
                    return {}

            outcome = run(Registry().monitor(Slow))
    assert outcome.output == "mine\n"
    assert "halfway" in capfd.readouterr().err


@pytest.mark.parametrize(("megabytes", "pause"), [(1, 0), (20, 0.5)])
def test_long_output_keeps_its_start_and_its_end(load, megabytes, pause):
    monitor = load(f"""
        import os, time
        def metrics():
            print("first")
            print(("x" * 99 + "\\n") * {megabytes * 10_000}, end="")
            deadline = time.monotonic() + {pause * 40}
            while os.fstat(1).st_size > 2 * 10**6 and time.monotonic() < deadline:
                time.sleep(0.05)
            print("last")
            return {{"on_disk": os.fstat(1).st_size}}
    """)
    outcome = run(monitor)
    start, gap, end = outcome.output.partition(" bytes left out]\n")
    assert (start[:6], end[-5:]) == ("first\n", "last\n")
    assert gap and len(outcome.output) < MAX_OUTPUT + 100
    assert outcome.result["on_disk"] < 2 * 10**6


def test_secrets_reach_neither_output_nor_traceback(load, monkeypatch):
    monkeypatch.setattr(secrets, "_hidden", {"hunter2-token": "***"})
    with pytest.raises(DriftgateError) as caught:
        run(load("def metrics():\n    print('hunter2-token')\n    raise ValueError('hunter2-token')"))
    assert caught.value.output == "***\n"
    assert "hunter2" not in str(caught.value) + caught.value.traceback
