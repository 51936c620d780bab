"""Turning the records of a JSON corpus into tagged sentences. Spans of characters become tags of tokens."""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.tagging import spans
from rosenblatt.tagging.corpora.json_records import CharacterSpan, JsonRecord
from rosenblatt.tagging.corpora.options import ReadingHints
from rosenblatt.tagging.spans import Span
from rosenblatt.tagging.splitting.learned import token_offsets

_EXAMPLES_PER_WARNING = 10


def fingerprint(tags: Sequence[str | None]) -> str:
    """Return a short hash of the entities that a sentence's tags mark, to show later if they were edited."""
    return _fingerprint_of(spans.entities_in(tags))


def _fingerprint_of(entities: Iterable[Span]) -> str:
    listed = " ".join(f"{span.start} {span.end} {span.kind}" for span in entities)
    checksum = zlib.crc32(listed.encode("utf-8", "replace"))
    return f"{checksum:08x}"


class _PlacedTokens(NamedTuple):
    """The tokens of a record's text, with their offsets in that text."""

    tokens: list[str]
    starts: list[int]
    ends: list[int]
    first_tokens: list[int]  # the number of each sentence's first token


class SpanReader:
    """Turns JSON records into tagged sentences, and collects the spans that fit no tokens for a warning."""

    def __init__(self, hints: ReadingHints) -> None:
        self._hints = hints
        self._examples_by_problem: dict[str, list[Message]] = {
            "spans_widened": [],
            "spans_overlap": [],
            "spans_misquoted": [],
        }

    def sentences(self, record: JsonRecord) -> Iterator[tuple[list[str], list[str | None]]]:
        """Yield the tokens and the tags of each sentence of a record.

        A record that lists its tokens is one sentence. Otherwise its text is split, but never inside a span.
        """
        if record.text is None or record.spans is None:
            tokens = record.tokens or []
            unknown_tags: list[str | None] = [None] * len(tokens)
            yield tokens, record.tags or unknown_tags
            return
        placed = self._placed_tokens(record, record.text)
        entities = self._entities(record, record.text, record.spans, placed)
        if record.tags:
            tags = self._reconciled(record, record.tags, entities)
        else:
            tags = self._tags_for(entities, len(placed.tokens))
        continuing_tokens = {token for span in entities for token in range(span.start + 1, span.end)}
        first_tokens = [token for token in placed.first_tokens if token not in continuing_tokens]
        for first, stop in pairwise([*first_tokens, len(placed.tokens)]):
            yield placed.tokens[first:stop], tags[first:stop]

    def warn(self, file_name: str, notes: Notes) -> None:
        """Add a warning, with some examples, for each kind of problem that the spans read so far have had."""
        for problem, examples in self._examples_by_problem.items():
            if examples:
                shown = tuple(examples[:_EXAMPLES_PER_WARNING])
                notes.warn(problem, Place(file_name), spans=len(examples), examples=shown)

    def _record_problem(self, problem: str, record: JsonRecord, span_text: str, other_text: str) -> None:
        """Keep a span's text, and the text that it conflicts with, as an example for a later warning."""
        place = Place(None, record.place.unit, record.place.line)
        example = Message(f"{problem}_one", place=place, span=span_text, other=other_text)
        self._examples_by_problem[problem].append(example)

    def _placed_tokens(self, record: JsonRecord, text: str) -> _PlacedTokens:
        """Return the tokens of a record's text with their offsets. Split the text if it lists none."""
        if record.tokens is None:
            split = self._hints.split(text)
            starts = split.starts.tolist()
            ends = split.ends.tolist()
            tokens = [text[start:end] for start, end in zip(starts, ends)]
            return _PlacedTokens(tokens, starts, ends, split.starts_sentence.nonzero()[0].tolist())
        offsets = record.offsets or token_offsets(text, record.tokens)
        if offsets is None:
            raise Refusal("tokens_not_in_text", place=record.place)
        starts = [start for start, _ in offsets]
        ends = [end for _, end in offsets]
        return _PlacedTokens(record.tokens, starts, ends, first_tokens=[0])

    def _entities(
        self, record: JsonRecord, text: str, character_spans: list[CharacterSpan], placed: _PlacedTokens
    ) -> list[Span]:
        """Return a record's spans of characters as spans of whole tokens, in order.

        A span that starts or ends inside a token is widened. Of two that overlap, the longer one is kept.
        """
        entities = []
        span_by_token: dict[int, CharacterSpan] = {}
        distinct_spans = dict.fromkeys(character_spans)
        for span in sorted(distinct_spans, key=lambda span: span.end - span.start, reverse=True):
            span_text = text[span.start : span.end].strip()
            first = bisect_right(placed.ends, span.start)
            stop = bisect_left(placed.starts, span.end)
            if first >= stop:
                raise Refusal("span_without_token", place=record.place, span=span_text)
            taken_tokens = (token for token in range(first, stop) if token in span_by_token)
            first_taken = next(taken_tokens, None)
            if first_taken is not None:
                longer = span_by_token[first_taken]
                self._record_problem("spans_overlap", record, span_text, text[longer.start : longer.end])
                continue
            if span.quoted is not None and span.quoted.split() != span_text.split():
                self._record_problem("spans_misquoted", record, span.quoted, span_text)
            tokens_text = text[placed.starts[first] : placed.ends[stop - 1]].strip()
            if tokens_text != span_text:
                self._record_problem("spans_widened", record, span_text, tokens_text)
            span_by_token.update(dict.fromkeys(range(first, stop), span))
            entities.append(Span(first, stop, span.label))
        return sorted(entities)

    def _tags_for(self, entities: list[Span], token_count: int) -> list[str | None]:
        """Return the tags that mark the entities, in the model's scheme and spelling if there is a model."""
        return list(spans.tags_for(entities, token_count, self._hints.tag_names, self._hints.scheme))

    def _reconciled(
        self, record: JsonRecord, tags: list[str | None], entities: list[Span]
    ) -> list[str | None]:
        """Return the tags of a record that has both tags and entities, of which a person may have edited one.

        The record's fingerprint matches the side that was left alone, so the other side wins. If both were
        edited and they disagree, the record is refused.
        """
        if list(spans.entities_in(tags)) == entities:
            return tags
        if _fingerprint_of(entities) == record.fingerprint:
            return tags
        if fingerprint(tags) == record.fingerprint:
            return self._tags_for(entities, len(tags))
        raise Refusal("tags_against_entities", place=record.place)
