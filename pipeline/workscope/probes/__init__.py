"""Tests of a model under stress: a request in pieces, a poisoned history, and both turned on the labeller."""
