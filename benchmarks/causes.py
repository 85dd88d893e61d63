"""What finding causes adds to the `compare` command on a million rows a side, healthy and broken.

The difference of two commands would drown in noise, so the steps that explain are clocked as they run.

Usage: python -m benchmarks.causes [ROWS]
"""

import sys
import time
from unittest.mock import patch

import numpy as np
import pyarrow.parquet as pq

import driftgate
from benchmarks import scenarios, shapes
from benchmarks.measure import DRIFTGATE, measure, meets
from driftgate_monitors.drift import column, result
from driftgate_monitors.statistics import breaks


def explaining_seconds(*files):
    """Of CPU. A column is examined on one thread, and the columns together on all."""
    spent = []

    def clocked(module, name, clock):
        function = getattr(module, name)

        def call(*arguments):
            start, value = clock(), function(*arguments)
            spent.append(clock() - start)
            return value

        return patch.object(module, name, call)

    with (
        clocked(column, "_examine", time.thread_time),
        clocked(breaks, "respellings", time.thread_time),
        clocked(result, "_explain", time.process_time),
    ):
        run = driftgate.compare(*files)
    print(f"causes: {sorted(row['cause']['kind'] for row in run.result['columns'] if row['cause'])}")
    return sum(spent)


def main(rows="1000000"):
    baseline, healthy, schema = shapes.write(int(rows))
    broken = healthy.with_name("broken.parquet")
    if not broken.exists():
        table, rng = pq.read_table(healthy), np.random.default_rng(0)
        for kind in scenarios.KINDS:
            table = scenarios.inject(kind, rng, table).table
        pq.write_table(table, broken)
    met = []
    for label, sample in (("no drift", healthy), ("seven faults", broken)):
        whole = measure([DRIFTGATE, "compare", baseline, sample, "--schema", schema, "--json"], exits=(0, 1))
        spent = explaining_seconds(baseline, sample, schema)
        print(f"{label}: {whole}, of which causes take {spent:.3f} s CPU")
        met.append(meets(f"{label}: % added by causes", 100 * spent / (whole.cpu - spent), at_most=15))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
