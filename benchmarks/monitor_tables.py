"""False alarms of the default tables of the monitors in docs/monitors.md, through `driftgate.compare`.

Usage: python -m benchmarks.monitor_tables [--seed N] [--share SHARE_OF_RUNS] [--only MONITOR ...]
"""

import argparse
import sys
from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa

import driftgate
from benchmarks.measure import meets
from benchmarks.shapes import draw

# Baseline rows, sample rows, columns, runs. Small samples get most: there every change looks large.
SIZES = ((800, 50, 5, 400), (50, 50, 20, 200), (800, 200, 20, 200), (50, 5000, 5, 150), (5000, 5000, 20, 50))
AGGREGATES = ("avg({})", "quantile_cont({}, 0.95)", "max({})", "stddev({})", "avg(({} > 3)::INT)")


def plain(monitor, rng, *size):
    return driftgate.compare(*draw(rng, *size), monitor)


def metric(rng, *size):
    baseline, sample, schema = draw(rng, *size[:2], 20)
    names = [field["name"] for field in schema["fields"] if field["dataClass"] == "numerical"]
    metrics = {f"m{at}": AGGREGATES[at].format(rng.choice(names)) for at in rng.permutation(5)[:2]}
    return driftgate.compare(baseline, sample, schema, "metric", parameters={"metrics": metrics})


def attribution_drift(rng, *size):
    """The numerical columns, about their median and on like scales, stand in for attributions."""
    baseline, sample, _ = draw(rng, *size)
    both = pa.concat_tables([baseline, sample]).to_pandas().select_dtypes("number")
    both = (both - both.median()).assign(noise=rng.normal(size=len(both)), more=rng.laplace(size=len(both)))
    both = (both / both.abs().mean() * rng.exponential(size=both.shape[1])).add_prefix("shap_")
    return driftgate.compare(both[: len(baseline)], both[len(baseline) :], None, "attribution_drift")


def volumetrics(rng, baseline_rows, sample_rows, _):
    """Rows arrive at random, at one rate, for whole days. A day has few, so that chance counts."""
    per_day, sides = sample_rows / 10, []
    for days in (max(1, round(baseline_rows / sample_rows * 10)), 1):
        seconds = 1_767_225_600 + rng.uniform(0, days * 86_400, max(1, rng.poisson(per_day * days)))
        sides.append(pa.table({"at": seconds.astype("datetime64[s]")}))
    return driftgate.compare(
        *sides, [{"name": "at", "type": "string", "role": "prediction_date"}], "volumetrics"
    )


RUNS = {
    **{name: partial(plain, name) for name in ("stability", "data_quality", "multivariate_drift")},
    **{run.__name__: run for run in (attribution_drift, metric, volumetrics)},
}


def false_alarms(name, rng, share):
    total = Counter()
    for *size, runs in SIZES:
        done = [RUNS[name](rng, *size) for _ in range(max(1, round(runs * share)))]
        verdicts = Counter(run.verdict for run in done)
        rules = Counter(finding.rule.rpartition(":")[2] for run in done for finding in run.findings)
        print(f"     {name}, sizes {size}: {dict(verdicts)} {dict(rules) or ''}")
        total += verdicts
    alarms = 100 * (1 - total["pass"] / total.total())
    label = f"{name}, no change, {total.total()} runs"
    failed = meets(f"{label}: % that fail", alarms - 100 * total["warn"] / total.total(), at_most=1)
    return meets(f"{label}: % that warn or fail", alarms, at_most=2) and failed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--share", type=float, default=1.0)
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS), metavar="MONITOR")
    options = parser.parse_args()
    met = [false_alarms(name, np.random.default_rng(options.seed), options.share) for name in options.only]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
