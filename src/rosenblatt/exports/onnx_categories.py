"""The ONNX nodes that tell a new category from another spelling of a known one, by regular expressions."""

from rosenblatt.exports import categories
from rosenblatt.exports.formula import Formula
from rosenblatt.exports.onnx_graph import GraphBuilder
from rosenblatt.formats.spelling import names
from rosenblatt.tables.columns import CategoryColumn

_PATTERN_CHARACTERS = 5_000  # of keys in one pattern, since RE2 bounds a pattern's memory
# All that ``predict`` may pass over around a key, and a little more.
_BEFORE_KEY = "[ '+0]*"
_AFTER_KEY = r"[ ']*(?:\.[ '.0]*)?"


def _escaped(character: str) -> str:
    """Return a character as RE2 takes it literally."""
    return character if character.isalnum() else f"\\x{{{ord(character):x}}}"


def _spaced(key: str) -> str:
    """Return a regular expression for ``key`` that allows spaces anywhere in it, and zeros after a minus."""
    return "".join(_escaped(character) + ("[ 0]*" if character == "-" else " *") for character in key)


def _batches(keys: list[str]) -> list[list[str]]:
    """Return the keys in lists that each fit into one pattern."""
    batches: list[list[str]] = [[]]
    characters = 0
    for key in keys:
        if characters > _PATTERN_CHARACTERS:
            batches.append([])
            characters = 0
        batches[-1].append(key)
        characters += len(key)
    return batches


def is_surely_new(graph: GraphBuilder, column: CategoryColumn, formula: Formula) -> str:
    """Return a boolean tensor of the rows whose text is certainly a category that training never saw.

    Such a text has only characters of the column's alphabet, and matches no known category and no word for a
    missing value, even if letter case, spaces and extra zeros are ignored.
    """
    alphabet = "".join(map(_escaped, categories.alphabet(column)))
    is_new = graph("RegexFullMatch", column.name, pattern=f"[{alphabet}]*")
    keys = {*categories.by_key(column, formula), *map(names.key, formula.gaps)}
    for batch in _batches(sorted(keys - {""})):
        pattern = f"(?i){_BEFORE_KEY}(?:{'|'.join(map(_spaced, batch))}){_AFTER_KEY}|[ .]*"
        is_alike = graph("RegexFullMatch", column.name, pattern=pattern)
        is_new = graph("And", is_new, graph("Not", is_alike))
    return is_new
