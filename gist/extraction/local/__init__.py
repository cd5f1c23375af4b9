"""The trained extractor that runs without a language model."""
