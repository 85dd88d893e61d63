"""Why a column changed, and where."""
