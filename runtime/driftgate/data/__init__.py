"""The extended schema, sources, windows, and the Datasets that monitors read."""
