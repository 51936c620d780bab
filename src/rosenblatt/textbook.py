"""The signatures that courses use, as presets over the same engine as the estimators."""

from rosenblatt.course.api.presets import AdalineGD, AdalineSGD, Perceptron
from rosenblatt.course.api.textbook import averaged_perceptron, plot_decision_regions

__all__ = ["AdalineGD", "AdalineSGD", "Perceptron", "averaged_perceptron", "plot_decision_regions"]
