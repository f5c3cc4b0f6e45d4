"""Flat rows, one table model, and its writers."""
