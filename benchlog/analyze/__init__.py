"""Readings to runs, configs, speedups and verdicts. It never sees the text of a log."""
