"""What is said and drawn about a trained model."""
