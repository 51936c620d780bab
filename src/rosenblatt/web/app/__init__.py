"""``rosenblatt app``: the page and the server behind it. Start at ``server.py``."""
