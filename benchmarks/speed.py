"""The whole `compare` command beside its peers, the plain SciPy and pandas recipe, and the floor.

The floor only reads each column and sorts or counts it, on two threads.

Usage: python -m benchmarks.speed [--rows N ...] [--alone]
"""

import argparse
import json
import sys

from benchmarks import peers, shapes
from benchmarks.measure import DRIFTGATE, measure, meets

FULL_SIZE = 1_000_000
TIMES_THE_FASTEST_PEER = {10_000: 2, 100_000: 4, FULL_SIZE: 20}
FLOOR = """
import sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np, pyarrow as pa, pyarrow.parquet as pq

def read(name):
    for path in sys.argv[1:]:
        column = pq.ParquetFile(path).read([name], use_threads=False)[name]
        column.value_counts() if column.type == pa.string() else np.sort(column.drop_null().to_numpy())

with ThreadPoolExecutor(2) as pool:
    list(pool.map(read, pq.read_schema(sys.argv[1]).names))
"""


def greatest_difference(result, recipe):
    """Between driftgate's statistics and the recipe's. One that only one of them defines counts as 1."""
    pairs = [
        (result[f"{column}_{key}"], value)
        for column, figures in recipe.items()
        for key, value in figures.items()
        if key != "summary"
    ]
    return max(float(a != b) if None in (a, b) else abs(a - b) for a, b in pairs)


def side_by_side(rows, alone):
    baseline, sample, schema = shapes.write(rows)

    def timed(name, command, repeats=1):
        cost = measure(command, repeats)
        print(f"{name:26} {cost}", flush=True)
        return cost

    print(f"\n{rows:,} rows a side, 35 numerical and 15 categorical columns")
    command = [DRIFTGATE, "compare", baseline, sample, "--json"]
    ours = timed("driftgate", [*command, "--schema", schema], repeats=3)
    timed("driftgate, schema inferred", command, repeats=3)
    floor = timed("floor", [sys.executable, "-c", FLOOR, baseline, sample], repeats=3)
    met = [meets("peak MB", ours.peak_mb, at_most=500)]
    if rows == FULL_SIZE:
        met.append(meets("times the floor", ours.wall / floor.wall, at_most=3))
    if alone:
        return met

    recipe = timed("recipe", [sys.executable, "-m", "benchmarks.recipe", baseline, sample])
    difference = greatest_difference(json.loads(ours.output)["result"], json.loads(recipe.output))
    met.append(meets("greatest difference from the recipe", difference, at_most=1e-6))
    if rows == FULL_SIZE:
        met.append(meets("times faster than the recipe", recipe.wall / ours.wall, at_least=25))
    others = [
        timed(f"{peer} {peers.version(peer)}", peers.command(peer, [(baseline, sample)]))
        for peer in peers.PEERS
    ]
    if any(json.loads(cost.output) is None for cost in others):
        raise SystemExit("A peer raised an error, so its time says nothing.")
    ratio = min(cost.wall for cost in others) / ours.wall
    return [*met, meets("times faster than the fastest peer", ratio, at_least=TIMES_THE_FASTEST_PEER[rows])]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    sizes = list(TIMES_THE_FASTEST_PEER)
    parser.add_argument("--rows", type=int, nargs="+", choices=sizes, default=sizes, help="a side")
    parser.add_argument(
        "--alone", action="store_true", help="skip the recipe and the peers, which take minutes"
    )
    options = parser.parse_args()
    met = [each for rows in options.rows for each in side_by_side(rows, options.alone)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
