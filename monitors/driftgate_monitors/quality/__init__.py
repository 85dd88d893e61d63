"""What the monitors of stability, data quality and volume share."""
