"""Text encoders, model downloads and the embedding cache."""
