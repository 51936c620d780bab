"""Sentences without their flags, for the page of ``rosenblatt app``, whose readers type no commands."""

import re
from collections.abc import Callable

_FLAG = r"\{--[a-z-]+|:flag\}"
_IN_BRACKETS = re.compile(rf" ?\([^()]*(?:{_FLAG})[^()]*\)")
# The sentence that says where the page has a control for these flags.
_POINTERS = {
    "see_reading_options": "sheet skip-rows header no-header separator encoding decimal date-order missing "
    "keep-all-rows no-quotes",
    "see_data_step": "numeric category text ignore",
    "see_train_step": "label task positive",
}


def rewritten(template: str, say: Callable[[str], str]) -> str:
    """Drop the brackets and later sentences that name a flag. Say where the page has a control for it."""
    first, *later = re.split(r"(?<=\.) ", _IN_BRACKETS.sub("", template))
    dropped = [sentence for sentence in later if re.search(_FLAG, sentence)]
    flags = re.findall(r"\{--([a-z-]+)", " ".join(dropped))
    pointers = [name for flag in flags for name, known in _POINTERS.items() if flag in known.split()]
    kept = [first, *(sentence for sentence in later if sentence not in dropped)]
    text = " ".join([*kept, *map(say, pointers[:1])])
    if dropped:  # a note has no period of its own
        text = text.removesuffix(".") + ("." if template.endswith(".") else "")
    return text


def name_of(flag: str) -> str:
    """Return a flag that a sentence cannot do without as plain words."""
    return f"“{flag[2:].replace('-', ' ')}”"
