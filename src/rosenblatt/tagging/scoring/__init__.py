"""Comparing predicted tags with true ones: by token (``evaluation.py``), or by offset (``alignment.py``)."""
