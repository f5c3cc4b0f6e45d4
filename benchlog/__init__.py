"""Throughput, latency and speedup from ML benchmark logs.

The names in `__all__`, here and in `benchlog.record`, are the public API. Every other module is internal.
"""

from typing import TYPE_CHECKING

from benchlog.errors import BenchlogError
from benchlog.versions import RELEASE

if TYPE_CHECKING:
    from benchlog.api import compare, diff, load, outliers, parse, trend
    from benchlog.results import Comparison, Diff, Outliers, Results, Trend

__version__ = RELEASE
__all__ = [
    "BenchlogError",
    "Comparison",
    "Diff",
    "Outliers",
    "Results",
    "Trend",
    "compare",
    "diff",
    "load",
    "outliers",
    "parse",
    "trend",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Load the analyzer on first use, so that `--help` and `benchlog.record` do not pay for it."""
        if name not in __all__:
            raise AttributeError(f"module 'benchlog' has no attribute {name!r}")
        from benchlog import api

        return getattr(api, name)
