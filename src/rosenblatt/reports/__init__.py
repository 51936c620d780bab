"""The text, tables and figures about a trained model, for the terminal and for HTML reports.

Throughout, ``facts`` is the dict that a command's ``--json`` prints, and ``say`` words a named sentence in
the reader's language. What depends on the task comes from that task's folder in ``presenters``.

A "term" is one summand of the score: a column, or a pair of columns. Its "effect" is the function that gives
what it adds to a row's score, and its "mean effect" is that function's mean absolute size, or importance.
"""
