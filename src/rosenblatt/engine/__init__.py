"""Learning on arrays: kernels, training state and the epoch loop. It uses no scikit-learn and no files."""
