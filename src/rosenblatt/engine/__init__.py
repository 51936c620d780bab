"""The rule on arrays: kernels, training state and the epoch loop. No scikit-learn and no files."""
