"""``rosenblatt serve``: a saved model that answers other programs. Start at ``service.py``."""
