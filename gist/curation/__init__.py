"""The curator's decisions, and how they override the model."""
