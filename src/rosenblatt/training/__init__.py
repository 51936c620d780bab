"""Training a model: reading its rows, choosing its learner and terms, fitting it and scoring it."""
