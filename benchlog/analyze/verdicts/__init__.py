"""Results held against each other: pairing, the gate and trends."""
