"""The demo: a model-written sample, and the study that holds it."""
