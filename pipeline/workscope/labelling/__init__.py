"""The labellers, and deciding what they are given."""
