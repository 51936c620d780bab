"""Bringing the content of a tagger's file up to date. Opening any model imports this, so it stays light."""


def from_version_2(content: dict) -> dict:
    """Return the content as format version 3 has it."""
    return content
