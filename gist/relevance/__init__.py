"""Decide which papers are on a topic."""
