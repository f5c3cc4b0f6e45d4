"""Flags, API arguments and `benchlog.toml`, checked and merged into one `Settings`."""

from benchlog.settings.effective import ANY_METRIC, WINDOW_KEYS, Bound, Cut, Options, Settings, overlay, settings_from
from benchlog.settings.options import CHOICES, GATE_CHECKS, checked, gather_options

__all__ = [
    "ANY_METRIC",
    "CHOICES",
    "GATE_CHECKS",
    "WINDOW_KEYS",
    "Bound",
    "Cut",
    "Options",
    "Settings",
    "checked",
    "gather_options",
    "overlay",
    "settings_from",
]
