"""From users' files to stored, redacted conversations."""
