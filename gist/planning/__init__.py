"""Select papers for extraction within a token budget (§5)."""
