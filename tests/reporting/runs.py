"""Small runs of every kind of monitor."""

from functools import cache

import numpy as np
import pandas as pd

import driftgate


def loans(seed, rows=600, broken=False):
    """When broken, the south's amounts are in cents, ages go missing, and the model is worse and unfair."""
    random = np.random.default_rng(seed)
    region, gender = random.choice(["north", "south", "east"], rows), random.choice(["f", "m"], rows)
    amount, age = random.lognormal(7, 1, rows), random.integers(18, 90, rows).astype(float)
    signal = random.normal(size=rows)
    truth = signal * (-0.3 if broken else 2) + random.logistic(size=rows)
    if broken:
        amount[region == "south"] *= 100
        age[random.random(rows) < 0.3] = np.nan
    return pd.DataFrame(
        {
            "amount": amount,
            "age": age,
            "signal": signal,
            "region": region,
            "gender": gender,
            "shap_age": random.normal(0, 5 if broken else 1, rows),
            "shap_amount": random.normal(0, 1, rows),
            "score": 1 / (1 + np.exp(-2 * signal + 2 * broken * (gender == "f"))),
            "candidate_score": random.random(rows),
            "label": (truth > 0).astype(int),
            "price": 100 + 10 * truth,
            "estimate": 100 + 20 * signal,
        }
    )


def schema(**roles):
    """The predictors, and each further column with its role."""
    roles = dict.fromkeys(("amount", "age", "signal", "region", "gender"), "predictor") | roles
    kinds = {"region": "string", "gender": "string", "label": "int"}
    fields = [
        {
            "name": name,
            "type": ["null", kinds.get(name, "double")],
            "dataClass": "categorical" if name in kinds else "numerical",
            "role": role,
            "driftCandidate": True,
            "protectedClass": name == "gender",
        }
        for name, role in roles.items()
    ]
    return {"type": "record", "name": "loans", "fields": fields}


class Drawn:
    def metrics(self, sample):
        return {
            "large_share": 0.31,
            "generic_table": [{"branch": "Leeds", "loans": 12}, {"branch": "York", "late": 0.5}],
            "generic_bar_graph": {
                "title": "Loans by region",
                "x_axis_label": "Region",
                "y_axis_label": "Loans",
                "rotated": False,
                "categories": ["north", "south"],
                "data": {"2025": [1, 2], "2026": [3, None]},
            },
            "generic_line_graph": {"title": "Rate", "data": {"rate": [[1, 0.2], [2, 0.5]]}},
            "generic_line_graph_by_day": {"data": {"rate": [["2026-01-01", 2], ["2026-01-03", 5]]}},
            "generic_line_graph_by_month": {"data": {"rate": [["Jan", 2], ["Feb", 5]]}},
        }


_SCORED = schema(score="score", label="label")
KINDS = {
    "data_drift": {"schema": schema()},
    "segments": {"schema": schema(), "monitor": "data_drift", "segment_by": "region"},
    "stability": {"schema": schema(score="score")},
    "data_quality": {"schema": schema()},
    "volumetrics": {"schema": schema()},
    "multivariate_drift": {"schema": schema()},
    "attribution_drift": {"schema": schema(shap_age="non_predictor", shap_amount="non_predictor")},
    "metric": {"schema": schema(), "parameters": {"metrics": {"mean_amount": "avg(amount)"}}},
    "concept_drift": {"schema": _SCORED},
    "performance": {"schema": _SCORED},
    "regression": {"schema": schema(estimate="score", price="label"), "monitor": "performance"},
    "estimated_performance": {"schema": _SCORED},
    "challenger": {"schema": schema(score="score", candidate_score="score", label="label")},
    "bias": {"schema": _SCORED},
    "custom": {"monitor": Drawn, "thresholds": {"when": {"large_share": "> 0.25"}, "reason": "Too many"}},
}


@cache
def run_of(kind):
    return driftgate.compare(loans(1), loans(2, broken=True), **{"monitor": kind} | KINDS[kind])
