"""A file as text, and the numbers, timestamps and prefixes in it."""
