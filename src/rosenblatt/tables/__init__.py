"""From a file's columns to features, a trained model and its scores."""
