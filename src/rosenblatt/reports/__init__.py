"""The text, tables and figures about a trained model, for the terminal and for HTML reports.

Throughout, ``facts`` is the dict that a command's ``--json`` prints, and ``say`` words a named sentence in
the reader's language. What depends on the task comes from that task's folder in ``presenters``.
"""
