"""Which files, attempts and readings make a run, and its status and labels."""
