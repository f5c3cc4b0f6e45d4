"""What a log says around its steps: its header, its attempts and its ending."""
