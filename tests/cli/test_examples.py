"""The README's examples, and the example project."""

import re
import runpy
import shlex
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from driftgate.project.loading import load_project
from tests.support import driftgate, driftgate_json, rows, tick

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "plugins.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


def test_the_readme_works_as_written(tmp_path, monkeypatch, capsys):
    readme = ROOT / "README.md"
    monkeypatch.chdir(tmp_path)
    rows(1).to_csv("training.csv", index=False)
    rows(2, shift=2).to_csv("today.csv", index=False)
    (console,), (project,), (python,) = (blocks(readme, kind) for kind in ("console", "yaml", "python"))
    for step in console.split("$ driftgate ")[1:]:
        command, *expected = step.splitlines()
        printed = driftgate(*shlex.split(command), exit=int("FAIL" in step)).stdout
        assert [line for line in expected if line not in printed] == []
    assert "amount" in printed
    assert "amount" in Path("report.html").read_text()

    Path("driftgate.yaml").write_text(project)
    driftgate("check")
    exec(python, {})
    assert capsys.readouterr().out.startswith("fail ['amount'")
    for target in re.findall(r"^make (\w+)", blocks(readme, "sh")[0], re.M):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for link, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / link if link else page
        assert target.exists(), link
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_late_labels_reveal_a_decay_that_drift_cannot_see(tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "late_labels", tmp_path / "example")
    today = runpy.run_path(folder / "make_data.py")["today"]
    path = folder / "driftgate.yaml"
    assert len(list((folder / "logs").iterdir())) == 90
    assert len(load_project(path).registrations) == 2

    def verdicts(days_ago):
        runs = tick(path, today + timedelta(days=-days_ago, hours=2))
        return {name: [run.verdict for run in runs if run.monitor == name] for name in ("inputs", "outcomes")}

    assert verdicts(11) == {"inputs": ["pass"], "outcomes": ["pass"]}
    assert verdicts(8) == {"inputs": ["pass"] * 3, "outcomes": ["pass", "fail", "fail"]}
    (ticket,) = driftgate_json("tickets", cwd=folder)
    assert "churn/outcomes" in ticket["title"]
