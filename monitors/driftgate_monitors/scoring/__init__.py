"""Scores set against labels: what the monitors of performance, bias and concept drift share."""
