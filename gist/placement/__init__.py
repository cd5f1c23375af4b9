"""Rank parents for a new term (LORex)."""
