"""LLM back ends (an OpenAI-compatible endpoint or a local model) and the budgeted client."""
