"""The project file, its validation, and monitor snapshots."""
