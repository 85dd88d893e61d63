"""The built-in monitors, and the statistics that they share."""
