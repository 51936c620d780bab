"""Learning on arrays: kernels, losses, training state and the epoch loop. It reads no files."""
