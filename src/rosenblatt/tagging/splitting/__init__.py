"""Splitting raw text into sentences and tokens: by ``rules.py``, or as a corpus does (``learned.py``)."""
