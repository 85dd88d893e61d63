"""Finding, loading and calling monitors and signals."""
