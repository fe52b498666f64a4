"""Calling a model: the client, pacing, durable answers, cost and batches. Start at `client.Client`."""
