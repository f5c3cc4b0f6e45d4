"""Names read together: what a field means where only its siblings can tell."""
