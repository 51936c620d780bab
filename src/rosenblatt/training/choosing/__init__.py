"""Choosing a table's terms, in the way that suits each kind of learner."""
