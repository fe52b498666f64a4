"""Labelling shards on several machines, with Dagster's Celery executor. Only `addresses` needs no extra."""
