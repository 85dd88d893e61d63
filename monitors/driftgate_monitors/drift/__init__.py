"""What `data_drift` and `concept_drift` share: comparing columns one by one."""
