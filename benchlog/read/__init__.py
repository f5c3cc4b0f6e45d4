"""A file to readings. Only this package sees the text of a log."""
