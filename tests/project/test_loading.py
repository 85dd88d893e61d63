from datetime import timedelta
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftgate.errors import DriftgateError
from driftgate.project.loading import load_project
from driftgate.project.watching import ProjectWatcher

GOOD = """\
version: 1
signals:
  risk: {type: jira, url: "https://example.test", project: MRM, token: "${UNSET_TOKEN}"}
models:
  credit:
    baseline: train.csv
    sample: today.csv
    monitors:
      drift:
        monitor: data_drift
        schedule: {cron: "0 2 * * *", signal: risk}
"""
INCLUDED = """\
models:
  {}:
    sample: s.csv
    monitors: {{drift: {{monitor: data_drift, schedule: {{every: day}}}}}}
"""


def write(folder, text, name="driftgate.yaml"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(dedent(text))
    return folder / name


def test_a_project_loads_without_its_secrets(tmp_path):
    project = load_project(write(tmp_path, GOOD))
    (drift,) = project.registrations
    assert (drift.key, drift.schedule.tickets.signals) == ("credit/drift", ("risk",))
    assert set(project.signals) == {"risk", "local"}
    assert project.store_url == f"sqlite:///{tmp_path}/.driftgate/store.db"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    baseline:", "    basline:", r"line 6: unknown key 'basline'. Did you mean 'baseline'"),
        ("monitor: data", "Monitor: data", r"line 10: unknown key 'Monitor'. Did you mean 'monitor'"),
        ("sample: today.csv", "sample: {path: a, windw: 1d}", r"line 7: unknown key 'windw'.*'window'"),
        (
            "sample: today",
            "baseline: today",
            r"line 7: the key 'baseline' is repeated; it is first on line 6",
        ),
        ("signal: risk", "signal: rsk", r"line 11: there is no signal 'rsk'. Did you mean 'risk'"),
        ("signal: risk", "raise_on: [fails]", r"line 11: 'raise_on' must be warn or fail.*'fail'"),
        ("      drift:", "      project_file:", r"line 9: the name 'project_file' is kept"),
        ("version: 1", "version: 1\nenvironment: ${STAGE}", r"line 2: 'environment' .* is not read here"),
        ("signal: risk", "every: day", r"line 11: a schedule needs either"),
        ("0 2 * * *", "0 25 * * *", r"line 11: the schedule '0 25 \* \* \*' is not valid"),
        ("    sample: today.csv\n", "", r"line 8: the monitor 'credit/drift' needs the key 'sample'"),
        ("baseline: train.csv", "timeout: 0s", r"line 6: this length of time must be above zero"),
        ("version: 1", "version: 2", r"line 1: 'version' must be 1"),
        ("version: 1\n", "", r"needs the key 'version'"),
        ("  credit:", "  a/b:", r"line 5: 'a/b' cannot be a name"),
        ("    baseline", "\tbaseline", r"line 6: not valid YAML"),
        ('"${UNSET_TOKEN}"', "${UNSET_TOKEN}", r"line 3: not valid YAML.*quotes"),
        ("monitor: data_drift", "monitor: {a: b}", r"line 10: 'monitor' must be text or a list"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(tmp_path, old, new, message):
    with pytest.raises(DriftgateError, match=f"driftgate.yaml.*{message}"):
        load_project(write(tmp_path, GOOD.replace(old, new)))


@pytest.mark.parametrize("name", ["no", "on", "007", "2026-11", "2026-11-01", "1.10", "1e3", "12:30", "true"])
def test_names_stay_as_typed(tmp_path, name):
    text = GOOD.replace("  credit:", f"  {name}:\n    snapshot: {name}\n    segment_by: {name}")
    (drift,) = load_project(write(tmp_path, text)).registrations
    assert (drift.model, drift.model_snapshot, drift.segment_by) == (name, name, name)


def test_values_take_the_types_that_users_mean(tmp_path):
    text = GOOD.replace("today.csv", "{path: a, window: 1d, allow_empty: yes}").replace(
        "data_drift",
        "data_drift\n        parameters: {a: 1e-5, b: 10_000, c: NO, d: [1, x], e: '1', f: True}",
    )
    (drift,) = load_project(write(tmp_path, text)).registrations
    assert drift.parameters == {"a": 1e-5, "b": 10_000, "c": "NO", "d": [1, "x"], "e": "1", "f": True}
    assert drift.sources["sample"].allow_empty is True


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "w.yaml").write_bytes(GOOD.replace("\n", "\r\n").encode(encoding))
    assert [each.key for each in load_project(tmp_path / "w.yaml").registrations] == ["credit/drift"]


def test_defaults_fill_in_what_models_leave_out(tmp_path):
    write(
        tmp_path,
        """
        models:
          a: {sample: a.csv}
          b:
            sample: b.csv
            schedule: {every: hour}
            monitors: {drift: null, own: {monitor: mine.py, timeout: 5m, memory: 1.5GB, schedule: {after: 2}}}
        """,
        "models/two.yaml",
    )
    main = """
        version: 1
        include: models/*.yaml
        defaults:
          baseline: train.csv
          sample: {window: 1d}
          schedule: {cron: "0 2 * * *", timezone: Europe/Paris}
          monitors: {drift: {monitor: data_drift}}
        """
    a, b = load_project(write(tmp_path, main)).registrations
    assert (a.key, a.schedule.cron.expression) == ("a/drift", "0 2 * * *")
    assert (a.sources["baseline"].base, a.sources["sample"].base) == (tmp_path, tmp_path / "models")
    assert a.sources["sample"].definition == {"path": "a.csv", "window": "1d"}
    assert (b.key, b.schedule.cron.expression, b.timezone) == ("b/own", "0 * * * *", "Europe/Paris")
    assert (b.timeout, b.memory, b.schedule.tickets.after) == (timedelta(minutes=5), 1_500_000_000, 2)


def test_a_broken_included_file_stops_only_its_own_models(tmp_path):
    write(tmp_path, INCLUDED.format("a"), "models/a.yaml")
    write(tmp_path, INCLUDED.format("b").replace("sample", "smaple"), "models/b.yaml")
    write(tmp_path, INCLUDED.format("credit"), "models/c.yaml")
    project = load_project(write(tmp_path, GOOD + "include: [models/*.yaml, gone/*.yaml]\n"))
    assert [each.model for each in project.registrations] == ["credit", "a"]
    errors = {file.name: str(file.error) for file in project.broken}
    assert "line 3: unknown key 'smaple'" in errors["models/b.yaml"]
    assert "also defined" in errors["models/c.yaml"]
    assert "no file matches" in errors["gone/*.yaml"]


def test_anchors_and_merge_keys_work(tmp_path):
    text = GOOD.replace("  credit:", "  credit: &usual") + "  other: {<<: *usual, sample: other.csv}\n"
    credit, other = load_project(write(tmp_path, text)).registrations
    assert (other.sources["baseline"], other.sources["sample"].path) == (
        credit.sources["baseline"],
        "other.csv",
    )


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 100 + "]" * 100,
        "a0: &a0 [1, 1]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12)),
        "a0: &a0 [1]\n" + "".join(f"a{n}: &a{n} {{k: *a{n - 1}}}\n" for n in range(1, 2000)),
        "a0: &a0 [1, 1]\n"
        + "".join(
            f"a{n}: &a{n} {{{''.join(f'k{k}: *a{n - 1}, ' for k in range(9))}}}\n" for n in range(1, 12)
        ),
    ],
    ids=["deep", "repeated lists", "deep by aliases", "repeated mappings"],
)
def test_a_file_past_the_limits_is_refused(tmp_path, text):
    with pytest.raises(DriftgateError, match="over the limit"):
        load_project(write(tmp_path, text))


