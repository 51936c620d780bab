"""Reading the JSON that labelling tools and ``tagger tag`` write: tokens with tags, or texts with spans."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from rosenblatt import limits
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.tagging.corpora.lines import BLANK, CorpusLines

# An object with a key, or spaCy's pair of a text and an object; either may be inside an array.
_JSON_OPENING = re.compile(r'\ufeff?[\s\[]*(?:(?<=[\s\[])"(?:[^"\\\n]|\\.)*+"\s*,\s*)?\{\s*"[^"\n]*"\s*:')
_SAMPLED_LINES = 20  # these first lines tell whether a file is JSON, and whether it is indented

# The keys that are tried, in this order.
_TEXT_KEYS = ("text", "data", "content", "sentence")
_TOKEN_KEYS = ("tokens", "words")
_LABEL_KEYS = (
    *("entities", "spans", "ner_tags", "ner", "tags", "label", "labels", "annotations"),
    *("upos", "pos_tags", "xpos", "chunk_tags"),
)
_FORBIDDEN_IN_TAG = re.compile(r"[\0-\x1f|]")  # these would break the files that tags are written to


class CharacterSpan(NamedTuple):
    """A labelled part of a record's text, given by offsets in characters."""

    start: int
    end: int
    label: str
    quoted: str | None  # the text that the file says is there, if it says


class JsonRecord(NamedTuple):
    """One labelled text of a JSON corpus. Each field after ``place`` is None if the file does not give it."""

    place: Place
    label_key: str | None  # the key that the labels were read from
    text: str | None
    tokens: list[str] | None
    offsets: list[tuple[int, int]] | None  # of the tokens in the text
    tags: list[str | None] | None
    spans: list[CharacterSpan] | None
    fingerprint: str | None  # of the entities that ``tagger tag`` found


def is_json(source: CorpusLines) -> bool:
    """Return True if the file starts as a JSON corpus does.

    A code fence or a comment above the JSON is passed over here, so that reading can refuse it by its line.
    """
    lines = source.head[:_SAMPLED_LINES]
    if lines and lines[0].startswith(("```", "//")):
        lines = lines[1:]
    return bool(_JSON_OPENING.match("".join(lines)))


def _is_whole_record(line: str) -> bool:
    """Return True if the line alone is a complete JSON object or array."""
    line = line.lstrip("\ufeff")
    if not line.startswith(("{", "[")):
        return False
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _whole_text(source: CorpusLines) -> str:
    """Return all of a file's text, but refuse it as soon as it passes the limit for JSON."""
    lines = []
    size = 0
    for line in source.lines:
        size += len(line)
        limits.check(size, limits.JSON_BYTES, Message("large_json_corpus"))
        lines.append(line)
    return "".join(lines)


def _skip_blank(text: str, position: int) -> int:
    """Return the offset of the first character from ``position`` on that is not white space."""
    return BLANK.match(text, position).end()  # type: ignore[union-attr]


def _parse_values(text: str, first_line: int, file_name: str) -> Iterator[tuple[int, Any]]:
    """Yield the line number and the value of each JSON value in a text that starts on ``first_line``."""
    line_number = first_line
    previous_start = 0
    start = _skip_blank(text, 0)
    while start < len(text):
        line_number += text.count("\n", previous_start, start)
        try:
            value, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            error_offset = getattr(error, "pos", start)
            error_line = line_number + text.rstrip().count("\n", start, error_offset)
            raise Refusal("bad_corpus_json", place=Place(file_name, line=error_line)) from None
        yield line_number, value
        previous_start = start
        start = _skip_blank(text, end)


def _is_array_of_records(value: Any) -> bool:
    """Return True for a JSON array, unless it starts with a text, as one record of spaCy's does."""
    if not isinstance(value, list):
        return False
    return not value or not isinstance(value[0], str)


