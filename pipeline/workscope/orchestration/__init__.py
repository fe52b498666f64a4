"""Assets, checks, jobs, schedule and sensor: the only code that imports Dagster."""
