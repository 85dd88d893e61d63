"""CPU seconds and peak memory of every monitor, source and command, and of awkward data, beside a plain case.

It looks for gaps, and has no target. A case that ends in `error` stops it.

Usage: python -m benchmarks.survey [WORD ...]   for the cases whose names hold one of the words
"""

import sys
from functools import partial

from benchmarks import monitors, survey_data
from benchmarks.measure import DRIFTGATE, measure, measure_with_workers
from driftgate.plugins.registry import Registry

IN_PYTHON = """\
import driftgate, pandas
frames = [pandas.read_parquet(name)[:{rows}] for name in ("baseline.parquet", "sample.parquet")]
for _ in range({calls}):
    run = driftgate.compare(*frames, "schema.avsc")
    assert run.verdict != "error", run.findings
"""
FRAMES = {"pandas frames": (survey_data.ROWS, 1), "20 calls on 800 rows": (800, 20)}
WITH_WORKERS = (["run", "m/data_drift"], ["run"], ["tick"])
ON_A_PROJECT = (["check"], ["runs"], ["tickets"], ["snapshots"], ["monitors"], ["--help"])


def compare(shape, *options, schema=("--schema", "schema.avsc")):
    command = [DRIFTGATE, "compare", "baseline.parquet", "sample.parquet", *schema, *options]
    return measure(command, cwd=survey_data.write(shape), exits=(0, 1))


def from_source(kind):
    """The sample alone comes from the source."""
    call = f"driftgate.compare('baseline.parquet', {survey_data.source(kind)!r}, 'schema.avsc')"
    return in_python(f"import driftgate; run = {call}; assert run.verdict != 'error', run.findings")


def in_python(code):
    return measure([sys.executable, "-c", code], cwd=survey_data.write("plain"))


def with_workers(arguments):
    return measure_with_workers([DRIFTGATE, *arguments], survey_data.project(), exits=(0, 1))


def command(arguments):
    return measure([DRIFTGATE, *arguments], cwd=survey_data.write("plain"), exits=(0, 1))


def cases():
    yield "plain: compare, data_drift, Parquet", partial(compare, "plain")
    for shape in list(survey_data.SHAPES)[1:]:
        yield f"shape: {shape}", partial(compare, shape)
    for name in Registry().names():
        options = ("--monitor", name, *monitors.PARAMETERS.get(name, ()))
        if name != "data_drift":
            yield f"monitor: {name}", partial(compare, "plain", *options)
    for shape in ("drifted", "wide"):
        both = ("--monitor", "data_quality", "--monitor", "stability")
        yield f"monitor: data_quality and stability, {shape}", partial(compare, shape, *both)
    yield "option: no schema", partial(compare, "plain", schema=())
    yield "option: 12 segments", partial(compare, "plain", "--segment-by", "category_2")
    yield "option: report, drifted", partial(compare, "drifted", "--report", "report.html")
    for kind in survey_data.SOURCES:
        yield f"source: {kind}", partial(from_source, kind)
    for name, (rows, calls) in FRAMES.items():
        yield f"Python: {name}", partial(in_python, IN_PYTHON.format(rows=rows, calls=calls))
    for arguments in WITH_WORKERS:
        yield f"command: {' '.join(arguments)}", partial(with_workers, arguments)
    for arguments in ON_A_PROJECT:
        yield f"command: {' '.join(arguments)}", partial(command, arguments)


def main():
    words, plain, total = sys.argv[1:], None, 0
    print(f"{survey_data.ROWS:,} rows a side by 15 predictors, one drifted; 'wide' is 1,500 by 1,000")
    print(f"{'case':48}{'CPU s':>7}{'x plain':>9}{'MB':>6}")
    for name, run in cases():
        if plain and words and not any(word in name for word in words):
            continue
        cost = run()
        plain, total = plain or cost, total + cost.cpu
        print(f"{name:48}{cost.cpu:7.2f}{cost.cpu / plain.cpu:9.1f}{cost.peak_mb:6.0f}", flush=True)
    print(f"{'all':48}{total:7.2f}")


if __name__ == "__main__":
    main()
