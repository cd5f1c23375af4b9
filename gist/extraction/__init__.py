"""Partial taxonomies from Related Work sections (App. B)."""
