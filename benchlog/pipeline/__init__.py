"""Wiring: the inputs, one job, and the pool that runs the jobs."""
