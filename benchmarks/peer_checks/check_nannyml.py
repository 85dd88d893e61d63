"""NannyML's univariate Kolmogorov-Smirnov and Jensen-Shannon checks. See benchmarks/peers.py.

By default it cuts each side into ten chunks. A column is flagged if any chunk of the sample raises an alert.
"""

import os

os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"

from nannyml import UnivariateDriftCalculator


def flagged(baseline, sample):
    calculator = UnivariateDriftCalculator(
        column_names=list(baseline),
        treat_as_categorical=list(baseline.select_dtypes(exclude="number")),
        continuous_methods=["kolmogorov_smirnov", "jensen_shannon"],
        categorical_methods=["jensen_shannon"],
    )
    table = calculator.fit(baseline).calculate(sample).filter(period="analysis").to_df()
    alerts = table.xs("alert", axis="columns", level=2)
    return [name for name in baseline if alerts[name].any(axis=None)]
