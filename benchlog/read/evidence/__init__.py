"""What a file says of why its run was slow. It is looked for only where `diff` or `explain` asks."""
