"""One run: rows (in memory, on disk or on Dask), a learner, and watchers."""
