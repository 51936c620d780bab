"""Entity tags such as B-PER: the spans that they mark, the scheme that they follow, and how to write them.

A tag has a *role* and a *kind* of entity. The roles are B (begins an entity), I (inside one), E (ends one),
S (a single token that is a whole entity) and O (outside). A *scheme* says which roles an entity must use:

    IOB2    every entity starts with B
    IOB1    B only where an entity directly follows another of its kind, and otherwise I
    IOE2    every entity ends with E
    IOE1    E only where another entity of its kind directly follows, and otherwise I
    BIOES   an entity is S, or runs from B to E
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

TagLists = Sequence[Sequence[str | None]]  # a list for each sentence; None is a tag that is not known
SCHEMES = ("IOB1", "IOB2", "IOE1", "IOE2", "BIOES")
# Beside O, these stand for an unknown tag. In a corpus without O, they stand for O.
PLACEHOLDERS = frozenset("-_")

_ROLE_FIRST = re.compile(r"(?P<role>[BIESLUMW])([-_](?P<kind>.+))?", re.S)
_ROLE_LAST = re.compile(r"(?P<kind>.+)[-_](?P<role>[BIESLUMW])", re.S)
_ROLE_SYNONYMS = {"L": "E", "U": "S", "W": "S", "M": "I"}  # the letters of BILOU, BMES and BMEWO
_MOST_STRAY_SHARE = 0.02  # if a larger share of the tokens have stray tags, the tags are not about entities


class _ParsedTag(NamedTuple):
    """A tag taken apart: "B-PER" has the role B and the kind PER. A tag such as NOUN has the role O."""

    role: str  # B, I, E, S or O
    kind: str  # empty for a bare role, such as I
    role_position: int = -1  # of the role's letter in the tag


class Span(NamedTuple):
    """An entity in a sentence: the tokens [start, end), and its kind, such as PER."""

    start: int
    end: int
    kind: str


@lru_cache(2**14)
def _parse(tag: str | None) -> _ParsedTag:
    """Take a tag such as B-PER, B_PER or PER-B apart. None, and a tag of any other form, get the role O."""
    text = tag or ""
    match = _ROLE_FIRST.fullmatch(text) or _ROLE_LAST.fullmatch(text)
    if not match:
        return _ParsedTag("O", "")
    role = _ROLE_SYNONYMS.get(match["role"], match["role"])
    return _ParsedTag(role, match["kind"] or "", match.start("role"))


def _outside_tag(tag_names: Collection[str]) -> str:
    """Return the tag that a tag set gives to tokens outside any entity: O or, failing that, "-" or "_"."""
    for candidate in ("O", *sorted(PLACEHOLDERS)):
        if candidate in tag_names:
            return candidate
    return "O"


def stray_tags(tag_names: Collection[str]) -> list[str]:
    """Return the tags that are neither O nor part of an entity. Among entity tags, they count as O."""
    outside = _outside_tag(tag_names)
    return [name for name in tag_names if name != outside and _parse(name).role == "O"]


def _include_entity_tags(tag_names: Collection[str]) -> bool:
    """Return True if some of the tags mark entities: one such as B-PER, or bare B and I, or B, E and S."""
    parsed = list(map(_parse, tag_names))
    roles = {tag.role for tag in parsed}
    return any(tag.kind for tag in parsed) or roles >= {"B", "I"} or roles >= {"B", "E", "S"}


def are_entity_tags(tag_names: Collection[str]) -> bool:
    """Return True if the tags mark entities, as B-PER and I-PER do, and the only other tag is O."""
    return _include_entity_tags(tag_names) and not stray_tags(tag_names)


def likely_typos(sentences: TagLists, known_tags: Collection[str]) -> list[str]:
    """Return the sentences' new tags that look mistyped, sorted.

    Those are known tags in another letter case or with spaces and, if the known tags mark entities, any tag
    that marks none, such as a zero typed for O.
    """
    new_tags = {tag for tag in chain.from_iterable(sentences) if isinstance(tag, str)} - set(known_tags)
    if not new_tags:
        return []
    folded_known = {tag.casefold() for tag in known_tags}
    typos = {tag for tag in new_tags if tag.strip().casefold() in folded_known}
    if are_entity_tags(known_tags):
        typos.update(new_tags.intersection(stray_tags([*known_tags, *new_tags])))
    return sorted(typos)


def _is_well_formed(first_role: str, last_role: str, scheme: str | None) -> bool:
    """Return True if the scheme allows an entity whose first and last tokens have these roles."""
    if scheme == "BIOES":
        return first_role == "S" or (first_role == "B" and last_role == "E")
    if scheme == "IOE2":
        return last_role == "E"
    if scheme == "IOB2":
        return first_role == "B"
    return True


def entities_in(tags: Sequence[str | None], strict_scheme: str | None = None) -> Iterator[Span]:
    """Yield the entities that one sentence's tags mark, as the conlleval script finds them.

    With a ``strict_scheme``, yield only those that are well formed in that scheme. An I or E without a kind
    continues an entity of any kind, as in B_PER, I.
    """
    start = 0
    previous = _parse("O")
    for position, tag in enumerate(map(_parse, [*tags, "O"])):  # the added O closes the last entity
        continues = tag.role in "IE" and previous.role in "BI" and tag.kind in (previous.kind, "")
        if not continues:
            ends_entity = previous.role != "O"
            if ends_entity and _is_well_formed(_parse(tags[start]).role, previous.role, strict_scheme):
                yield Span(start, position, previous.kind)
            start = position
        elif not tag.kind:
            tag = tag._replace(kind=previous.kind)
        previous = tag


def _has_few_strays(strays: list[str], sentences: TagLists) -> bool:
    """Return True if at most one token, or 2% of the tagged tokens, have one of the tags ``strays``."""
    counts = Counter(chain.from_iterable(sentences))
    tagged_tokens = counts.total() - counts[None]
    stray_tokens = sum(counts[name] for name in strays)
    return stray_tokens <= max(1, _MOST_STRAY_SHARE * tagged_tokens)


def _mostly_has_role(role: str, sentences: TagLists) -> bool:
    """Return True if at least half of the entities start with B (for ``role`` "B"), or end with E ("E").

    This tells IOB2 and IOE2, which mark every entity so, from IOB1 and IOE1, which do only between
    neighbours.
    """
    edge_tags = []
    for tags in sentences:
        for span in entities_in(tags):
            edge = span.start if role == "B" else span.end - 1
            edge_tags.append(tags[edge])
    return sum(_parse(tag).role == role for tag in edge_tags) >= len(edge_tags) / 2


def scheme_of(tag_names: Collection[str], sentences: TagLists, known_scheme: str | None = None) -> str | None:
    """Return the entity scheme that the sentences' tags follow, such as "IOB2", or None if they mark none.

    ``tag_names`` is the whole tag set. A model's ``known_scheme`` is kept as long as the roles fit it.
    """
    if not _include_entity_tags(tag_names):
        return None
    strays = stray_tags(tag_names)
    if strays:
        has_outside_tag = _outside_tag(tag_names) in tag_names
        if not (known_scheme or has_outside_tag) or not _has_few_strays(strays, sentences):
            return None
    roles = {_parse(name).role for name in tag_names}
    if "S" in roles or roles >= {"B", "E"}:
        return "BIOES"
    edge_role = "E" if "E" in roles else "B"
    family = f"IO{edge_role}"
    if known_scheme and known_scheme.startswith(family):
        return known_scheme
    return f"{family}2" if _mostly_has_role(edge_role, sentences) else f"{family}1"


def well_formed(tags: list, scheme: str | None) -> list[str | None]:
    """Return a sentence's tags with each entity opened by B (in IOB2), or closed by E (in IOE2).

    Training needs this, since the decoder can predict no other entities. Other schemes change nothing.
    """
    if scheme not in ("IOB2", "IOE2"):
        return tags
    repaired = list(tags)
    for span in entities_in(tags):
        if scheme == "IOB2":
            token = span.start
            beyond = token - 1
            role = "B"
        else:
            token = span.end - 1
            beyond = token + 1
            role = "E"
        if 0 <= beyond < len(tags) and tags[beyond] is None:  # the entity may reach into that untagged token
            continue
        tag = tags[token]
        position = _parse(tag).role_position
        repaired[token] = tag[:position] + role + tag[position + 1 :]
    return repaired


@lru_cache(2**12)
def _spell(role: str, kind: str, known_tags: tuple[str, ...]) -> str:
    """Return the text of an entity tag, such as "B-PER", spelled as the model's ``known_tags`` are.

    ``role`` is the token's place in its entity (B begins, I inside, E ends, S single), and ``kind`` is the
    entity's type. A known tag is reused if one fits. A new one copies their order and separator, as in
    "PER_B".
    """
    entity_tags = {name: _parse(name) for name in known_tags if _parse(name).role != "O"}
    acceptable_kinds = [kind]
    if role in "IE":
        acceptable_kinds.append("")  # a bare I or E continues any entity
    for acceptable_kind in acceptable_kinds:
        for name, parsed in entity_tags.items():
            if parsed.role == role and parsed.kind == acceptable_kind:
                return name

    # The tag is new, so it imitates a known one, which has the same role if possible.
    with_kind = [name for name, parsed in entity_tags.items() if parsed.kind]
    example = max(with_kind, key=lambda name: entity_tags[name].role == role, default="B-X")
    parsed = _parse(example)
    letter = example[parsed.role_position] if parsed.role == role else role  # keeps a synonym, as U for S
    if not kind:
        return letter
    if parsed.role_position == 0:
        separator = example[1]
        return letter + separator + kind
    separator = example[-2]
    return kind + separator + letter


def tags_for(
    entities: Sequence[Span], length: int, known_tags: Sequence[str], scheme: str | None
) -> list[str]:
    """Return the tags that mark the given entities in a sentence of ``length`` tokens.

    The tags follow ``scheme``, or IOB2 if that is None, and are spelled in the style of ``known_tags``.
    """
    tags = [_outside_tag(known_tags)] * length
    known_tags = tuple(known_tags)
    starts = {(span.start, span.kind) for span in entities}
    ends = {(span.end, span.kind) for span in entities}
    for start, end, kind in entities:
        follows_same_kind = (start, kind) in ends
        precedes_same_kind = (end, kind) in starts
        roles = ["I"] * (end - start)
        if scheme in (None, "IOB2", "BIOES") or (scheme == "IOB1" and follows_same_kind):
            roles[0] = "B"
        if scheme in ("IOE2", "BIOES") or (scheme == "IOE1" and precedes_same_kind):
            roles[-1] = "S" if roles == ["B"] else "E"
        tags[start:end] = [_spell(role, kind, known_tags) for role in roles]
    return tags


def respelled(tags: list, known_tags: Sequence[str], scheme: str) -> list[str | None]:
    """Return a sentence's entity tags in a model's ``scheme`` and in the style of its ``known_tags``.

    A person who corrects a sentence may thus write B-X and I-X, whatever the model uses. Tags that mark no
    entity, other than O, stay as they are.
    """
    if None in tags:  # an untagged token hides where entities begin and end
        return well_formed(tags, scheme)
    rewritten: list = tags_for(list(entities_in(tags)), len(tags), known_tags, scheme)
    for token, tag in enumerate(tags):
        if tag != "O" and _parse(tag).role == "O":
            rewritten[token] = tag
    return rewritten


def allowed_transitions(tag_names: Sequence[str], scheme: str | None) -> np.ndarray:
    """Return a boolean matrix that says, at [a + 1, b + 1], whether the scheme lets tag b follow tag a.

    Row 0 is the start of the sentence, and column 0 its end. Without a scheme, everything is allowed.
    """
    size = len(tag_names) + 1
    if scheme is None:
        return np.ones((size, size), bool)
    parsed = list(map(_parse, ["O", *tag_names]))  # the sentence's start and end behave as O does
    # Rows are the previous tag, and columns the next one.
    next_role = np.array([tag.role for tag in parsed])
    next_kind = np.array([tag.kind for tag in parsed])
    previous_role = next_role[:, None]
    previous_kind = next_kind[:, None]

    previous_is_open = (previous_role == "B") | (previous_role == "I")
    next_continues = (next_role == "I") | (next_role == "E")
    same_kind = (previous_kind == next_kind) | (next_continues & (next_kind == ""))
    if scheme == "BIOES":
        return np.where(next_continues, previous_is_open & same_kind, ~previous_is_open)
    if scheme in ("IOE1", "IOE2"):
        needs_successor = "I" if scheme == "IOE2" else "E"
        return (previous_role != needs_successor) | (next_continues & same_kind)
    needs_predecessor = "I" if scheme == "IOB2" else "B"
    return (next_role != needs_predecessor) | (previous_is_open & same_kind)
