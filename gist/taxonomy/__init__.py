"""Concepts, edges, evidence and diffs: plain typed values."""
