"""Runs the drift monitors on arrays, as a user would."""

import numpy as np
import pandas as pd
import pytest

import driftgate
from driftgate_monitors.drift.named_tests import TESTS
from driftgate_monitors.statistics.numbers import Numbers

ALL_TESTS = list(TESTS)


def field(name="x", data_class="numerical", role="predictor", **keys):
    kind = "double" if data_class == "numerical" else "string"
    base = {"name": name, "type": ["null", kind], "dataClass": data_class, "role": role}
    return base | {"driftCandidate": True} | keys


def compare(baseline, sample, monitor="data_drift", tests=None, **keys):
    """One column, `x`, which is numerical if the baseline's values are numbers."""
    baseline, sample = (pd.DataFrame({"x": side}) for side in (baseline, sample))
    keys.setdefault("data_class", "numerical" if baseline["x"].dtype.kind in "fiu" else "categorical")
    parameters = None if tests is None else {"tests": tests}
    return driftgate.compare(baseline, sample, [field(**keys)], monitor, parameters=parameters)


def row(run, column="x"):
    assert run.verdict != "error", run.findings
    return next(each for each in run.result["columns"] if each["column"] == column)


def summary(run, column="x"):
    tests = run.result.get("data_drift") or run.result["concept_drift"]
    values = next(test["values"] for test in tests if test["test_type"] == "summary")
    return (values["numerical_comparisons"] | values["categorical_comparisons"])[column]


def failed_rules(run, column="x"):
    return {f.rule.rpartition(":")[2] for f in run.findings if f.severity == "fail" and f.column == column}


def close_to(expected, **tolerance):
    """`pytest.approx` for figures among which are nulls and text."""
    if isinstance(expected, dict):
        return {key: close_to(value, **tolerance) for key, value in expected.items()}
    return pytest.approx(expected, **tolerance) if isinstance(expected, float) else expected


def numbers(values):
    return Numbers(np.sort(np.asarray(values, float)))
