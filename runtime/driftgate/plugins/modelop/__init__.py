"""Running monitors that were written for ModelOp Center, unchanged."""
