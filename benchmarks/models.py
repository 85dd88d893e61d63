"""Seeded logs of small models, with the truth beside their scores."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

CLASSES = ["ant", "bee", "cat", "dog"]


def field(name, role="predictor", data_class="numerical", **keys):
    kind = "double" if data_class == "numerical" else "string"
    return {"name": name, "type": ["null", kind], "dataClass": data_class, "role": role} | keys


def schema(frame, **changes):
    """Roles follow from the columns' names. Each keyword holds keys for the field of that name."""
    fields = []
    for name, values in frame.items():
        role = {"label": "label", "weight": "weight", "id": "identifier"}.get(name, "predictor")
        role = "score" if "score" in name else role
        numerical = values.dtype.kind == "f" or name == "weight"
        keys = {"protectedClass": name == "group"} | changes.get(name, {})
        fields.append(field(name, role, "numerical" if numerical else "categorical") | keys)
    return fields


def features(random, rows, shift=0.0):
    return pd.DataFrame(
        {
            "a": random.normal(shift, 1, rows),
            "b": random.normal(0, 1, rows),
            "region": random.choice(["north", "south", "east", "west"], rows, p=[0.4, 0.3, 0.2, 0.1]),
            "group": random.choice(["f", "m", "x"], rows, p=[0.4, 0.55, 0.05]),
        }
    )


def binary(seed, rows=2000, intercept=-1.0, shift=0.0, a=1.5, b=0.8):
    """The score is the true chance of a positive while `a` and `b` keep their defaults."""
    random = np.random.default_rng(seed)
    frame = features(random, rows, shift)
    label = random.random(rows) < expit(intercept + a * frame.a + b * frame.b)
    return frame.assign(score=expit(intercept + 1.5 * frame.a + 0.8 * frame.b), label=label.astype(int))


def multiclass(seed, rows=2000, shift=0.0):
    random = np.random.default_rng(seed)
    frame = features(random, rows, shift)
    chances = softmax(np.column_stack([2 * frame.a, 2 * frame.b, -2 * frame.a, np.zeros(rows)]), axis=1)
    label = (chances.cumsum(axis=1)[:, :-1] < random.random((rows, 1))).sum(axis=1)
    scores = {f"score_{name}": chances[:, place] for place, name in enumerate(CLASSES)}
    return frame.assign(**scores, label=np.array(CLASSES)[label])


def regression(seed, rows=2000, noise=1.0, skewed=False):
    random = np.random.default_rng(seed)
    frame = features(random, rows)
    score, errors = 10 + 2 * frame.a + frame.b, noise * random.normal(0, 1, rows)
    if skewed:
        return frame.assign(score=np.exp(score / 3), label=np.exp((score + 2 * errors) / 3))
    return frame.assign(score=score, label=score + errors)


def weighted(frame, seed=0):
    return frame.assign(weight=np.random.default_rng([seed, 1]).lognormal(0, 0.8, len(frame)))


def with_noise(scores, seed, size):
    """The same model, less sure of itself by a normal error in its log odds."""
    return expit(
        np.log(scores / (1 - scores)) + np.random.default_rng([seed, 2]).normal(0, size, len(scores))
    )
