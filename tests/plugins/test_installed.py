import shutil
import subprocess
import sys

import pytest

from driftgate import DriftgateError
from driftgate.plugins.registry import Registry
from tests.plugins.support import offering, run

ACME = {
    "acme/__init__.py": offering(counter="acme.counter"),
    "acme/state.py": "calls = []",
    "acme/counter.py": """
        from acme import state
        VERSION = "2"
        def metrics():
            state.calls.append(1)
            return {"calls": len(state.calls)}
    """,
}


def test_an_installed_monitor_is_listed_and_loaded_anew_for_each_run(install):
    install("acme", ACME)
    registry = Registry()
    monitor = registry.monitor("counter")
    plugin = sys.modules["acme"]
    assert "counter" in registry.names()
    assert [run(monitor).result for _ in range(2)] == [{"calls": 1}] * 2
    assert (monitor.builtin, monitor.sources, sys.modules["acme"]) == (False, {}, plugin)


def test_its_version_changes_with_its_distributions(install, site):
    install("acme", ACME, "1.0")
    assert Registry().monitor("counter").version == "2 (acme 1.0)"
    shutil.rmtree(site / "acme-1.0.dist-info")
    install("acme", ACME, "1.1")
    assert Registry().monitor("counter==2").version == Registry().monitor("counter == 1.1").version
    with pytest.raises(
        DriftgateError, match=r"version 1.0 of counter is asked for, but it is 2 \(acme 1.1\)"
    ):
        Registry().monitor("counter==1.0")


def test_an_editable_install_is_followed_edit_by_edit(install, site):
    install("acme", ACME, editable=True)
    registry = Registry()
    before = registry.monitor("counter")
    assert run(before).result == {"calls": 1}
    for calls in (
        "[0]",
        "[ ]",
        "[1]",
    ):  # Of one size, and within a second: bytecode could not tell them apart.
        (site / "acme/state.py").write_text(f"calls = {calls}")
        after = registry.monitor("counter")
        assert after.sources == {**before.sources, "acme/state.py": f"calls = {calls}"}
        assert run(after).result == {"calls": 1 if calls == "[ ]" else 2}


def test_a_hook_may_offer_classes(install):
    text = """
        from driftgate import hookimpl
        calls = []
        class Counter:
            def metrics(self):
                calls.append(1)
                return {"calls": len(calls)}
        @hookimpl
        def driftgate_monitors():
            class Local:
                def metrics(self): return {"local": True}
            return {"counter": Counter, "made": Local}
        @hookimpl
        def driftgate_signals():
            return {"pager": "single:Counter"}
    """
    install("single", {"single.py": text})
    registry = Registry()
    assert [run(registry.monitor("counter")).result for _ in range(2)] == [{"calls": 1}] * 2
    assert run(registry.monitor("made")).result == {"local": True}
    assert registry.signal("pager").__name__ == "Counter"
    with pytest.raises(DriftgateError, match=r"no signal of type 'pagr'. Did you mean 'pager'"):
        registry.signal("pagr")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("print('noise')\nimport absent", "No module named 'absent'"),
        ("raise SystemExit(1)", "sys.exit"),
        ("def (", "SyntaxError"),
        ("def driftgate_monitors(): ...", "@driftgate.hookimpl"),
        (offering().replace("return {}", "1 / 0"), "ZeroDivisionError"),
        (offering().replace("return {}", "return ['a']"), "must return a dict"),
        (offering().replace("_monitors", "_monitor"), "unknown hook"),
        (offering(odd=3), "must be a dotted name"),
    ],
)
def test_a_broken_plugin_disables_only_itself(install, capfd, text, reason):
    install("acme", ACME)
    install("aaa_broken", {"aaa_broken.py": text})
    registry = Registry()
    assert run(registry.monitor("counter")).result == {"calls": 1}
    [problem] = map(str, registry.problems)
    assert "aaa_broken 1.0" in problem and reason in problem
    assert capfd.readouterr().out == ""
    with pytest.raises(DriftgateError, match=r"no monitor named 'its_own'.*aaa_broken"):
        registry.monitor("its_own")


def test_a_broken_monitor_leaves_the_rest_of_its_plugin(install):
    plugin = offering(counter="acme.counter", gone="acme.gone", bad="acme.bad")
    install("acme", {**ACME, "acme/__init__.py": plugin, "acme/bad.py": "1 / 0"})
    registry = Registry()
    assert {"counter", "gone", "bad"} & {monitor.name for monitor in registry.monitors()} == {"counter"}
    bad, gone = map(str, registry.problems)
    assert "bad.py:1" in bad and "acme.gone, which does not exist" in gone


def test_two_plugins_that_claim_one_name_are_both_named(install):
    install("acme", ACME)
    install("rival", {"rival.py": offering(counter="rival")})
    registry = Registry()
    with pytest.raises(
        DriftgateError, match=r"\(acme 1.0\) and .*\(rival 1.0\) each offer the monitor"
    ) as caught:
        registry.monitor("counter")
    assert list(map(str, registry.problems)) == [str(caught.value)]


def test_built_ins_arrive_the_same_way_and_have_no_sources():
    monitor = Registry().monitor("data_drift")
    assert monitor.builtin and not monitor.sources
    assert "(driftgate " in monitor.version


def test_discovery_imports_nothing_heavy():
    script = """if True:
        import sys
        from driftgate.plugins.registry import Registry
        assert "data_drift" in Registry().names()
        assert not {"numpy", "pandas", "pyarrow", "duckdb", "httpx", "jsonschema"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", script], check=True)
