"""BM25, dense, hybrid and taxonomy-routed search (§6)."""
