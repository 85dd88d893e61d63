"""How the share of large loans has moved since the baseline."""

from driftgate import Parameter

VERSION = "1"
PARAMETERS = {
    "column": Parameter(str, default="amount", help="The column that holds a loan's size."),
    "limit": Parameter(float, default=10_000, help="A loan above this is large."),
}
MIN_ROWS = 30
THRESHOLDS = "thresholds.dmn"


def metrics(baseline, sample, job):
    column, limit = job.parameters["column"], job.parameters["limit"]
    before, now = ((data[column].dropna() > limit).mean() for data in (baseline, sample))
    return {"large_loan_share": now, "large_loan_rise": now - before}


def emits(job):
    return {"keys": ["large_loan_share", "large_loan_rise"]}
