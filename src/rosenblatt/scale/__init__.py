"""More rows than fit in memory: the row store, checkpoints, and parameter mixing on Dask."""
