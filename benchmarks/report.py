"""The size of a 50-column report at any row count, and the time that it adds to a run."""

import sys

from benchmarks import shapes
from benchmarks.measure import DRIFTGATE, measure, meets

ROWS = (1_000, 100_000, 1_000_000)
REPEATS = 3


def main(counts: list[int]) -> bool:
    met = []
    for rows in counts:
        files, report = shapes.write(rows), shapes.WORK / "report.html"
        plain = [DRIFTGATE, "compare", files.baseline, files.sample, "--schema", files.schema]
        # The fastest of the repeats has the script bundle in its cache.
        reported = measure([*plain, "--report", report], REPEATS, exits=(0, 1))
        bare = measure(plain, REPEATS, exits=(0, 1))
        print(f"{rows:,} + {rows:,} rows by 50 columns\n  without {bare}\n  with    {reported}")
        met.append(meets("size in MB", report.stat().st_size / 1e6, at_most=1.5))
        met.append(meets("seconds added", reported.wall - bare.wall, at_most=1))
    met.append(meets("size in MB when every column fails", _all_failing(), at_most=1.5))
    return all(met)


def _all_failing() -> float:
    import driftgate

    baseline, sample = (shapes.table(10_000, seed).to_pandas() for seed in (0, 1))
    changed = sample.apply(lambda column: column + "_new" if column.dtype == "str" else column * 100 + 1)
    run = driftgate.compare(baseline, changed)
    assert len({finding.column for finding in run.findings}) == 50
    return run.report(shapes.WORK / "report.html").stat().st_size / 1e6


if __name__ == "__main__":
    sys.exit(not main([int(rows) for rows in sys.argv[1:]] or list(ROWS)))
