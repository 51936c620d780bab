"""The sequence tagger, which gives each word of a text a tag. docs/tagging.md describes its use.

Start at ``model.py``, where ``TaggerModel`` takes sentences through training and tagging. The algorithm
itself is in ``perceptron/learning.py``.

What callers use:

- ``estimator.py``: the public class ``Tagger``, a thin wrapper around a ``TaggerModel`` and its settings.
- ``api/``: ``read_corpus``, and one function for each command under ``rosenblatt tagger``.
- ``views.py``, ``description.py``: the results of those commands, and of ``inspect``.

The way that the data takes:

1. ``corpora/`` reads a file of tagged sentences, or ``splitting/`` cuts raw text into sentences and tokens.
2. ``features/`` checks the tokens, and hashes all that the tagger can see of them.
3. ``perceptron/`` learns the weights, and finds the best tags.
4. ``raw.py`` gives the tags of raw text their offsets, and ``scoring/`` compares tags with the true ones.

Beside those steps, ``spans.py`` knows entity tags such as B-PER, ``characters.py`` knows Unicode, and
``packing.py`` and ``older_files.py`` store a model.
"""
