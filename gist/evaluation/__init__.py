"""Metrics of a taxonomy against a reference (§7)."""
