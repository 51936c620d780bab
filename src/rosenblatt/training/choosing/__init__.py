"""Choosing a run's learner, and then a table's terms in the way that suits that learner."""
