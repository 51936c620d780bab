"""Finding the table in a sheet or a text file: its header, and the rows that are not data."""
