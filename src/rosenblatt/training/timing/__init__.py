"""Dated rows: finding a table's time and its series, and judging models by how they predict later rows."""
