"""The version of benchlog, and those of what users store."""

from typing import Final

RELEASE: Final = "2.2.0"
# Each of these has a frozen sample under tests/frozen.
SCHEMA_VERSION: Final = 1
RECORDER_VERSION: Final = 1
