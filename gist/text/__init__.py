"""Tokens, stems, stop words, acronyms, phrases and TF-IDF."""
