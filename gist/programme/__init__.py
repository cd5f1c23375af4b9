"""Conference sessions from accepted papers."""
