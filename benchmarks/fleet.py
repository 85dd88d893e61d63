"""Many small monitors due at once, beside the same comparisons in a plain loop."""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from benchmarks import shapes
from benchmarks.measure import DRIFTGATE, measure, measure_with_workers, meets

LOOP = """
import sys, driftgate
for number in range(int(sys.argv[1])):
    run = driftgate.compare(f"baseline{number}.json", f"sample{number}.json", "schema.avsc")
    assert run.verdict != "error", run.findings
"""


def write_fleet(folder: Path, models: int) -> None:
    """Each model has JSON Lines of 800 and 200 rows, with 8 numerical and 13 categorical columns."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number in range(models):
        rows = shapes.table(1000, number, numerical=8, categorical=13)
        for name, part in (("baseline", rows[:800]), ("sample", rows[800:])):
            part.to_pandas().to_json(folder / f"{name}{number}.json", orient="records", lines=True)
    (folder / "schema.avsc").write_text(json.dumps(shapes.schema(rows)))
    defaults = {
        "schema": "schema.avsc",
        "schedule": {"every": "day"},
        "monitors": {"drift": {"monitor": "data_drift"}},
    }
    listed = {f"m{n}": {"baseline": f"baseline{n}.json", "sample": f"sample{n}.json"} for n in range(models)}
    (folder / "driftgate.yaml").write_text(
        yaml.safe_dump({"version": 1, "defaults": defaults, "models": listed})
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=1000)
    models, folder = parser.parse_args().models, shapes.WORK / "fleet"
    write_fleet(folder, models)
    loop = measure([sys.executable, "-c", LOOP, str(models)], cwd=folder)
    tick = measure_with_workers([DRIFTGATE, "tick"], folder)
    memory = tick.mb_over_time
    print(f"plain loop {loop}\ntick       {tick}")
    stored = subprocess.check_output([DRIFTGATE, "runs", "--limit", "0"], cwd=folder, text=True).splitlines()[
        1:
    ]
    quarter = len(memory) // 4
    met = [
        meets("runs that reached a verdict", sum("ERROR" not in line for line in stored), at_least=models),
        meets("CPU, against the plain loop", tick.cpu / loop.cpu, at_most=1.5),
        meets(
            "memory, last quarter against second",
            max(memory[-quarter:]) / max(memory[: 2 * quarter]),
            at_most=1.1,
        ),
    ]
    print(f"tick with nothing due {measure([DRIFTGATE, 'tick'], repeats=3, cwd=folder)}")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
