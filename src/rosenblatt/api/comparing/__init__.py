"""Our learners beside scikit-learn's, on the same folds."""
