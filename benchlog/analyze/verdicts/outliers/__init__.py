"""Which members of a fleet are slower than their peers, or fail more often. Start at `members`."""
