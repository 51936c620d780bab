"""The work behind ``compare``: rosenblatt's learners and scikit-learn's, scored on the same folds.

``ours`` and ``peers`` each list their learners as ``Contender`` objects, and ``contest`` runs them all.
"""
