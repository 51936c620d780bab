"""Entity tags: which scheme they follow, which may follow which, and the spans that they mark."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

TagLists = Sequence[Sequence[str | None]]  # a list for each sentence; None is a tag that is not known
SCHEMES = ("IOB1", "IOB2", "IOE1", "IOE2", "BIOES")
MARKS = frozenset("-_")  # beside O, these stand for an unknown tag; in a corpus without O, they are its O
_PREFIXED = re.compile(r"(?P<role>[BIESLUMW])([-_](?P<kind>.+))?", re.S)
_SUFFIXED = re.compile(r"(?P<kind>.+)[-_](?P<role>[BIESLUMW])", re.S)
_SYNONYMS = {"L": "E", "U": "S", "W": "S", "M": "I"}  # the letters of BILOU, BMES and BMEWO
_STRAY_SHARE = 0.02  # if more of the tags than this are strays, the tags are not about entities


class _Parts(NamedTuple):
    role: str  # B, I, E, S or O
    kind: str
    place: int = -1  # the position of the role's letter in the tag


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


def _outside(names: Collection[str]) -> str:
    """Return the tag of the tokens that are in no entity."""
    return next((name for name in ("O", *sorted(MARKS)) if name in names), "O")


def strays(names: Collection[str]) -> list[str]:
    """Return the tags that are neither O nor part of an entity. Among entity tags, they count as O."""
    outside = _outside(names)
    return [name for name in names if name != outside and _parts(name).role == "O"]


def _mark_spans(names: Collection[str]) -> bool:
    parts = list(map(_parts, names))
    roles = {part.role for part in parts}
    return any(part.kind for part in parts) or {"B", "I"} <= roles or {"B", "E", "S"} <= roles


def are_entity_tags(names: Collection[str]) -> bool:
    return _mark_spans(names) and not strays(names)


def likely_slips(sentences: TagLists, known: Collection[str]) -> list[str]:
    """Return the new tags that look mistyped: a known one in another case or with spaces, or a 0 for O."""
    new = {tag for tag in chain.from_iterable(sentences) if isinstance(tag, str)} - set(known)
    folded = {tag.casefold() for tag in known} if new else set()
    no_entity = strays([*known, *new]) if new and are_entity_tags(known) else []
    return sorted(tag for tag in new if tag in no_entity or tag.strip().casefold() in folded)


def _is_well_formed(first: str, last: str, scheme: str | None) -> bool:
    if scheme == "BIOES":
        return first == "S" or (first, last) == ("B", "E")
    if scheme == "IOE2":
        return last == "E"
    return first == "B" or scheme != "IOB2"


def spans(tags: Sequence[str | None], strict_scheme: str | None = None) -> Iterator[Span]:
    """Yield the entities as conlleval finds them or, given a scheme, only those well formed in it.

    An I or E without a type continues an entity of any type, as in B_PER, I.
    """
    start = 0
    before = _parts("O")
    for n, current in enumerate(map(_parts, [*tags, "O"])):
        goes_on = current.role in "IE" and before.role in "BI" and current.kind in (before.kind, "")
        if not goes_on:
            if before.role != "O" and _is_well_formed(_parts(tags[start]).role, before.role, strict_scheme):
                yield Span(start, n, before.kind)
            start = n
        before = current if current.kind or not goes_on else current._replace(kind=before.kind)


def scheme_of(names: Collection[str], sentences: TagLists, known: str | None = None) -> str | None:
    """Name the tags' scheme, if they mark entities. IOB2 opens all spans with B; IOE2 ends all with E."""
    if not _mark_spans(names):
        return None
    if stray_names := strays(names):
        counts = Counter(chain.from_iterable(sentences))
        allowed = max(1, _STRAY_SHARE * (counts.total() - counts[None]))
        few = sum(counts[name] for name in stray_names) <= allowed
        if not few or not (known or _outside(names) in names):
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


def mended(tags: list, scheme: str | None) -> list[str | None]:
    """Open or close each span as the scheme demands, since the decoder can predict no other kind."""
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


@lru_cache(2**12)
def _spelled(role: str, kind: str, known: tuple[str, ...]) -> str:
    """Write a tag in the style of the known ones, such as B-PER, PER_B, or a bare I."""
    parts = {name: _parts(name) for name in known if _parts(name).role != "O"}
    for wanted in (kind, "") if role in "IE" else (kind,):
        for name, part in parts.items():
            if (part.role, part.kind) == (role, wanted):
                return name
    model = max(
        (name for name in parts if parts[name].kind), key=lambda n: parts[n].role == role, default="B-X"
    )
    part = _parts(model)
    letter = model[part.place] if part.role == role else role
    if not kind:
        return letter
    return kind + model[-2] + letter if part.place else letter + model[1] + kind


def tags_for(entities: Sequence[Span], length: int, known: Sequence[str], scheme: str | None) -> list[str]:
    """Write entities, given in order, as a tag for each token. The default scheme is IOB2."""
    tags = [_outside(known)] * length
    known = tuple(known)
    starts = {(span.start, span.kind) for span in entities}
    ends = {(span.end, span.kind) for span in entities}
    for start, end, kind in entities:
        roles = ["I"] * (end - start)
        if scheme in (None, "IOB2", "BIOES") or (scheme == "IOB1" and (start, kind) in ends):
            roles[0] = "B"
        if scheme in ("IOE2", "BIOES") or (scheme == "IOE1" and (end, kind) in starts):
            roles[-1] = "S" if roles == ["B"] else "E"
        tags[start:end] = [_spelled(role, kind, known) for role in roles]
    return tags


def respelled(tags: list, known: Sequence[str], scheme: str) -> list[str | None]:
    """Write a sentence's entities as a model does, in whichever scheme the person who corrected it used."""
    if None in tags:
        return mended(tags, scheme)
    spelled = tags_for(list(spans(tags)), len(tags), known, scheme)
    return [old if old != "O" and _parts(old).role == "O" else new for old, new in zip(tags, spelled)]


def allowed_moves(names: Sequence[str], scheme: str | None) -> np.ndarray:
    """Return whether tag b may follow tag a, at [a + 1, b + 1]. Index 0 is the sentence's start or end."""
    if scheme is None:
        return np.ones((len(names) + 1,) * 2, bool)
    parts = list(map(_parts, ["O", *names]))
    roles = np.array([part.role for part in parts])
    kinds = np.array([part.kind for part in parts])
    inside = (roles == "I") | (roles == "E")
    same = (kinds[:, None] == kinds) | (inside & (kinds == ""))
    is_open = ((roles == "B") | (roles == "I"))[:, None]
    if scheme == "BIOES":
        return np.where(inside, is_open & same, ~is_open)
    if scheme.startswith("IOE"):
        return (roles != ("I" if scheme == "IOE2" else "E"))[:, None] | (inside & same)
    return (roles != ("I" if scheme == "IOB2" else "B")) | (is_open & same)
