"""The demo's files: a made-up loan-default model, with its training data and its scoring logs."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from driftgate.data.assets import open_assets

_SEED = 20_261
_PROJECT = """\
version: 1

# Tickets stay in the store until a schedule names a signal, such as:
# signals:
#   risk: {type: jira, url: "https://example.atlassian.net", project: MRM,
#          email: "${JIRA_EMAIL}", token: "${JIRA_TOKEN}"}

models:
  loan_default:
    snapshot: "4.2"
    schema: schema.avsc
    baseline: training.parquet
    sample: {path: logs/, window: 1d}
    schedule: {name: Nightly, every: day, at: "00:00", timezone: UTC}
    monitors:
      inputs: {monitor: data_drift}
      scores: {monitor: concept_drift}
"""


def write_project(folder: Path, today: datetime) -> Path:
    """Writes logs for the two days before `today`. In the second, incomes are in cents."""
    random = np.random.default_rng(_SEED)
    training = _applications(random, 20_000, today - timedelta(days=400), timedelta(days=180))
    training.to_parquet(folder / "training.parquet")
    for days_ago, income_unit in ((2, 1), (1, 100)):
        day = today - timedelta(days=days_ago)
        logs = _applications(random, 2_000, day, timedelta(days=1))
        logs["annual_income"] *= income_unit
        (folder / "logs").mkdir(exist_ok=True)
        logs.to_parquet(folder / "logs" / f"{day:%Y-%m-%d}.parquet")
    with open_assets({"sample": training}, None, today) as assets:
        (folder / "schema.avsc").write_text(json.dumps(assets.schema.to_json(), indent=2) + "\n")
    (folder / "driftgate.yaml").write_text(_PROJECT)
    return folder / "driftgate.yaml"


def _applications(random: np.random.Generator, rows: int, start: datetime, span: timedelta) -> pd.DataFrame:
    def pick(**shares: float) -> np.ndarray:
        return random.choice(list(shares), rows, p=list(shares.values()))

    age = np.clip(18 + random.gamma(4, 5.5, rows), 18, 85).round()
    income = random.lognormal(10.4 + 0.008 * age, 0.45).round(-2)
    amount = (income * random.beta(2, 7, rows)).round(-2) + 500
    usage = random.beta(1.6, 3, rows).round(3)
    late = random.poisson(0.1 + usage**2)
    risk = -3.4 + 2.2 * usage + 0.5 * late + 2 * amount / income - 0.015 * (age - 40)
    return pd.DataFrame(
        {
            "application_id": [f"A{number:012x}" for number in random.integers(0, 2**48, rows)],
            "scored_at": start
            + pd.to_timedelta(np.sort(random.integers(0, span.total_seconds(), rows)), "s"),
            "age": age.astype(int),
            "annual_income": income,
            "loan_amount": amount,
            "credit_usage": usage,
            "late_payments": late,
            "years_employed": np.where(random.random(rows) < 0.06, np.nan, random.gamma(2, 3, rows).round(1)),
            "purpose": pick(car=0.3, consolidation=0.35, home=0.2, education=0.1, business=0.05),
            "housing": pick(rent=0.45, mortgage=0.4, own=0.15),
            "region": pick(north=0.3, south=0.25, east=0.25, west=0.2),
            "score": (1 / (1 + np.exp(-risk))).round(4),
        }
    )
