"""The files of `survey`: one model's log, bent into awkward shapes and saved in each kind of source."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.csv as pacsv
import pyarrow.parquet as pq
import yaml

from benchmarks import monitors, shapes

ROWS = 100_000
WORK = shapes.WORK / "survey"
PREDICTORS = shapes.table(1, numerical=10, categorical=5).column_names
WEIGHT = {"name": "weight", "type": "double", "role": "weight"}


@cache
def log(is_sample):
    others = [*(role["name"] for role in monitors.ROLES), *(f"shap_{name}" for name in PREDICTORS)]
    return monitors.model_log(ROWS, is_sample).select([*PREDICTORS, *others]).to_pandas()


def numbers(change):
    return lambda rows, side: rows.assign(**{name: change(rows[name], side) for name in PREDICTORS[:10]})


def wide(_, side):
    return shapes.table(1500, side, numerical=700, categorical=300).to_pandas()


def mostly_null(rows, side):
    kept = np.random.default_rng(side).random((ROWS, len(PREDICTORS))) < 0.01
    return rows.assign(**rows[PREDICTORS].where(kept))


SHAPES = {
    "plain": lambda rows, side: rows,
    "skewed": numbers(lambda column, side: np.exp(np.log1p(column.abs()) * 8)),
    "tied": numbers(lambda column, side: (column > column.median()).astype(float)),
    "sorted": numbers(lambda column, side: np.sort(column) + np.arange(ROWS) + side * ROWS),
    "mostly null": mostly_null,
    "drifted": numbers(lambda column, side: column * (1 + side / 3) + side),
    "slightly drifted": numbers(lambda column, side: column + side * column.std() / 25),
    "unique text": lambda rows, side: rows.assign(category_4="customer " + rows["id"].astype(str)),
    "weights": lambda rows, side: rows.assign(weight=np.random.default_rng(side).exponential(size=ROWS)),
    "sample of 100": lambda rows, side: rows[: 100 if side else ROWS],
    "5,000 against 3,001": lambda rows, side: rows[: 3001 if side else 5000],
    "wide": wide,
}


def write(shape):
    """The folder of a baseline, a sample and their schema, which are written once."""
    folder = WORK / shape
    if not (folder / "schema.avsc").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for side, name in enumerate(("baseline", "sample")):
            rows = SHAPES[shape](log(side), side)
            rows.to_parquet(folder / f"{name}.parquet")
        fields = [
            {"name": name, "type": ["null", "string" if name.startswith("category") else "double"]}
            | {"role": "predictor", "driftCandidate": True}
            for name in (rows if shape == "wide" else PREDICTORS)
        ]
        fields += [role for role in (*monitors.ROLES, WEIGHT) if role["name"] in rows]
        (folder / "schema.avsc").write_text(json.dumps(fields))
    return folder


def in_small_files(suffix, save):
    def write_all(rows, folder):
        folder.mkdir()
        table = pa.table(rows)
        for start in range(0, ROWS, 100):
            save(table.slice(start, 100), folder / f"{start}.{suffix}")

    return write_all


def in_sqlite(rows, path):
    with closing(sqlite3.connect(path)) as connection:
        rows.to_sql("scores", connection, index=False)


def in_delta(rows, path):
    from deltalake import write_deltalake

    write_deltalake(path, pa.table(rows))


SOURCES = {
    "sample.csv": lambda rows, path: pacsv.write_csv(pa.table(rows), path),
    "sample.csv.gz": lambda rows, path: rows.to_csv(path, index=False),
    "sample.jsonl": lambda rows, path: rows.to_json(path, orient="records", lines=True, date_format="iso"),
    "array.json": lambda rows, path: rows.to_json(path, orient="records", date_format="iso"),
    "5,000 rows.xlsx": lambda rows, path: rows[:5000].to_excel(path, index=False),
    "1,000 Parquet files": in_small_files("parquet", pq.write_table),
    "1,000 CSV files": in_small_files("csv", pacsv.write_csv),
    "Delta": in_delta,
    "SQLite": in_sqlite,
}


def source(kind):
    path = write("plain") / kind
    if not path.exists():
        SOURCES[kind](log(1).filter(regex="^(?!shap_)"), path)
    return {"url": f"sqlite:///{path}", "query": "SELECT * FROM scores"} if kind == "SQLite" else str(path)


def project():
    """Three monitors of the plain files, with an empty store."""
    folder = write("plain")
    shutil.rmtree(folder / ".driftgate", ignore_errors=True)
    model = {
        "baseline": "baseline.parquet",
        "sample": "sample.parquet",
        "schema": "schema.avsc",
        "schedule": {"every": "day"},
        "monitors": {name: {"monitor": name} for name in ("data_drift", "data_quality", "stability")},
    }
    (folder / "driftgate.yaml").write_text(yaml.safe_dump({"version": 1, "models": {"m": model}}))
    return folder
