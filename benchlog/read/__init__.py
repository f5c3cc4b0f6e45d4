"""Bytes to records, header facts and saved results."""
