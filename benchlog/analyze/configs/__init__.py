"""Runs to configs: pooling, selection, speedup and ranking."""