def _raw_records(source: CorpusLines) -> Iterator[tuple[Place, Any]]:
    """Yield the place and the parsed JSON of each record. JSON Lines are streamed; indented JSON is not."""
    texts: Iterable[tuple[int, str]]
    if any(map(_is_whole_record, source.head[:_SAMPLED_LINES])):
        texts = enumerate(source.lines, 1)
    else:
        texts = [(1, _whole_text(source))]
    for first_line, text in texts:
        for line_number, value in _parse_values(text, first_line, source.name):
            if _is_array_of_records(value):
                for row_number, item in enumerate(value, 1):
                    yield Place(source.name, "row", row_number), item
            else:
                yield Place(source.name, line=line_number), value


def _dicts_in(items: Iterable) -> list[dict]:
    return [item for item in items if isinstance(item, dict)]


def _from_label_studio(task: dict) -> dict | None:
    """Return a Label Studio task's data with the "spans" of its last annotation, or None if it has none."""
    annotations = [item for item in _dicts_in(task["annotations"]) if not item.get("was_cancelled")]
    if not annotations:
        return None
    results = annotations[-1].get("result")
    if not isinstance(results, list):
        return None
    values = _dicts_in(result.get("value") for result in _dicts_in(results))
    return {**task["data"], "spans": [value for value in values if "labels" in value]}


def _flattened(value: Any, place: Place) -> dict | None:
    """Return any labelling tool's record as one flat dict, or None if its labeller skipped or rejected it."""
    if isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict):  # spaCy
        text, labels = value
        return {"text": text, **labels}
    if not isinstance(value, dict):
        raise Refusal("no_json_text", place=place)
    if value.get("answer") in ("reject", "ignore"):  # Prodigy
        return None
    if isinstance(value.get("data"), dict) and isinstance(value.get("annotations"), list):
        return _from_label_studio(value)
    return value


def _checked_tag(tag: object, place: Place) -> str:
    """Return a tag from JSON without spaces around it. Refuse a number, an empty tag and odd characters."""
    if isinstance(tag, int):
        raise Refusal("numbered_tags", place=place, tag=tag)
    if not isinstance(tag, str) or not tag.strip() or _FORBIDDEN_IN_TAG.search(tag):
        raise Refusal("bad_json_tag", place=place, tag=tag)
    return tag.strip()


def _read_span(item: Any, text: str, text_offset: int, place: Place) -> CharacterSpan:
    """Check and return one span of a text, given as [start, end, label] or as an object with those fields.

    ``text_offset`` is subtracted from the span's offsets. It is 0 unless they count from the start of a
    longer document that the text is part of.
    """
    start = end = label = quoted = None
    if isinstance(item, list) and len(item) == 3:
        start, end, label = item
    elif isinstance(item, dict):
        start = item.get("start", item.get("start_offset"))
        end = item.get("end", item.get("end_offset"))
        label = item.get("label", item.get("labels", item.get("type")))
        if isinstance(item.get("text"), str):
            quoted = item["text"]
    if type(start) is not int or type(end) is not int:
        raise Refusal("bad_span", place=place, span=json.dumps(item, ensure_ascii=False))

    start_in_text = start - text_offset
    end_in_text = end - text_offset
    is_inside = start_in_text >= 0 and start_in_text < end_in_text and end_in_text <= len(text)
    if not is_inside or text[start_in_text:end_in_text].isspace():
        text_end = text_offset + len(text)
        raise Refusal("span_outside", place=place, start=start, end=end, first=text_offset, last=text_end)
    if isinstance(label, list) and len(label) == 1:  # as Label Studio writes it
        label = label[0]
    return CharacterSpan(start_in_text, end_in_text, _checked_tag(label, place), quoted)


def _has_offsets(item: Any) -> bool:
    """Return True for a JSON object whose "start" and "end" are both integers."""
    return isinstance(item, dict) and type(item.get("start")) is int and type(item.get("end")) is int


