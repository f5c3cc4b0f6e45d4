"""Records to figures, configs, speedups and verdicts. Pure functions, with no I/O."""
