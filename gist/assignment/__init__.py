"""Assign papers to concepts."""
