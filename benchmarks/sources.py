"""What sources cost: one day out of a year of partitions, and text files beside DuckDB's bare read."""

import argparse
import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv as pacsv
import pyarrow.parquet as pq

from benchmarks import shapes
from benchmarks.measure import DRIFTGATE, Cost, measure, meets

NEW_YEAR = datetime(2025, 1, 1, tzinfo=UTC)
DAY = 200
PROJECT = """\
version: 1
models:
  shapes:
    schema: schema.avsc
    baseline: baseline.parquet
    monitors:
      year: {{monitor: data_drift, sample: {{path: logs, window: 1d}}}}
      day: {{monitor: data_drift, sample: logs/date={day:%Y-%m-%d}/part.{kind}}}
"""
# Reads every cell into memory, with detection on and no check of what it guessed.
BARE_READ = """\
import duckdb, sys
for path in sys.argv[1:]:
    duckdb.sql(f"FROM '{path}'").to_arrow_table()
"""


def write_year(rows: int, kind: str) -> Path:
    folder = shapes.WORK / f"year-{rows}-{kind}"
    if not (folder / "driftgate.yaml").exists():
        table = shapes.table(rows, seed=1)
        seconds = np.linspace(0, 86_399, rows).astype("timedelta64[s]")
        for day in range(365):
            start = NEW_YEAR + timedelta(days=day)
            times = pa.array(np.datetime64(start.date()) + seconds, pa.timestamp("s", "UTC"))
            path = folder / f"logs/date={start:%Y-%m-%d}/part.{kind}"
            path.parent.mkdir(parents=True, exist_ok=True)
            (pq.write_table if kind == "parquet" else pacsv.write_csv)(table.append_column("at", times), path)
        pq.write_table(shapes.table(rows).append_column("at", times), folder / "baseline.parquet")
        schema = shapes.schema(table)
        schema["fields"].append({"name": "at", "type": "string", "role": "prediction_date"})
        (folder / "schema.avsc").write_text(json.dumps(schema))
        (folder / "driftgate.yaml").write_text(PROJECT.format(day=NEW_YEAR + timedelta(days=DAY), kind=kind))
    return folder


def one_day_of_a_year(rows: int, kind: str, repeats: int) -> bool:
    folder, slot = write_year(rows, kind), NEW_YEAR + timedelta(days=DAY + 1)
    year, day = (
        measure([DRIFTGATE, "run", f"shapes/{name}", "--at", slot.isoformat(), "--json"], repeats, folder)
        for name in ("year", "day")
    )
    print(f"{kind}, {rows:,} rows a day\n  out of 365 {year}\n  alone      {day}")
    same(*(json.loads(cost.output)[0] for cost in (year, day)))
    return meets(f"{kind}: one day of 365, over that day alone", year.wall / day.wall, at_most=1.5)


def as_text(path: Path, kind: str) -> Path:
    copy = path.with_suffix(f".{kind}")
    if not copy.exists():
        partial = path.with_name(f"partial.{kind}")
        duckdb.sql(f"COPY (FROM '{path}') TO '{partial}'")
        partial.rename(copy)
    return copy


def text_files(rows: int, repeats: int) -> list[bool]:
    files = shapes.write(rows)

    def compare(baseline: Path, sample: Path) -> Cost:
        return measure([DRIFTGATE, "compare", baseline, sample, "--schema", files.schema, "--json"], repeats)

    parquet = compare(files.baseline, files.sample)
    print(f"{rows:,} + {rows:,} rows by 50 columns\n  Parquet        {parquet}")
    met = []
    for kind in ("csv", "jsonl"):
        paths = [as_text(path, kind) for path in (files.baseline, files.sample)]
        ours, bare = compare(*paths), measure([sys.executable, "-c", BARE_READ, *paths], repeats)
        print(f"  {kind:<14} {ours}\n  DuckDB's read  {bare}")
        same(json.loads(ours.output), json.loads(parquet.output))
        allowed = 1.5 * bare.wall + parquet.wall
        met.append(
            meets(f"{kind}: seconds, beside 1.5 bare reads and the Parquet run", ours.wall, at_most=allowed)
        )
        met.append(meets(f"{kind}: MB", ours.peak_mb, at_most=1500))
    return met


def same(one: dict, other: dict) -> None:
    if one["result"]["columns"] != other["result"]["columns"]:
        raise SystemExit("The same rows gave different results.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="rows a side in the text files")
    parser.add_argument("--day-rows", type=int, default=5_000, help="rows in each of the 365 partitions")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    met = [one_day_of_a_year(options.day_rows, kind, options.repeats) for kind in ("parquet", "csv")]
    return 0 if all([*met, *text_files(options.rows, options.repeats)]) else 1


if __name__ == "__main__":
    sys.exit(main())
