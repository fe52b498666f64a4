"""Calling a model: client, pacing, durable answers, cost and batches. Knows nothing of activities."""
