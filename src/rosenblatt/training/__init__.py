"""Training a model: reading its rows, choosing its learner and terms, fitting it and scoring it.

Start at ``pipeline.train``. These words keep one meaning throughout the package:

- The *base model* is an earlier model that a run continues, with ``--from`` or ``partial_fit``.
- *Held-out rows* are left out of the *trial fit*, which they score and calibrate. The *final fit* has them.
- *Validation folds* are cut from the other rows, to choose among penalties, terms and learners.
"""
