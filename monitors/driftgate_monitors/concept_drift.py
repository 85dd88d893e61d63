"""Compares the distribution of the model's scores in the sample with the baseline."""

from typing import Any

from driftgate import Dataset, Job, default_table

from .drift import result

VERSION = "1"
PARAMETERS = result.PARAMETERS
ROLES = ["score"]
MIN_ROWS = 30
THRESHOLDS = default_table("data_drift")

_NAMES = result.Names("concept_drift", extreme="ConceptDrift_{}Value")


def metrics(baseline: Dataset, sample: Dataset, job: Job) -> dict[str, Any]:
    return result.compare_fields(baseline, sample, job.schema.with_role("score"), job.parameters, _NAMES)


def emits(job: Job) -> dict[str, list[str]]:
    return result.emitted(job.schema.with_role("score"), job.parameters, _NAMES)
