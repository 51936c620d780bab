"""Entity tags: which scheme they follow, which may follow which, and the spans that they mark."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

import numpy as np

SCHEMES = ("IOB1", "IOB2", "BIOES")
_ENTITY_TAG = re.compile(r"O|[BIESLU]([-_].+)?", re.S)


@cache
def _parts(tag: str) -> tuple[str, str]:
    """The prefix, with BILOU's read as BIOES's, and the entity's type."""
    return ({"L": "E", "U": "S"}.get(tag[0], tag[0]), tag[2:]) if _ENTITY_TAG.fullmatch(tag) else ("O", "")


def are_entity_tags(tags: Collection[str]) -> bool:
    return all(map(_ENTITY_TAG.fullmatch, tags)) and (
        any(len(tag) > 2 for tag in tags) or {"B", "I"} <= set(tags)
    )


def spans(tags: Sequence[str], strict_scheme: str | None = None) -> Iterator[tuple[int, int, str]]:
    """(start, end, type) as conlleval finds them; under a scheme, only those that are well formed in it."""
    start, before, kind = 0, "O", ""
    for n, (prefix, own) in enumerate(map(_parts, [*tags, "O"])):
        goes_on = prefix in "IE" and before in "BI" and own == kind
        if before != "O" and not goes_on:
            opened = _parts(tags[start])[0]
            if {"IOB2": opened == "B", "BIOES": opened == "S" or (opened, before) == ("B", "E")}.get(
                strict_scheme or "", True
            ):
                yield start, n, kind
        start, before, kind = start if goes_on else n, prefix, own


def scheme_of(
    names: Collection[str], sentences: Iterable[Sequence[str]], known: str | None = None
) -> str | None:
    """None for tags that are no entities'. IOB1 opens a span with I, and IOB2 with B."""
    if not are_entity_tags(names):
        return None
    if any(_parts(name)[0] in "ES" for name in names):
        return "BIOES"
    if known:
        return known
    openings = [tags[start][0] for tags in sentences for start, _, _ in spans(tags)]
    return "IOB1" if openings.count("I") > openings.count("B") else "IOB2"


def mended(tags: Sequence[str]) -> list[str]:
    """IOB2 tags with every span opened by B, since training could never reach one that is not."""
    fixed = list(tags)
    for start, _, _ in spans(tags):
        fixed[start] = "B" + tags[start][1:]
    return fixed


def allowed_moves(names: Sequence[str], scheme: str | None) -> np.ndarray:
    """Whether tag b may follow tag a, at [a + 1, b + 1]. Row and column 0 are the sentence's ends."""
    if scheme is None:
        return np.ones((len(names) + 1,) * 2, bool)
    prefixes, kinds = np.array([("O", ""), *map(_parts, names)]).T
    is_open, same = np.isin(prefixes, ["B", "I"])[:, None], kinds[:, None] == kinds
    if scheme == "BIOES":
        return np.where(np.isin(prefixes, ["I", "E"]), is_open & same, ~is_open)
    return (prefixes != ("I" if scheme == "IOB2" else "B")) | (is_open & same)
