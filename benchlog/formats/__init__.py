"""Log formats as data: their schema, the built-in files and the order of trust."""
