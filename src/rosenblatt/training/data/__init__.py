"""Training rows: read once, split, encoded, and kept in memory or on disk."""
