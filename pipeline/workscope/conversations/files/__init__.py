"""Opening files: archives, encodings and JSON, as streams. Nothing here knows what a conversation is."""
