"""Papers: reading them from files and arXiv, deduplication, and Related Work detection."""
