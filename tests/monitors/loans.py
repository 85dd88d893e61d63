"""A seeded log of a loan model, for telling stories to the monitors."""

import numpy as np
import pandas as pd

import driftgate
from tests.monitors.support import field

SCHEMA = [
    field("id", "categorical", "identifier", type="long"),
    field("income"),
    field("spend"),
    field("rating"),
    field("age", specialValues=[{"values": [-99], "purpose": "no record"}]),
    field("region", "categorical"),
    field("score", role="score"),
]


def loans(seed, rows=1000, correlation=0.7):
    random = np.random.default_rng(seed)
    first, second = random.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], rows).T
    return pd.DataFrame(
        {
            "id": seed * 10**7 + np.arange(rows),
            "income": np.exp(10 + first / 2),
            "spend": 500 + 100 * second,
            "rating": random.uniform(0, 100, rows),
            "age": np.where(random.random(rows) < 0.02, -99, random.integers(18, 80, rows)),
            "region": random.choice(["north", "south", "west"], rows, p=[0.5, 0.3, 0.2]),
            "score": random.beta(2, 5, rows),
        }
    )


def changed(frame, column, share, value):
    """With the first rows of a column set to a value."""
    return frame.assign(**{column: frame[column].mask(np.arange(len(frame)) < share * len(frame), value)})


def run(monitor, baseline, sample, schema=SCHEMA, **parameters):
    done = driftgate.compare(baseline, sample, schema, monitor, parameters=parameters)
    assert done.verdict != "error", (done.findings, done.output)
    return done


def marked(name, schema=SCHEMA, **keys):
    return [each | keys if each["name"] == name else each for each in schema]


def fired(done):
    return {(finding.rule.rpartition(":")[2], finding.column) for finding in done.findings}
