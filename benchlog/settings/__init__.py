"""Flags, API arguments and `benchlog.toml`, checked and merged into one `Settings`."""

from benchlog.settings.effective import WINDOW_KEYS, Bound, Cut, Options, Settings, overlay, settings_from
from benchlog.settings.options import CHOICES, checked, gather_options

__all__ = [
    "CHOICES",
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
