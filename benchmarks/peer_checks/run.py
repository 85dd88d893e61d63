"""Runs a peer's check, under that peer's interpreter, on each pair of Parquet files.

Usage: python run.py PEER BASELINE SAMPLE [BASELINE SAMPLE ...]
"""

import json
import runpy
import sys
import warnings
from pathlib import Path

import pandas as pd

flagged = runpy.run_path(str(Path(__file__).with_name(f"check_{sys.argv[1]}.py")))["flagged"]
warnings.simplefilter("ignore")
for paths in zip(sys.argv[2::2], sys.argv[3::2], strict=True):
    frames = [pd.read_parquet(path) for path in paths]
    try:
        print(json.dumps(flagged(*frames)))
    except Exception as error:
        print(f"{paths[1]}: {error!r}", file=sys.stderr)
        print("null")
