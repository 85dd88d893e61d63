"""The whole `compare` command beside the plain SciPy and pandas recipe, and beside the floor.

The floor only reads each column and sorts or counts it, on two threads.

Usage: python -m benchmarks.compare [--rows N] [--no-recipe]
"""

import argparse
import json
import sys

from benchmarks import shapes
from benchmarks.measure import DRIFTGATE, measure, meets

FULL_SIZE = 1_000_000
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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=FULL_SIZE, help="a side; the targets are for the default")
    parser.add_argument("--no-recipe", action="store_true", help="skip the recipe, which takes minutes")
    options = parser.parse_args()
    baseline, sample, schema = shapes.write(options.rows)
    ours = measure([DRIFTGATE, "compare", baseline, sample, "--schema", schema, "--json"], repeats=3)
    floor = measure([sys.executable, "-c", FLOOR, baseline, sample], repeats=3)
    print(f"{options.rows:,} rows a side, 35 numerical and 15 categorical columns")
    print(f"driftgate {ours}\nfloor     {floor}")
    met = [meets("peak MB", ours.peak_mb, at_most=500)]
    if options.rows >= FULL_SIZE:
        met.append(meets("times the floor", ours.wall / floor.wall, at_most=3))
    if not options.no_recipe:
        recipe = measure([sys.executable, "-m", "benchmarks.recipe", baseline, sample])
        print(f"recipe    {recipe}")
        difference = greatest_difference(json.loads(ours.output)["result"], json.loads(recipe.output))
        met.append(meets("greatest difference from the recipe", difference, at_most=1e-6))
        if options.rows >= FULL_SIZE:
            met.append(meets("times faster than the recipe", recipe.wall / ours.wall, at_least=25))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
