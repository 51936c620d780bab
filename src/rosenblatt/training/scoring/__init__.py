"""Measuring how good a model is, and warning when a score may mislead."""
