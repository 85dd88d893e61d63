"""The drift statistics in plain SciPy and pandas: the benchmark's yardstick, and the tests' reference.

Usage: python -m benchmarks.recipe BASELINE.parquet SAMPLE.parquet
"""

import json
import sys
import warnings

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import jensenshannon


def numerical(baseline, sample):
    baseline, sample = (pd.Series(side).dropna().astype(float) for side in (baseline, sample))
    return {
        "es_pvalue": _or_none(lambda: stats.epps_singleton_2samp(baseline, sample).pvalue),
        "js_distance": _or_none(lambda: density_distance(baseline, sample)),
        "kl_divergence": _divergence(*_equal_bins(baseline, sample)),
        "ks_pvalue": _or_none(lambda: stats.ks_2samp(baseline, sample).pvalue),
        "summary": {"baseline": baseline.describe().to_dict(), "sample": sample.describe().to_dict()},
    }


def categorical(baseline, sample):
    baseline, sample = (pd.Series(side).dropna() for side in (baseline, sample))
    counts = _counts(baseline, sample)
    return {
        "js_distance": _or_none(lambda: jensenshannon(*counts)),
        "kl_divergence": _divergence(*counts),
        "summary": {"baseline": baseline.describe().to_dict(), "sample": sample.describe().to_dict()},
    }


def numerical_on_request(baseline, sample):
    baseline, sample = (pd.Series(side).dropna().astype(float) for side in (baseline, sample))
    distance = stats.wasserstein_distance(baseline, sample)
    descriptions = {
        "mean": pd.Series.mean,
        "median": pd.Series.median,
        "min": pd.Series.min,
        "max": pd.Series.max,
        "mode": lambda side: np.nan if side.is_unique else side.mode().min(),
        "std": pd.Series.std,
        "iqr": stats.iqr,
        "skew": stats.skew,
        "kurtosis": stats.kurtosis,
    }
    return {
        "ws_distance": distance,
        "ws_scaled_distance": distance / baseline.std() if baseline.nunique() > 1 else None,
        "mw_pvalue": _or_none(lambda: stats.mannwhitneyu(baseline, sample).pvalue),
        "levene_pvalue": _or_none(lambda: stats.levene(baseline, sample).pvalue),
    } | {
        f"{name}_change": _or_none(lambda describe=describe: describe(sample) - describe(baseline))
        for name, describe in descriptions.items()
    }


def categorical_on_request(baseline, sample):
    return {"chi2_pvalue": stats.chi2_contingency(_counts(pd.Series(baseline), pd.Series(sample))).pvalue}


def density_distance(baseline, sample, weights=(None, None)):
    if np.ptp(baseline) == 0 or np.ptp(sample) == 0:
        return np.nan
    points = np.linspace(min(baseline.min(), sample.min()), max(baseline.max(), sample.max()), 100)
    sides = zip((baseline, sample), weights, strict=True)
    return jensenshannon(*(stats.gaussian_kde(side, weights=weight)(points) for side, weight in sides))


def _counts(baseline, sample):
    return pd.concat([baseline.value_counts(), sample.value_counts()], axis=1).fillna(0).to_numpy().T


def _equal_bins(baseline, sample):
    edges = np.linspace(min(baseline.min(), sample.min()), max(baseline.max(), sample.max()), 6)[1:-1]
    return [np.bincount(np.digitize(side, edges, right=True), minlength=5) for side in (baseline, sample)]


def _divergence(baseline, sample):
    forward = _or_none(lambda: stats.entropy(baseline, sample))
    return _or_none(lambda: stats.entropy(sample, baseline)) if forward is None else forward


def _or_none(compute):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            value = float(compute())
        except np.linalg.LinAlgError:
            return None
    return value if np.isfinite(value) else None


def main(baseline_path, sample_path):
    baseline, sample = pd.read_parquet(baseline_path), pd.read_parquet(sample_path)
    figures = {}
    for name in baseline:
        compare = numerical if pd.api.types.is_numeric_dtype(baseline[name]) else categorical
        figures[name] = compare(baseline[name], sample[name])
    json.dump(figures, sys.stdout, default=int)


if __name__ == "__main__":
    main(*sys.argv[1:])
