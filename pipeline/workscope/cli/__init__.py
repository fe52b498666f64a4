"""Thin commands. Heavy imports happen inside them, so that help is instant."""
