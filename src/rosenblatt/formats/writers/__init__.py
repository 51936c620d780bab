"""Writing tables, and making sure that a file is either whole or absent."""
