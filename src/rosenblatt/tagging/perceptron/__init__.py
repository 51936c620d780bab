"""The structured averaged perceptron, compiled with Numba. Start at ``learning.py``.

``learning.py`` trains, ``frozen.py`` tags with the finished weights, and both search with ``decoding.py``.
A feature's 64-bit key leads through a hash table (``index.py``) to its weights (``pool.py``).
"""
