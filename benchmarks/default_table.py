"""False alarms and power of the default drift table, through `driftgate.compare`.

Usage: python -m benchmarks.default_table [SEED [SHARE_OF_RUNS]]
"""

import sys
from collections import Counter

import numpy as np
import pyarrow as pa

import driftgate
from benchmarks import shapes
from benchmarks.measure import meets

# Baseline rows, sample rows, columns, runs. Small samples get most: there every change looks large.
NO_DRIFT = (
    (800, 50, 5, 2000),
    (50, 50, 20, 1000),
    (800, 200, 20, 500),
    (800, 50, 200, 200),
    (50, 10_000, 5, 500),
    (10_000, 10_000, 50, 50),
    (100_000, 100_000, 20, 20),
)
SHIFTS_PER_SHAPE = 100


def draw(rng, baseline_rows, sample_rows, columns):
    """Two tables from one distribution, and their schema."""
    numerical = columns * 7 // 10
    # A narrow table is cut from a wide one, so that every shape has its turn.
    data = shapes.table(
        baseline_rows + sample_rows, rng.integers(2**62), max(numerical, 10), max(columns - numerical, 5)
    )
    data = data.select(np.sort(rng.choice(data.num_columns, columns, replace=False)).tolist())
    return data.slice(0, baseline_rows), data.slice(baseline_rows), shapes.schema(data)


def judge(baseline, sample, schema):
    return driftgate.compare(baseline, sample, schema, parameters={"tests": []})


def false_alarms(rng, baseline_rows, sample_rows, columns, runs):
    verdicts = Counter(judge(*draw(rng, baseline_rows, sample_rows, columns)).verdict for _ in range(runs))
    label = f"no drift, {baseline_rows:,} + {sample_rows:,} rows, {columns} columns, {runs} runs"
    alarms = runs - verdicts["pass"]
    failed = meets(f"{label}: % that fail", 100 * (alarms - verdicts["warn"]) / runs, at_most=1)
    return meets(f"{label}: % that warn or fail", 100 * alarms / runs, at_most=2) and failed


def power(rng, index, runs):
    caught = 0
    for _ in range(runs):
        baseline, sample, schema = draw(rng, 800, 200, 20)
        name = baseline.column_names[index]
        step = 0.5 * np.nanstd(baseline[name].to_numpy())
        shifted = sample.set_column(index, name, pa.array(sample[name].to_numpy() + step, from_pandas=True))
        schema["fields"][index]["type"] = ["null", "double"]
        caught += any(finding.column == name for finding in judge(baseline, shifted, schema).findings)
    return meets(
        f"{name} shifted by half a deviation, {runs} runs: % caught", 100 * caught / runs, at_least=97
    )


def main(seed="2027", share="1"):
    rng = np.random.default_rng(int(seed))
    met = [false_alarms(rng, *case, max(1, round(runs * float(share)))) for *case, runs in NO_DRIFT]
    runs = max(1, round(SHIFTS_PER_SHAPE * float(share)))
    met += [power(rng, index, runs) for index in range(len(shapes.NUMERICAL))]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
