"""``rosenblatt app``: a web page that leads from a spreadsheet to a model, and the server behind it.

A *project* is one uploaded file with all that the user does with it. Start at ``server.py``. The page's
own scripts are in ``static/``.
"""
