"""The course's results as documents, JSON, figures and pages. Start at ``traces``.

Throughout, ``say(name, *values)`` gives a sentence from ``wording`` in the reader's language, and
``show(number)`` writes a number or a vector in the run's format.
"""
