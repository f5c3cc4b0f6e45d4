"""Synthetic jobs whose speed is known, printed in the style of each format and then disturbed as real files are."""
