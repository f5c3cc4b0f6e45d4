"""The versions of what users store. Each has a frozen sample under tests/frozen."""

from typing import Final

SCHEMA_VERSION: Final = 1
RECORDER_VERSION: Final = 1
