"""Drop-in replacements for scripts that teams already run."""
