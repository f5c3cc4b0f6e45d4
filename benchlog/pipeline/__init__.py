"""The stages joined: from PATHs to results."""
