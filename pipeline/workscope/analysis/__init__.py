"""What is derived from the scores: wages, education, other indices, sensitivity."""
