"""``rosenblatt serve``: an HTTP service that predicts with a saved model. Start at ``service.py``."""
