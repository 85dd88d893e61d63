"""Compares the distribution of each predictor in the sample with the baseline."""

from typing import Any

from driftgate import Dataset, DriftgateError, Field, Job, default_table

from .causes.effects import IMPORTANCES
from .drift import result
from .quality.coverage import may_drift

VERSION = "1"
PARAMETERS = result.PARAMETERS | {"importances": IMPORTANCES}
ROLES = ["predictor"]
MIN_ROWS = 30
THRESHOLDS = default_table("data_drift")

_NAMES = result.Names("data_drift", extreme="DataDrift_{}")


def metrics(baseline: Dataset, sample: Dataset, job: Job) -> dict[str, Any]:
    if not _fields(job):
        raise DriftgateError(
            "no predictor is a drift candidate, so there is nothing to compare",
            fix='Set "driftCandidate": true on a predictor in the schema.',
        )
    return result.compare_fields(baseline, sample, _fields(job), job.parameters, _NAMES)


def emits(job: Job) -> dict[str, list[str]]:
    return result.emitted(_fields(job), job.parameters, _NAMES)


def _fields(job: Job) -> list[Field]:
    return list(filter(may_drift, job.schema))
