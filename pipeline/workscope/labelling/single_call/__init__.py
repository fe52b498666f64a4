"""The `llm` labeller: one call a conversation, with the whole catalogue as a cached prefix."""
