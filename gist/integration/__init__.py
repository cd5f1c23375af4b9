"""Integrate partial taxonomies into one rooted DAG (§3.3.1, §3.4)."""
