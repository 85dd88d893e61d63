"""Evidently's drift preset, with its defaults. See benchmarks/peers.py."""

import os

os.environ |= {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1"}

from evidently import Report
from evidently.presets import DataDriftPreset


def flagged(baseline, sample):
    report = Report([DataDriftPreset()], include_tests=True).run(sample, baseline)
    tests = [test for test in report.dict()["tests"] if test["id"] == "drift"]
    return [test["metric_config"]["params"]["column"] for test in tests if test["status"] == "FAIL"]
