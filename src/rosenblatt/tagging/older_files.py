"""Bringing the content of a tagger's file from an older format version up to date."""

from rosenblatt.formats.stored import unpack_strings

_WORDS_PER_SENTENCE = 3  # a corpus has about this many distinct words for each of its sentences


def _estimate_fitted_sentences(content: dict) -> int:
    """Estimate how many sentences ``fit`` learned from, which a file of format version 2 does not record.

    Return 0 for a tagger that only ever had ``partial_fit``.
    """
    # ``fit`` leaves averaged weights and no steps. Without it, weights of words alone are whole numbers.
    has_fractions = (content["weights"] % 1 != 0).any()
    is_averaged = has_fractions and not unpack_strings(content["extras"])
    if content["state"]["steps"] and not is_averaged:
        return 0
    return max(1, len(unpack_strings(content["words"])) // _WORDS_PER_SENTENCE)


def from_version_2(content: dict) -> dict:
    """Return the content of a tagger's file of format version 2, with the fields that version 3 added."""
    content = dict(content)
    if content["columns"] is not None:
        content["columns"] = {**content["columns"], "key": ""}
    if content.get("state") is not None:
        content["state"] = {**content["state"], "fitted_sentences": _estimate_fitted_sentences(content)}
    return content
