"""Turning a table's cells into a model's features.

A *column* (``columns.py``, ``text.py``) parses cells as numbers, dates, categories or text. A *term*
(``terms.py``, ``curves.py``, ``splines.py``) turns the parsed values of one or two columns into features. A
``Schema`` (``schema.py``) holds a model's columns and terms, and ``inference.py`` works one out from the
training rows. A *gap* is a cell with no value.
"""
