"""Every built-in monitor beside `data_drift` on the same files, through the whole `compare` command.

One column has drifted, so that no monitor is spared its explaining.

Usage: python -m benchmarks.monitors [--rows N ...] [--only MONITOR ...] [--repeats N]
"""

import argparse
import json
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import shapes
from benchmarks.measure import DRIFTGATE, measure, meets
from driftgate.plugins.registry import Registry

FITS_A_MODEL = {"multivariate_drift", "estimated_performance"}
AGGREGATES = {
    "p95": "quantile_cont(skewed_1, 0.95)",
    "rate": "avg((count_5 > 8)::INT)",
    "revenue": "sum(money_7)",
}
PARAMETERS = {"metric": ["--param", f"metrics={json.dumps(AGGREGATES)}"]}
ROLES = [
    {"name": "id", "type": "long", "dataClass": "categorical", "role": "identifier"},
    {"name": "scored_at", "type": "string", "role": "prediction_date"},
    {"name": "group", "type": "string", "role": "non_predictor", "protectedClass": True},
    {"name": "score", "type": "double", "role": "score"},
    {"name": "candidate_score", "type": "double", "role": "score"},
    {"name": "label", "type": ["null", "int"], "dataClass": "categorical", "role": "label"},
]


def model_log(rows, is_sample):
    """The predictors of `shapes`, an attribution for each, and a column in each other role."""
    rng, predictors = np.random.default_rng(100 + is_sample), shapes.table(rows, is_sample)
    score = rng.beta(2, 4, rows)
    seconds = 1_767_225_600 + 86_400 * (is_sample + np.sort(rng.random(rows)))
    columns = dict(zip(predictors.column_names, predictors.columns, strict=True)) | {
        "normal_0": predictors["normal_0"].to_numpy() + 10 * is_sample,
        "id": rng.permutation(rows) + is_sample * rows,
        "scored_at": (seconds * 1e6).astype("datetime64[us]"),
        "group": pa.array(["a", "b", "c"]).take(rng.choice(3, rows, p=[0.6, 0.3, 0.1])),
        "score": score,
        "candidate_score": np.clip(score + rng.normal(0, 0.01, rows), 0, 1),
        "label": pa.array((rng.random(rows) < score).astype(int), mask=rng.random(rows) < 0.1 * is_sample),
    }
    for rank, name in enumerate(predictors.column_names, 1):
        columns[f"shap_{name}"] = rng.standard_normal(rows, np.float32) / rank
    return pa.table(columns)


def write(rows):
    folder = shapes.WORK / f"monitors-{rows}"
    files = shapes.Files(folder / "baseline.parquet", folder / "sample.parquet", folder / "schema.avsc")
    if not files.schema.exists():
        folder.mkdir(parents=True, exist_ok=True)
        for is_sample, path in enumerate(files[:2]):
            pq.write_table(model_log(rows, is_sample), path)
        files.schema.write_text(json.dumps([*shapes.schema(shapes.table(1))["fields"], *ROLES], indent=1))
    return files


def cost(name, files, repeats):
    """A run that is inconclusive or an error stops the benchmark, since it may have skipped its work."""
    command = [DRIFTGATE, "compare", files.baseline, files.sample, "--schema", files.schema, "--json"]
    found = measure([*command, "--monitor", name, *PARAMETERS.get(name, ())], repeats, exits=(0, 1))
    print(f"     {name:22}{found}  {json.loads(found.output)['verdict']}")
    return found.wall


def main():
    others = [each.name for each in Registry().monitors() if each.builtin and each.name != "data_drift"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000], help="a side")
    parser.add_argument("--only", nargs="+", choices=others, default=others, metavar="MONITOR")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    met = []
    for rows in options.rows:
        print(f"{rows:,} rows a side, 50 predictors")
        files = write(rows)
        yardstick = cost("data_drift", files, options.repeats)
        for name in options.only:
            ratio = cost(name, files, options.repeats) / yardstick
            met.append(meets(f"{name}, times data_drift", ratio, at_most=6 if name in FITS_A_MODEL else 3))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
