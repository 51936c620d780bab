"""A trained model in memory: how it predicts and explains, and how it is saved. Start at ``model.py``."""
