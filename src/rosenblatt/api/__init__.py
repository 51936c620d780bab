"""The public functions for tables. Each command parses its flags, calls one of them, and prints."""
