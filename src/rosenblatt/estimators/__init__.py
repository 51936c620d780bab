"""The public estimators. Each is a thin wrapper around a ``Model``, and follows scikit-learn's conventions.

``base`` is the root of all of them, ``row_by_row`` and ``linear`` of the perceptrons, and ``table`` of the
two for tables. ``wrapping`` converts between an estimator and its model.
"""
