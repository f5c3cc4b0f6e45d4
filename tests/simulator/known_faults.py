"""The cases that are expected to fail for some jobs, by writer and variation, each with its fault."""

from simulator.writers import FORMATS

_DECIMAL_COMMA = "a number in a line is read only up to its decimal comma, or that is taken for a thousands mark"

KNOWN_FAULTS = {(name, "decimal comma"): _DECIMAL_COMMA for name in [*FORMATS, "trainer summary"]}

WARNED_OF = {("csv", "day first at midnight")}
"""Harmless disturbances that still give a wrong figure, under a warning."""
