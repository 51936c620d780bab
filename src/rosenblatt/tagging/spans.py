"""Entity tags: which scheme they follow, which may follow which, and the spans that they mark."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

SCHEMES = ("IOB1", "IOB2", "IOE1", "IOE2", "BIOES")
_PREFIXED = re.compile(r"(?P<role>[BIESLUMW])([-_](?P<kind>.+))?", re.S)
_SUFFIXED = re.compile(r"(?P<kind>.+)[-_](?P<role>[BIESLUMW])", re.S)
_SYNONYMS = {"L": "E", "U": "S", "W": "S", "M": "I"}  # of BILOU, BMES and BMEWO
_STRAY_SHARE = 0.02


class _Parts(NamedTuple):
    role: str  # B, I, E, S or O
    kind: str
    place: int = -1  # of the role's letter


class Span(NamedTuple):
    start: int
    end: int
    kind: str


@lru_cache(2**14)
def _parts(tag: str | None) -> _Parts:
    found = tag and (_PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag))
    if not found:
        return _Parts("O", "")
    return _Parts(_SYNONYMS.get(found["role"], found["role"]), found["kind"] or "", found.start("role"))


def strays(names: Iterable[str]) -> list[str]:
    """The tags that are no entity's, and not O. Among entity tags they count as O."""
    return [name for name in names if name != "O" and _parts(name).role == "O"]


def _mark_spans(names: Collection[str]) -> bool:
    parts = list(map(_parts, names))
    roles = {own.role for own in parts}
    return any(own.kind for own in parts) or {"B", "I"} <= roles or {"B", "E", "S"} <= roles


def are_entity_tags(names: Collection[str]) -> bool:
    return _mark_spans(names) and not strays(names)


def _is_well_formed(first: str, last: str, scheme: str | None) -> bool:
    if scheme == "BIOES":
        return first == "S" or (first, last) == ("B", "E")
    if scheme == "IOE2":
        return last == "E"
    return first == "B" or scheme != "IOB2"


def spans(tags: Sequence[str | None], strict_scheme: str | None = None) -> Iterator[Span]:
    """As conlleval finds them; under a scheme, only those that are well formed in it."""
    start, before = 0, _parts("O")
    for n, own in enumerate(map(_parts, [*tags, "O"])):
        goes_on = own.role in "IE" and before.role in "BI" and own.kind == before.kind
        if not goes_on:
            if before.role != "O" and _is_well_formed(_parts(tags[start]).role, before.role, strict_scheme):
                yield Span(start, n, before.kind)
            start = n
        before = own


def scheme_of(
    names: Collection[str], sentences: Sequence[Sequence[Any]], known: str | None = None
) -> str | None:
    """None for tags that are no entities'. IOB2 opens every span with B, and IOE2 closes every one with E."""
    if not _mark_spans(names):
        return None
    if odd := strays(names):
        counts = Counter(chain.from_iterable(sentences))
        few = sum(counts[name] for name in odd) <= max(1, _STRAY_SHARE * (counts.total() - counts[None]))
        if not few or not (known or "O" in names):
            return None
    roles = {_parts(name).role for name in names}
    if "S" in roles or {"B", "E"} <= roles:
        return "BIOES"
    family, mark = ("IOE", "E") if "E" in roles else ("IOB", "B")
    if known and known.startswith(family):
        return known
    edges = [tags[span.start if mark == "B" else span.end - 1] for tags in sentences for span in spans(tags)]
    marked = sum(_parts(tag).role == mark for tag in edges)
    return family + ("2" if 2 * marked >= len(edges) else "1")


def mended(tags: Sequence[Any], scheme: str | None) -> Sequence[Any]:
    """With every span opened or closed as the scheme demands, since training could never reach another."""
    if scheme not in ("IOB2", "IOE2"):
        return tags
    fixed = list(tags)
    for span in spans(tags):
        n, role = (span.start, "B") if scheme == "IOB2" else (span.end - 1, "E")
        if n and tags[n - 1] is None:  # the span may have begun there
            continue
        place = _parts(tags[n]).place
        fixed[n] = tags[n][:place] + role + tags[n][place + 1 :]
    return fixed


def allowed_moves(names: Sequence[str], scheme: str | None) -> np.ndarray:
    """Whether tag b may follow tag a, at [a + 1, b + 1]. Row and column 0 are the sentence's ends."""
    if scheme is None:
        return np.ones((len(names) + 1,) * 2, bool)
    parts = list(map(_parts, ["O", *names]))
    roles, kinds = np.array([own.role for own in parts]), np.array([own.kind for own in parts])
    same, inside = kinds[:, None] == kinds, (roles == "I") | (roles == "E")
    is_open = ((roles == "B") | (roles == "I"))[:, None]
    if scheme == "BIOES":
        return np.where(inside, is_open & same, ~is_open)
    if scheme.startswith("IOE"):
        return (roles != ("I" if scheme == "IOE2" else "E"))[:, None] | (inside & same)
    return (roles != ("I" if scheme == "IOB2" else "B")) | (is_open & same)
