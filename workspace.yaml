# For `dagster dev -w workspace.yaml`: the study that WORKSCOPE_STUDY names, or else the demo.
load_from:
  - python_module:
      module_name: workscope.orchestration.definitions
      location_name: workscope
