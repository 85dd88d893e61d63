# Run `python make_data.py` here, and then `driftgate tick`.
version: 1

models:
  churn:
    baseline: training.parquet
    sample: {path: logs/, window: 1d, delay: 2h}
    labels: {path: labels/, matures_after: 30d}
    schedule: {every: day, at: "02:00"}
    monitors:
      inputs:
        monitor: data_drift
        baseline: {window: 28d}
        segment_by: plan
      outcomes:
        monitor: performance
