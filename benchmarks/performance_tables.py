"""How often the tables of the monitors that read labels fail a healthy model, and catch a faulty one."""

import argparse
from collections.abc import Callable
from functools import partial

import pandas as pd

import driftgate
from benchmarks import models

MOST_FALSE_ALARMS = 0.01
Model = Callable[..., pd.DataFrame]


def _contest(seed: int, rows: int, noise: float = 0.4) -> pd.DataFrame:
    frame = models.binary(seed, rows)
    candidate = models.with_noise(frame.score, seed + 10**6, noise)
    return frame.assign(score=models.with_noise(frame.score, seed, 0.4), candidate_score=candidate)


def _unfair(seed: int, rows: int) -> pd.DataFrame:
    frame = models.binary(seed, rows)
    return frame.assign(score=frame.score.where(frame.group != "f", frame.score**2))


def _harder(seed: int, rows: int) -> pd.DataFrame:
    frame = models.binary(seed, 4 * rows)
    return frame[frame.score.between(0.15, 0.85)].head(rows)


HEALTHY: dict[str, Model] = {
    "binary": models.binary,
    "rare": partial(models.binary, intercept=-4.5),
    "weighted": lambda seed, rows: models.weighted(models.binary(seed, rows), seed),
    "multiclass": models.multiclass,
    "regression": models.regression,
    "skewed": partial(models.regression, skewed=True),
}
# For each monitor: its healthy models, and a fault with the model of its baseline.
CASES: dict[str, tuple[dict[str, Model], Model]] = {
    "performance": (HEALTHY, partial(models.binary, a=0.5)),
    "concept_drift": (HEALTHY, partial(models.binary, b=-0.8)),
    "estimated_performance": ({name: HEALTHY[name] for name in ("binary", "rare", "multiclass")}, _harder),
    "bias": ({name: HEALTHY[name] for name in ("binary", "weighted")}, _unfair),
    "challenger": ({"equal": _contest}, partial(_contest, noise=1.2)),
}


def verdicts(monitor: str, before: Model, now: Model, sizes: tuple[int, int], trials: int) -> pd.Series:
    found = []
    for trial in range(trials):
        baseline, sample = before(2 * trial, sizes[0]), now(2 * trial + 1, sizes[1])
        found.append(driftgate.compare(baseline, sample, models.schema(sample), monitor).verdict)
    return pd.Series(found).value_counts().reindex(["fail", "warn", "inconclusive", "error"], fill_value=0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("monitors", nargs="*", default=list(CASES))
    parser.add_argument("--trials", type=int, default=200)
    given, missed = parser.parse_args(), False
    for monitor in given.monitors:
        healthy, fault = CASES[monitor]
        counts = []
        for name, model in healthy.items():
            for sizes in ((2000, 200), (200, 2000)) if len(healthy) > 2 else ((30, 200), (30, 2000)):
                counts.append(verdicts(monitor, model, model, sizes, given.trials))
                print(f"  {name}, {sizes[0]} + {sizes[1]} rows: {counts[-1].to_dict()} of {given.trials}")
        runs, total = len(counts) * given.trials, sum(counts)
        caught = verdicts(monitor, models.binary, fault, (2000, 1000), 50)["fail"]
        print(
            f"{monitor}: {total['fail'] / runs:.2%} false alarms in {runs:,} runs "
            f"(target: at most {MOST_FALSE_ALARMS:.0%}); its fault is caught in {caught} of 50"
        )
        missed |= total["fail"] / runs > MOST_FALSE_ALARMS or total["error"] > 0
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
