"""Cells become typed columns, and terms make features of those."""
