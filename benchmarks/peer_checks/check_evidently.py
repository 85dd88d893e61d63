"""Evidently's drift preset, with its defaults. See benchmarks/peers.py."""

import json
import os
import sys
import warnings

os.environ |= {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1"}

import pandas as pd
from evidently import Report
from evidently.presets import DataDriftPreset


def flagged(baseline, sample):
    report = Report([DataDriftPreset()], include_tests=True).run(sample, baseline)
    tests = [test for test in report.dict()["tests"] if test["id"] == "drift"]
    return [test["metric_config"]["params"]["column"] for test in tests if test["status"] == "FAIL"]


warnings.simplefilter("ignore")
for paths in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    frames = [pd.read_parquet(path) for path in paths]
    try:
        print(json.dumps(flagged(*frames)))
    except Exception as error:
        print(f"{paths[1]}: {error!r}", file=sys.stderr)
        print("null")
