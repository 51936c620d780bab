"""The public classes: thin wrappers around a model, in scikit-learn's manner."""
