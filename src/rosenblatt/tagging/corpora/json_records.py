"""Reading the JSON that labelling tools and ``tagger tag`` write: tokens with tags, or texts with spans."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from rosenblatt import limits
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.tagging.corpora.lines import BLANK, CorpusLines

# An object with a key, or spaCy's pair of a text and an object; either may be inside an array.
_OPENING = re.compile(r'\ufeff?[\s\[]*(?:(?<=[\s\[])"(?:[^"\\\n]|\\.)*+"\s*,\s*)?\{\s*"[^"\n]*"\s*:')
_TEXT_KEYS = ("text", "data", "content", "sentence")
_TOKEN_KEYS = ("tokens", "words")
_LABEL_KEYS = (
    *("entities", "spans", "ner_tags", "ner", "tags", "label", "labels", "annotations"),
    *("upos", "pos_tags", "xpos", "chunk_tags"),
)
_UNFIT_IN_TAG = re.compile(r"[\0-\x1f|]")


class CharacterSpan(NamedTuple):
    start: int
    end: int
    label: str
    quoted: str | None  # the text that the file says is there, if it says


class Record(NamedTuple):
    """One labelled text. Each field after ``key`` is None if the file does not give it."""

    place: Place
    key: str | None  # the key that the labels were read from
    text: str | None
    tokens: list[str] | None
    offsets: list[tuple[int, int]] | None  # of the tokens in the text
    tags: list[str | None] | None
    spans: list[CharacterSpan] | None
    fingerprint: str | None  # of the entities that ``tagger tag`` found


def is_json(source: CorpusLines) -> bool:
    """A code fence or a comment above the JSON is passed over here, so that reading can name it."""
    skipped = bool(source.head) and source.head[0].startswith(("```", "//"))
    return bool(_OPENING.match("".join(source.head[skipped:20])))


def _is_whole_value(line: str) -> bool:
    try:
        json.loads(line.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return False
    return True


def _values(source: CorpusLines) -> Iterator[tuple[Place, Any]]:
    """Yield each JSON value. A file with one on each line is streamed; an indented one is read at once."""
    pieces: Iterator[tuple[int, str]] = enumerate(source.lines, 1)
    if not any(
        _is_whole_value(line) for line in source.head[:20] if line.lstrip("\ufeff").startswith(("{", "["))
    ):
        lines = []
        size = 0
        for line in source.lines:
            limits.check(size := size + len(line), limits.JSON_BYTES, Message("large_json_corpus"))
            lines.append(line)
        pieces = iter([(1, "".join(lines))])
    for number, text in pieces:
        end = counted = 0
        while (start := BLANK.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            number = number + text.count("\n", counted, start)
            counted = start
            try:
                value, end = json.JSONDecoder().raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                at = number + text.rstrip().count("\n", start, getattr(error, "pos", start))
                raise Refusal("bad_corpus_json", place=Place(source.name, line=at)) from None
            if isinstance(value, list) and not (value and isinstance(value[0], str)):
                yield from ((Place(source.name, "row", n), item) for n, item in enumerate(value, 1))
            else:
                yield Place(source.name, line=number), value


def _flattened(value: Any, place: Place) -> dict | None:
    """Bring each tool's record to one shape. Return None for one that its labeller skipped or rejected."""
    if isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict):  # spaCy
        return {"text": value[0], **value[1]}
    if not isinstance(value, dict):
        raise Refusal("no_json_text", place=place)
    if value.get("answer") in ("reject", "ignore"):  # Prodigy
        return None
    if isinstance(value.get("data"), dict) and isinstance(value.get("annotations"), list):  # Label Studio
        done = [a for a in value["annotations"] if isinstance(a, dict) and not a.get("was_cancelled")]
        results = done[-1].get("result") if done else None
        if not isinstance(results, list):
            return None
        parts = [result.get("value") for result in results if isinstance(result, dict)]
        return {
            **value["data"],
            "spans": [part for part in parts if isinstance(part, dict) and "labels" in part],
        }
    return value


def _checked_tag(tag: object, place: Place) -> str:
    if isinstance(tag, int):
        raise Refusal("numbered_tags", place=place, tag=tag)
    if not isinstance(tag, str) or not tag.strip() or _UNFIT_IN_TAG.search(tag):
        raise Refusal("bad_json_tag", place=place, tag=tag)
    return tag.strip()


