"""Pretrained encoders, which turn texts and words into vectors. docs/vectors.md describes their use.

Start at ``opening.py``, which gives an ``Encoder`` (``encoder.py``). Beneath those, ``files.py`` finds an
encoder's files, ``conventions.py`` reads how to use them, ``network.py`` and ``layers.py`` run them, and
``cache.py`` remembers the results. A saved model keeps only an ``EncoderRecord`` (``record.py``).
"""
