"""Figures on Matplotlib axes. Each function draws on ``ax``, or on new axes, and returns them."""

from rosenblatt.api.plots import effects, importances
from rosenblatt.course.api.plots import (
    adaline_rates,
    animation,
    boundaries,
    decision_regions,
    learning_curve,
    margins,
)

__all__ = [
    "adaline_rates",
    "animation",
    "boundaries",
    "decision_regions",
    "effects",
    "importances",
    "learning_curve",
    "margins",
]
