"""Paths to jobs and their labels. Nothing here opens a log."""
