"""The schema of every stored table, declared once. No logic and no file access."""
