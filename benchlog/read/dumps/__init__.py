"""The settings that a log prints. Its text is only ever matched, never evaluated, and each line is looked at once."""
