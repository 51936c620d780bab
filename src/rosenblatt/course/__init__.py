"""The course: learning rules worked step by step in exact arithmetic, with proofs, exercises and marking.

Start at ``rules/perceptron.py``, in which each line is a line of the textbook, and then read
``api/tracing.py``, which runs it. Each part imports only from those listed below it.

=================  ==========================================================================
``api/``           The public functions and classes, and the work behind each command.
``views/``         Results as documents, JSON, figures and pages (filled into ``templates/``).
``marking/``       Reading students' tables, and marking them against the true run.
``exercises/``     The kinds of problem, and the random numbers on each sheet.
``separation.py``  Proofs that two classes can or cannot be separated by a hyperplane.
``runs/``          Whole runs of a rule: their setup, their steps and their tables.
``conventions.py`` The options on which courses differ, each declared once.
``inputs/``        Users' numbers, labels and files, read as exact fractions.
``rules/``         The learning rules themselves.
=================  ==========================================================================

Only figures, the ``textbook`` classes and the count of updates in a proof need Numba or scikit-learn. So that
``trace`` starts quickly, no ``__init__.py`` here imports anything.
"""
