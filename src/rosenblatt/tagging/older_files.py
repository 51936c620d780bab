"""Bringing the content of a tagger's file up to date. Opening any model imports this, so it stays light."""

from rosenblatt.formats.stored import unpack_strings

_WORDS_A_SENTENCE = 3  # a corpus has about this many distinct words for each of its sentences


def _fitted_sentences(content: dict) -> int:
    """Estimate how many sentences ``fit`` learned from, which version 2 did not record."""
    # ``fit`` leaves averaged weights and no steps. Without it, weights of words alone are whole numbers.
    is_averaged = (content["weights"] % 1 != 0).any() and not unpack_strings(content["extras"])
    if content["state"]["steps"] and not is_averaged:
        return 0
    return max(1, len(unpack_strings(content["words"])) // _WORDS_A_SENTENCE)


def from_version_2(content: dict) -> dict:
    """Return the content as format version 3 has it."""
    content = dict(content)
    if content["columns"] is not None:
        content["columns"] = {**content["columns"], "key": ""}
    if content.get("state") is not None:
        content["state"] = {**content["state"], "fitted_sentences": _fitted_sentences(content)}
    return content
