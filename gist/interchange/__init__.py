"""Reading and writing taxonomies in standard formats."""
