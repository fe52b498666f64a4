"""A local model that learns from the LLM, and takes over where it is measured to agree."""
