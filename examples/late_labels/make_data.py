"""Writes 90 days of a churn model's scoring logs, and labels that arrive 30 days late.

From the 50th day the customers behave differently, though their features look the same. So drift
stays quiet, and performance fails once those days' labels have matured.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

DAYS, DAILY_ROWS, CHANGE_DAY, LABEL_DELAY = 90, 1000, 50, 30

folder = Path(__file__).parent
random = np.random.default_rng(7)
today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def customers(day: datetime, rows: int, changed: bool) -> pd.DataFrame:
    tenure, calls = random.gamma(2, 12, rows).round(), random.poisson(1.2, rows)
    score = 1 / (1 + np.exp(1 + 0.06 * tenure - 0.9 * calls))
    return pd.DataFrame(
        {
            "request_id": [f"{day:%Y%m%d}-{number}" for number in range(rows)],
            "scored_at": day + pd.to_timedelta(random.integers(0, 86_400, rows), "s"),
            "tenure_months": tenure,
            "support_calls": calls,
            "plan": random.choice(["basic", "plus", "family"], rows, p=[0.5, 0.3, 0.2]),
            "score": score,
            "label": (random.random(rows) < (0.4 * score + 0.15 if changed else score)).astype(int),
        }
    )


customers(today - timedelta(days=365), 20_000, changed=False).to_parquet(folder / "training.parquet")
(folder / "labels").mkdir(exist_ok=True)
for number in range(DAYS):
    day = today - timedelta(days=DAYS - number)
    scored = customers(day, DAILY_ROWS, changed=number >= CHANGE_DAY)
    (partition := folder / "logs" / f"date={day:%Y-%m-%d}").mkdir(parents=True, exist_ok=True)
    scored.drop(columns="label").to_parquet(partition / "scores.parquet")
    if (arrival := day + timedelta(days=LABEL_DELAY)) < today:
        known = scored[["request_id", "label"]].sample(frac=0.9, random_state=number)
        known.to_csv(folder / "labels" / f"{arrival:%Y-%m-%d}.csv", index=False)
