"""What differs between two configs: their figures, timers, settings and clues."""
