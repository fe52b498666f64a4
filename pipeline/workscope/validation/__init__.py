"""Labels from people: collecting them, agreement with the labeller, correction of its bias."""