def test_a_syntax_error_does_not_quote_a_secret(tmp_path):
    with pytest.raises(DriftgateError) as raised:
        load_project(write(tmp_path, GOOD.replace('"${UNSET_TOKEN}"}', '"hunter2-secret" x}')))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("slip", ["secret_key hunter22", "secret_key:hunter22"])
def test_a_secret_that_slipped_into_a_key_is_not_shown(tmp_path, slip):
    text = GOOD.replace("today.csv", f"{{path: a, storage_options: {{{slip}}}}}")
    with pytest.raises(DriftgateError, match="secret_key") as raised:
        load_project(write(tmp_path, text))
    assert "hunter22" not in str(raised.value)


@settings(max_examples=200)
@given(
    st.integers(0, len(GOOD)),
    st.integers(0, 25),
    st.sampled_from(
        ["", "null", "[]", "{}", "[1]", "7", ":", "\n", "*x", "? ", "- ", "\x00", "!!set", "---\n"]
    ),
)
def test_a_mangled_file_loads_or_gives_the_products_own_error(tmp_path_factory, start, length, filler):
    path = write(
        tmp_path_factory.getbasetemp(), GOOD[:start] + filler + GOOD[start + length :], "mangled.yaml"
    )
    try:
        assert "local" in load_project(path).signals
    except DriftgateError as error:
        assert "mangled.yaml" in str(error)


def test_the_watcher_keeps_the_last_good_version_of_each_file(tmp_path):
    write(tmp_path, INCLUDED.format("a"), "models/a.yaml")
    main = GOOD + "include: models/*.yaml\n"
    watcher = ProjectWatcher(write(tmp_path, main))

    def after_writing(text, name):
        write(tmp_path, text, name)
        assert [watcher.changed() for _ in range(3)] == [False, True, False]
        return sorted(each.model for each in watcher.project.registrations), [
            f.name for f in watcher.project.broken
        ]

    assert after_writing(INCLUDED.format("b"), "models/b.yaml") == (["a", "b", "credit"], [])
    assert after_writing("models: [", "models/a.yaml") == (["a", "b", "credit"], ["models/a.yaml"])
    assert after_writing("", "driftgate.yaml") == (["a", "b", "credit"], ["models/a.yaml", "driftgate.yaml"])
    after_writing(main.replace("credit", "loans"), "driftgate.yaml")
    assert after_writing(INCLUDED.format("c"), "models/a.yaml") == (["b", "c", "loans"], [])


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ("\n              status: != ok", "line 15: YAML reads a value that starts with '!' as a tag"),
        ("{auc < 0.7}", "line 14: 'auc < 0.7' has no test"),
    ],
)
def test_a_rule_that_yaml_would_read_as_another_is_refused(tmp_path, when, message):
    rule = f"        thresholds:\n          - reason: x\n            when: {when}\n"
    with pytest.raises(DriftgateError, match=message):
        load_project(write(tmp_path, GOOD + rule))


def test_a_clash_of_renames_in_an_included_file_stops_only_that_file(tmp_path):
    write(tmp_path, INCLUDED.format("other") + "    renamed_from: credit\n", "more.yaml")
    project = load_project(write(tmp_path, GOOD + "include: more.yaml\n"))
    assert [each.key for each in project.registrations] == ["credit/drift"]
    assert "'renamed_from' names 'credit/drift'" in str(project.broken[0].error)


def test_a_tilde_that_names_nobody_is_part_of_a_file_name(tmp_path):
    (drift,) = load_project(write(tmp_path, GOOD + "    schema: ~old.avsc\n")).registrations
    assert drift.schema == tmp_path / "~old.avsc"