def _stated_offsets(token_items: list, text: str, text_offset: int) -> list[tuple[int, int]] | None:
    """Return each token's start and end in the text, or None unless all tokens state them, and in order."""
    if not all(map(_has_offsets, token_items)):
        return None
    offsets = [(item["start"] - text_offset, item["end"] - text_offset) for item in token_items]
    bounds = [0, *chain.from_iterable(offsets), len(text)]
    return offsets if bounds == sorted(bounds) else None


def _read_tokens(items: list, text: str | None, text_offset: int) -> tuple[list, list | None, list | None]:
    """Return the texts, offsets and tags of a record's tokens, which are strings or JSON objects.

    The offsets and the tags are None unless the tokens state them. Objects for white space are dropped.
    """
    items = [item for item in items if not (isinstance(item, dict) and str(item.get("text")).isspace())]
    tokens = [item.get("text") if isinstance(item, dict) else item for item in items]
    offsets = None if text is None else _stated_offsets(items, text, text_offset)
    tags = None
    if any(isinstance(item, dict) and "tag" in item for item in items):
        tags = [item.get("tag") if isinstance(item, dict) else None for item in items]
    return tokens, offsets, tags


def _first_of_type(fields: dict, keys: Iterable[str], wanted_type: type) -> Any:
    """Return the value under the first of the keys at which ``fields`` holds the wanted type, or None."""
    for key in keys:
        if isinstance(fields.get(key), wanted_type):
            return fields[key]
    return None


def _read_record(fields: dict, place: Place, label_keys: list[str], token_keys: list[str]) -> JsonRecord:
    """Check one record, and return its text, tokens and labels. The lists of keys are tried in order."""
    text = _first_of_type(fields, (*token_keys, *_TEXT_KEYS), str)
    token_items = _first_of_type(fields, token_keys, list)
    if text is None and token_items is None:
        raise Refusal("no_json_text", place=place)
    text_offset = 0
    tokens = offsets = tags = spans = None
    if token_items is not None:
        # ``tag --raw --json`` counts offsets from the start of the whole input, and says where the text is.
        if text is not None and _has_offsets(fields):
            text_offset = fields["start"]
        tokens, offsets, tags = _read_tokens(token_items, text, text_offset)
        if not all(isinstance(token, str) for token in tokens):
            raise Refusal("no_json_text", place=place)

    # The labels are either a tag for each token, or spans of the text.
    label_key = next((key for key in label_keys if fields.get(key) is not None), None)
    labels = [] if label_key is None else fields[label_key]
    if not isinstance(labels, list):
        raise Refusal("bad_span", place=place, span=json.dumps(labels, ensure_ascii=False))
    if tokens is not None and labels and not isinstance(labels[0], list | dict):
        tags = labels
        if len(tags) != len(tokens):
            raise Refusal("uneven_row", place=place, tokens=len(tokens), tags=len(tags))
    elif text is not None and (label_key or tags is None):
        spans = [_read_span(item, text, text_offset, place) for item in labels]
    elif labels:
        raise Refusal("spans_without_text", place=place)
    if tags:
        tags = [None if tag is None else _checked_tag(tag, place) for tag in tags]
    return JsonRecord(place, label_key, text, tokens, offsets, tags, spans, fields.get("fingerprint"))


def read(
    source: CorpusLines, label_key: str | None, token_key: str | None, trained_key: str, notes: Notes
) -> Iterator[JsonRecord]:
    """Yield the records of a JSON corpus, and count in ``notes`` those that their labeller rejected.

    ``label_key`` and ``token_key`` are the user's choice, or None to try the usual keys. ``trained_key`` is
    where a model's training corpus had its labels, and is tried before the usual ones.
    """
    label_keys = [label_key] if label_key else [trained_key, *_LABEL_KEYS]
    token_keys = [token_key] if token_key else list(_TOKEN_KEYS)
    for place, value in _raw_records(source):
        fields = _flattened(value, place)
        if fields is None:
            notes.count("records_skipped", Place(source.name), 1, Place(None, place.unit, place.line))
        else:
            yield _read_record(fields, place, label_keys, token_keys)
