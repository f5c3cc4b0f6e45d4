"""Names read together. `g8` alone may mean anything, but beside `g2` and `g4` it counts GPUs.

Paths that differ only in their numbers are siblings, and form a family. A number with several values in a family is a
ladder. Families whose counts are spelled alike, whatever their words, are relatives. Start at `study`.
"""
