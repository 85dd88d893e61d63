"""Runs the monitors that set scores against labels, as a user would."""

import driftgate
from benchmarks.models import schema


def run(monitor, baseline, sample, fields=None, thresholds=None, segment_by=None, **parameters):
    """`fields` holds changes to the schema, by column."""
    columns = schema(sample if baseline is None else baseline, **(fields or {}))
    return driftgate.compare(
        baseline, sample, columns, monitor, thresholds, parameters, segment_by=segment_by
    )


def result(*arguments, **options):
    done = run(*arguments, **options)
    assert done.verdict != "error", (done.findings, done.output)
    return done.result


def flagged(done, severity="fail"):
    assert done.verdict != "error", (done.findings, done.output)
    return {finding.column for finding in done.findings if finding.severity == severity}


def error(done):
    assert done.verdict == "error" and "Traceback" not in done.output, done.output
    return done.findings[0].reason


def noted(found, text):
    return any(text in note for note in found["notes"])


def german_credit(shared_data, monitor, thresholds=None):
    folder = shared_data / "german_credit"
    files = [
        folder / name for name in ("df_baseline_scored.json", "df_sample_scored.json", "input_schema.avsc")
    ]
    return driftgate.compare(*files, monitor, thresholds and folder / thresholds)
