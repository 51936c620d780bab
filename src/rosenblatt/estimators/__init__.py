"""The public classes: thin shells around a model, in scikit-learn's manner."""
