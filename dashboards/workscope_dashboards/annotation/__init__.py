"""The page on which people label conversations: the only one that shows message text."""
