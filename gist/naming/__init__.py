"""Names of facet headings and definitions of concepts, written by an LLM."""
