"""A run's records to its figures and diagnoses."""
