from driftgate import hookimpl


@hookimpl
def driftgate_monitors():
    return {"large_loans": "large_loans.monitor"}
