"""Turning the records of a JSON corpus into tagged sentences. Spans of characters become tags of tokens."""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.tagging import spans
from rosenblatt.tagging.corpora.json_records import CharacterSpan, Record
from rosenblatt.tagging.spans import Span
from rosenblatt.tagging.splitting import learned as splitter
from rosenblatt.tagging.splitting.rules import Split

_NAMED_SPANS = 10  # of each kind of problem


def fingerprint(tags: Sequence[str | None]) -> str:
    """Return a short hash of the entities that these tags mark."""
    return _fingerprint(list(spans.spans(tags)))


def _fingerprint(entities: list[Span]) -> str:
    listed = " ".join(f"{span.start} {span.end} {span.kind}" for span in entities)
    return f"{zlib.crc32(listed.encode('utf-8', 'replace')):08x}"


class SpanReader:
    """Tags the tokens that spans cover, and keeps the spans that do not fit, to name them in a warning."""

    def __init__(self, split: Callable[[str], Split], known_tags: Sequence[str], scheme: str | None) -> None:
        self._split = split
        self._known_tags = known_tags
        self._scheme = scheme
        self._problems: dict[str, list[Message]] = {
            "spans_widened": [],
            "spans_overlap": [],
            "spans_misquoted": [],
        }

    def warn(self, file: str, notes: Notes) -> None:
        for kind, examples in self._problems.items():
            if examples:
                notes.warn(kind, Place(file), spans=len(examples), examples=tuple(examples[:_NAMED_SPANS]))

    def _name(self, problem: str, record: Record, span: str, other: str) -> None:
        place = Place(None, record.place.unit, record.place.line)
        self._problems[problem].append(Message(f"{problem}_one", place=place, span=span, other=other))

    def _entities(self, record: Record, text: str, starts: list[int], ends: list[int]) -> list[Span]:
        """Return the record's spans in tokens. Of two that overlap, the longer one is kept."""
        entities = []
        owners = dict[int, CharacterSpan]()
        for span in sorted(dict.fromkeys(record.spans or ()), key=lambda span: span.start - span.end):
            marked = text[span.start : span.end].strip()
            first = bisect_right(ends, span.start)
            stop = bisect_left(starts, span.end)
            if first >= stop:
                raise Refusal("span_without_token", place=record.place, span=marked)
            if other := next((owners[t] for t in range(first, stop) if t in owners), None):
                self._name("spans_overlap", record, marked, text[other.start : other.end])
                continue
            if span.quoted is not None and span.quoted.split() != marked.split():
                self._name("spans_misquoted", record, span.quoted, marked)
            if (covered := text[starts[first] : ends[stop - 1]].strip()) != marked:
                self._name("spans_widened", record, marked, covered)
            owners.update(dict.fromkeys(range(first, stop), span))
            entities.append(Span(first, stop, span.label))
        return sorted(entities)

    def _corrected(self, record: Record, tags: list[str | None], entities: list[Span]) -> list[str | None]:
        """Choose between a record's tags and its entities. The side that is no longer as written wins."""
        if list(spans.spans(tags)) == entities or _fingerprint(entities) == record.fingerprint:
            return tags
        if fingerprint(tags) != record.fingerprint:
            raise Refusal("tags_against_entities", place=record.place)
        return list(spans.tags_for(entities, len(tags), self._known_tags, self._scheme))

    def sentences(self, record: Record) -> Iterator[tuple[list[str], list[str | None]]]:
        """Yield the tokens and tags of each sentence of a record. Given tokens are one sentence."""
        text = record.text
        tokens = record.tokens
        firsts = [0]
        if text is None or record.spans is None:
            yield tokens or [], record.tags or [None] * len(tokens or ())
            return
        if tokens is None:
            split = self._split(text)
            starts = split.starts.tolist()
            ends = split.ends.tolist()
            firsts = split.opens.nonzero()[0].tolist()
            tokens = [text[start:end] for start, end in zip(starts, ends)]
        elif (offsets := record.offsets or splitter.offsets(text, tokens)) is not None:
            starts = [start for start, _ in offsets]
            ends = [end for _, end in offsets]
        else:
            raise Refusal("tokens_not_in_text", place=record.place)
        entities = self._entities(record, text, starts, ends)
        if record.tags:
            tags = self._corrected(record, record.tags, entities)
        else:
            tags = list(spans.tags_for(entities, len(tokens), self._known_tags, self._scheme))
        inside = {t for span in entities for t in range(span.start + 1, span.end)}  # no sentence starts there
        for first, stop in pairwise([*(t for t in firsts if t not in inside), len(tokens)]):
            yield tokens[first:stop], tags[first:stop]
