"""What the tagger sees of a token: templates, a lexicon, word vectors and the caller's own features.

Start at ``templates.py``. A ``Batch`` (``batches.py``) gathers all of these for a number of sentences.
"""
