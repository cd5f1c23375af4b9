"""The bidirectional word-box model and its training (§3.1-3.3)."""
