"""Decoding, tables and atomic writes."""
