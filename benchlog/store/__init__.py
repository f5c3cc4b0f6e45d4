"""The results document, in both directions."""
