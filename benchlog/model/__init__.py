"""Plain typed data: what flows between the stages."""
