"""From stored conversations and labels to one whole set of results."""
