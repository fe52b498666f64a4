"""The paper's labeller: describe each side, order the activities by embedding, then judge them in blocks."""
