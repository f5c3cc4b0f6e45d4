"""One HTML page that works offline, for results or for verdicts."""
