"""Marking tables of steps against the true run. Start at ``tables``, and for files at ``classwork``."""