def _span(item: Any, text: str, shift: int, place: Place) -> CharacterSpan:
    """Read [start, end, label], or an object with those. ``shift`` is the offset of the text itself."""
    start = end = label = quoted = None
    if isinstance(item, list) and len(item) == 3:
        start, end, label = item
    elif isinstance(item, dict):
        start = item.get("start", item.get("start_offset"))
        end = item.get("end", item.get("end_offset"))
        label = item.get("label", item.get("labels", item.get("type")))
        quoted = item.get("text")
    if not (type(start) is int and type(end) is int):
        raise Refusal("bad_span", place=place, span=json.dumps(item, ensure_ascii=False))
    if not (0 <= start - shift < end - shift <= len(text) and text[start - shift : end - shift].strip()):
        raise Refusal("span_outside", place=place, start=start, end=end, first=shift, last=shift + len(text))
    label = label[0] if isinstance(label, list) and len(label) == 1 else label
    quoted = quoted if isinstance(quoted, str) else None
    return CharacterSpan(start - shift, end - shift, _checked_tag(label, place), quoted)


def _offsets(items: list, text: str, shift: int) -> list[tuple[int, int]] | None:
    """Return where the tokens stand in the text, or None unless each states that, and in order."""
    if not all(isinstance(t, dict) and type(t.get("start")) is type(t.get("end")) is int for t in items):
        return None
    offsets = [(item["start"] - shift, item["end"] - shift) for item in items]
    bounds = [0, *chain.from_iterable(offsets), len(text)]
    return offsets if bounds == sorted(bounds) else None


def _record(value: dict, place: Place, label_keys: list[str], token_keys: list[str]) -> Record:
    text = next((value[key] for key in (*token_keys, *_TEXT_KEYS) if isinstance(value.get(key), str)), None)
    items = next((value[key] for key in token_keys if isinstance(value.get(key), list)), None)
    key = next((key for key in label_keys if value.get(key) is not None), None)
    labels = [] if key is None else value[key]
    # ``tag --raw --json`` counts offsets from the start of the whole input, and says where the sentence is.
    is_placed = text is not None and type(value.get("start")) is type(value.get("end")) is int
    shift = value["start"] if is_placed and items is not None else 0
    tokens: list | None = None
    offsets = tags = spans = None
    if items is not None:
        items = [item for item in items if not (isinstance(item, dict) and str(item.get("text")).isspace())]
        tokens = [item.get("text") if isinstance(item, dict) else item for item in items]
        offsets = None if text is None else _offsets(items, text, shift)
        if any(isinstance(item, dict) and "tag" in item for item in items):
            tags = [item.get("tag") if isinstance(item, dict) else None for item in items]
    if (text is None and tokens is None) or not all(isinstance(token, str) for token in tokens or ()):
        raise Refusal("no_json_text", place=place)
    if not isinstance(labels, list):
        raise Refusal("bad_span", place=place, span=json.dumps(labels, ensure_ascii=False))
    if tokens is not None and labels and not isinstance(labels[0], list | dict):
        tags = labels
        if len(tags) != len(tokens):
            raise Refusal("uneven_row", place=place, tokens=len(tokens), tags=len(tags))
    elif text is not None and (key or tags is None):
        spans = [_span(item, text, shift, place) for item in labels]
    elif labels:
        raise Refusal("spans_without_text", place=place)
    tags = tags and [None if tag is None else _checked_tag(tag, place) for tag in tags]
    return Record(place, key, text, tokens, offsets, tags, spans, value.get("fingerprint"))


def records(
    source: CorpusLines, label_key: str | None, token_key: str | None, usual_key: str, notes: Notes
) -> Iterator[Record]:
    """Read the records. Labels come from ``label_key``, else from ``usual_key``, else from a common key."""
    label_keys = [label_key] if label_key else [usual_key, *_LABEL_KEYS]
    token_keys = [token_key] if token_key else list(_TOKEN_KEYS)
    for place, value in _values(source):
        if (flat := _flattened(value, place)) is None:
            notes.count("records_skipped", Place(source.name), 1, Place(None, place.unit, place.line))
        else:
            yield _record(flat, place, label_keys, token_keys)
