"""The tagger's jobs on files. ``reading.py`` has the public ``read_corpus``; the rest serve the commands.

``tagger train`` and ``import-nltk`` are in ``training.py``, ``tag`` is in ``tagging.py``, and ``evaluate``
and ``score`` are in ``scoring.py``.
"""
