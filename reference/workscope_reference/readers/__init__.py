"""One reader per publisher: bytes in, checked frames out."""
