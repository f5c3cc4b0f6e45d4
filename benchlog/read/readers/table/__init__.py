"""Metrics as CSV, TSV, JSON lines or printed columns."""
