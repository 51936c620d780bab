"""The task of predicting an amount. Start at ``task.py``."""
