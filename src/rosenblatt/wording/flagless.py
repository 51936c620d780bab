"""Removing command-line flags from sentences, for the page of ``rosenblatt app``, where nobody types any."""

import re
from collections.abc import Callable

_FLAG = r"\{--[a-z-]+|:flag\}"  # a flag in a template: {--label} or {name:flag}
_IN_BRACKETS = re.compile(rf" ?\([^()]*(?:{_FLAG})[^()]*\)")
# Each key names a sentence that points to a part of the page. Its value lists the flags that are set there.
_POINTERS = {
    "see_reading_options": "sheet skip-rows header no-header separator encoding decimal date-order missing "
    "keep-all-rows no-quotes",
    "see_data_step": "numeric category text ignore",
    "see_train_step": "label task positive",
}


def without_flags(template: str, say: Callable[[str], str]) -> str:
    """Return a message's template without the brackets and follow-up sentences that name a flag.

    If the page has a control for a flag in a dropped sentence, add a sentence that points to the control.
    """
    first, *later = re.split(r"(?<=\.) ", _IN_BRACKETS.sub("", template))
    dropped = [sentence for sentence in later if re.search(_FLAG, sentence)]
    kept = [first, *(sentence for sentence in later if sentence not in dropped)]
    if not dropped:
        return " ".join(kept)
    flags = re.findall(r"\{--([a-z-]+)", " ".join(dropped))
    pointers = [name for flag in flags for name, covered in _POINTERS.items() if flag in covered.split()]
    if pointers:
        kept.append(say(pointers[0]))
    text = " ".join(kept).removesuffix(".")
    return text + "." if template.endswith(".") else text  # a note's template has no final period


def name_of(flag: str) -> str:
    """Return a flag as quoted words: --skip-rows becomes “skip rows”."""
    return f"“{flag[2:].replace('-', ' ')}”"
