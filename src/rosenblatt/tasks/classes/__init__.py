"""The task of predicting one of two classes, or one of many. Start at ``task.py``."""
