"""Fetching papers from arXiv within its rate limits."""
