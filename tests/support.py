"""Small projects for tests, and the real command to run on them."""

import json
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from threading import Event

import numpy as np
import pandas as pd
import yaml

from driftgate.project.loading import load_project
from driftgate.scheduling import service
from driftgate.scheduling.manual import run_now
from driftgate.store.connection import Store

COMMAND = [sys.executable, "-m", "driftgate"]


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def driftgate(*arguments, cwd=None, exit=0):
    """Runs the command, and checks its exit code and that it showed no traceback of its own."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == exit, done.stdout + done.stderr
    assert "runtime/driftgate" not in done.stderr, done.stderr
    return done


def driftgate_json(*arguments, **options):
    return json.loads(driftgate(*arguments, "--json", **options).stdout)


def rows(seed, count=400, shift=0.0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {"amount": random.normal(shift, 1, count), "region": random.choice(["n", "s"], count)}
    )


def write_project(folder, monitors=None, model=None, **top):
    """One model `m`, by default with a nightly `drift` on two healthy files, unless they are there."""
    for name, seed in (("baseline", 1), ("sample", 2)):
        if not (folder / f"{name}.parquet").exists():
            rows(seed).to_parquet(folder / f"{name}.parquet")
    defined = {
        "baseline": "baseline.parquet",
        "sample": "sample.parquet",
        "schedule": {"cron": "0 0 * * *"},
        "monitors": monitors or {"drift": {"monitor": "data_drift"}},
    }
    project = {"version": 1, "scheduler": {"retry_after": []}, "models": {"m": defined | (model or {})}}
    (folder / "driftgate.yaml").write_text(yaml.safe_dump(project | top, sort_keys=False))
    return folder / "driftgate.yaml"


def open_store(path):
    return closing(Store(load_project(path).store_url))


def tick(path, at=None):
    """The runs of one tick, in this process."""
    with open_store(path) as store:
        return list(service.tick(store, load_project(path), utc(at) if isinstance(at, str) else at, Event()))


def run(path, at="2026-01-01"):
    """The attempts of one manual run of the whole project, in this process."""
    project = load_project(path)
    return run_now(project, project.select(None), utc(at), signal=False)
