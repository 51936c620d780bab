"""Readers for corpora and lexicons."""
