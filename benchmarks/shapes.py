"""Seeded tables of 35 numerical and 15 categorical columns of mixed shapes, with their schema."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

WORK = Path(__file__).parent / ".work"

NUMERICAL: dict[str, Callable[[np.random.Generator, int], Any]] = {
    "normal": lambda rng, n: rng.normal(50, 10, n),
    "skewed": lambda rng, n: rng.lognormal(7, 1, n),
    "uniform": lambda rng, n: rng.random(n),
    "heavy_tailed": lambda rng, n: rng.standard_t(2, n),
    "two_peaks": lambda rng, n: rng.normal(0, 1, n) + 5 * (rng.random(n) < 0.3),
    "count": lambda rng, n: rng.poisson(4, n),
    "mostly_zero": lambda rng, n: rng.exponential(200, n) * (rng.random(n) < 0.2),
    "money": lambda rng, n: rng.gamma(2, 40, n).round(2),
    "with_nulls": lambda rng, n: pa.array(rng.beta(2, 5, n), mask=rng.random(n) < 0.1),
    "age": lambda rng, n: rng.integers(18, 90, n),
}
CATEGORY_COUNTS = (2, 5, 12, 50, 1000)


class Files(NamedTuple):
    baseline: Path
    sample: Path
    schema: Path


def table(rows: int, seed: int = 0, numerical: int = 35, categorical: int = 15) -> pa.Table:
    """Tables of different seeds come from one distribution, so nothing drifts between them."""
    rng = np.random.default_rng(seed)
    shapes = list(NUMERICAL.items())
    columns = {}
    for index in range(numerical):
        name, draw = shapes[index % len(shapes)]
        columns[f"{name}_{index}"] = draw(rng, rows)
    for index in range(categorical):
        size = CATEGORY_COUNTS[index % len(CATEGORY_COUNTS)]
        shares = 1 / np.arange(1, size + 1)
        codes = rng.choice(size, rows, p=shares / shares.sum())
        columns[f"category_{index}"] = pa.array([f"level_{code}" for code in range(size)]).take(codes)
    return pa.table(columns)


def schema(data: pa.Table) -> dict[str, Any]:
    """The extended schema of a `table`, in which every column is a predictor."""
    avro = {pa.float64(): "double", pa.int64(): "long", pa.string(): "string"}
    fields = [
        {
            "name": field.name,
            "type": ["null", avro[field.type]],
            "dataClass": "categorical" if field.type == pa.string() else "numerical",
            "role": "predictor",
            "driftCandidate": True,
        }
        for field in data.schema
    ]
    return {"type": "record", "name": "shapes", "fields": fields}


def draw(rng, baseline_rows, sample_rows, columns):
    """Two tables from one distribution, and their schema."""
    numerical = columns * 7 // 10
    # A narrow table is cut from a wide one, so that every shape has its turn.
    data = table(
        baseline_rows + sample_rows, rng.integers(2**62), max(numerical, 10), max(columns - numerical, 5)
    )
    data = data.select(np.sort(rng.choice(data.num_columns, columns, replace=False)).tolist())
    return data.slice(0, baseline_rows), data.slice(baseline_rows), schema(data)


def write(rows: int, folder: Path = WORK, numerical: int = 35, categorical: int = 15) -> Files:
    """Writes a baseline and a sample as Parquet, and their schema, unless they are there already."""
    folder = folder / f"shapes-{rows}x{numerical}+{categorical}"
    files = Files(folder / "baseline.parquet", folder / "sample.parquet", folder / "schema.avsc")
    if not files.schema.exists():
        folder.mkdir(parents=True, exist_ok=True)
        for seed, path in enumerate((files.baseline, files.sample)):
            pq.write_table(table(rows, seed, numerical, categorical), path)
        files.schema.write_text(json.dumps(schema(table(1, 0, numerical, categorical)), indent=1))
    return files
