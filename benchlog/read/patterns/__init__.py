"""A format's patterns applied to text, which gives columns of numbers."""
