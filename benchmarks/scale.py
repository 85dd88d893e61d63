"""`compare` on long, wide and many-valued data, and the start-up of the light commands.

Usage: python -m benchmarks.scale [start-up] [long] [wide] [categories] [stability]
"""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import shapes
from benchmarks.measure import DRIFTGATE, Cost, measure, meets

MILLION = 1_000_000


def compare(files: shapes.Files, *options: str, repeats: int = 1) -> Cost:
    command = [DRIFTGATE, "compare", *files[:2], "--schema", files.schema, "--json", *options]
    return measure(command, repeats)


def written(
    name: str, millions: int, draw: Callable[[int], pa.Table], role: str = "predictor"
) -> shapes.Files:
    """Two files of so many million rows, each million drawn from its own seed."""
    folder = shapes.WORK / name
    files = shapes.Files(folder / "baseline.parquet", folder / "sample.parquet", folder / "schema.avsc")
    if not files.schema.exists():
        folder.mkdir(parents=True, exist_ok=True)
        first = draw(0)
        for side, path in enumerate(files[:2]):
            with pq.ParquetWriter(path, first.schema) as writer:
                for part in range(millions):
                    writer.write_table(draw(side * millions + part))
        files.schema.write_text(
            json.dumps([field | {"role": role} for field in shapes.schema(first)["fields"]])
        )
    return files


def long() -> list[bool]:
    base = compare(shapes.write(MILLION), repeats=2)
    cost = compare(written("long", 10, lambda seed: shapes.table(MILLION, seed)))
    print(f"1M rows by 50 columns   {base}\n10M rows by 50 columns  {cost}")
    return [
        meets("times 1M", cost.wall / base.wall, at_most=12),
        meets("peak MB", cost.peak_mb, at_most=2000),
    ]


def wide() -> list[bool]:
    base = compare(shapes.write(25_000), repeats=2)
    cost = compare(shapes.write(25_000, numerical=1400, categorical=600))
    print(f"25,000 rows by 50 columns     {base}\n25,000 rows by 2,000 columns  {cost}")
    return [meets("times 50 columns", cost.wall / base.wall, at_most=40)]


def categories() -> list[bool]:
    def of(count: int) -> Cost:
        def draw(seed: int) -> pa.Table:
            codes = np.random.default_rng(seed).integers(0, count, MILLION)
            return pa.table({"code": np.char.add("c", codes.astype(str))})

        return compare(written(f"categories-{count}", 3, draw), repeats=2)

    base, cost = of(MILLION // 10), of(MILLION)
    print(f"3M rows, 100,000 categories  {base}\n3M rows, 1M categories       {cost}")
    return [meets("times 100,000 categories", cost.wall / base.wall, at_most=10)]


def stability() -> list[bool]:
    def draw(seed: int) -> pa.Table:
        return pa.table({"score": np.random.default_rng(seed).beta(2, 5, MILLION)})

    cost = compare(written("scores", 100, draw, role="score"), "--monitor", "stability")
    print(f"score stability, 100M rows a side  {cost}")
    return [meets("peak MB", cost.peak_mb, at_most=4000)]


def start_up() -> list[bool]:
    folder: Path = shapes.WORK / "demo"
    subprocess.run([DRIFTGATE, "demo", folder], check=True, capture_output=True)
    subprocess.run([DRIFTGATE, "tick"], cwd=folder, check=True, capture_output=True)
    base = measure([sys.executable, "-c", "import pandas, scipy.stats"], repeats=7)
    print(f"import pandas, scipy.stats  {base}")
    met = []
    for command in ("--help", "runs", "tick"):
        cost = measure([DRIFTGATE, command], repeats=7, cwd=folder)
        print(f"driftgate {command:17} {cost}")
        met.append(meets("share of those imports", cost.wall / base.wall, at_most=0.5))
    return met


CASES = {"start-up": start_up, "long": long, "wide": wide, "categories": categories, "stability": stability}

if __name__ == "__main__":
    sys.exit(not all([met for name in sys.argv[1:] or CASES for met in CASES[name]()]))  # noqa: C419
