"""What `benchlog diff` prints."""
