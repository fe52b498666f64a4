# Read by `dagster dev` in a checkout, when DAGSTER_HOME is not set.
telemetry:
  enabled: false
nux:
  enabled: false
