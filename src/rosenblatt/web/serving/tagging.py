"""Answering the service's requests with a tagger: from texts or sentences to their tags."""

from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Refusal
from rosenblatt.tagging import raw
from rosenblatt.tagging.model import TaggerModel
from rosenblatt.web.sent_rows import BadRow, check_text
from rosenblatt.web.serving.answering import Answer, Answerer, Asked, JsonSchema
from rosenblatt.wording.words import Words

_STRINGS = {"type": "array", "items": {"type": "string"}}


def _blamed_field(row: dict) -> str:
    """Return the field of a request's row that an error from the tagger is most likely about."""
    if "features" in row:
        return "features"
    if "tokens" in row:
        return "tokens"
    return "text"


class TagAnswerer(Answerer):
    """Answers requests with a tagger. Each row is a raw text, or one sentence as a list of tokens."""

    task = "tags"

    def __init__(self, model: TaggerModel) -> None:
        self._model = model
        self.is_quick = not model.vectors

    def _answer_text(self, text: object, row_number: int) -> Answer:
        """Split and tag a row's raw text. Return its sentences, and its entities if the tags mark any."""
        if not isinstance(text, str):
            raise BadRow("text_is_no_string", row_number, "text")
        check_text(text, row_number, "text")
        with_entities = self._model.finds_entities
        sentences = []
        entities = []
        for passage in raw.tag_text(self._model, text):
            for sentence in passage.sentences:
                sentences.append([token._asdict() for token in sentence])
                if with_entities:
                    entities += [entity._asdict() for entity in passage.entities(sentence)]
        if with_entities:
            return {"sentences": sentences, "entities": entities}
        return {"sentences": sentences}

    def _answer_tokens(self, tokens: object, features: object, row_number: int) -> Answer:
        """Tag a row's list of tokens, which may come with ``features``. Return their tags and confidences."""
        if not (isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)):
            raise BadRow("tokens_are_no_strings", row_number, "tokens")
        check_text("".join(tokens), row_number, "tokens")
        if features is not None and not (isinstance(features, list) and len(features) == len(tokens)):
            raise BadRow("features_do_not_fit", row_number, "features")
        feature_lists = None if features is None else [features]
        (tagged,) = self._model.tag_in_batches([tokens], feature_lists, with_confidence=True)
        return {"tokens": tokens, "tags": tagged.tags, "confidence": tagged.confidences}

    def _answer_row(self, row: object, row_number: int) -> Answer:
        """Answer one row of a request: a text, a list of tokens, or an object with "text" or "tokens"."""
        if isinstance(row, str):
            row = {"text": row}
        elif isinstance(row, list):
            row = {"tokens": row}
        if not (isinstance(row, dict) and ("text" in row or "tokens" in row)):
            raise BadRow("row_is_no_sentence", row_number, "text")
        try:
            if "tokens" in row:
                return self._answer_tokens(row["tokens"], row.get("features"), row_number)
            return self._answer_text(row["text"], row_number)
        except BadRow:
            raise
        except (ValueError, TypeError, OverflowError, RecursionError) as error:  # the tagger's own checks
            cause = error.message if isinstance(error, Refusal) else str(error)
            raise BadRow("as_said", row_number, _blamed_field(row), said=cause) from None

    def answers(self, rows: list, asked: Asked, notes: Notes) -> list[Answer]:
        """Return the tags for each row of a request. Refuse options in the query, since a tagger has none."""
        if asked != Asked():
            raise Refusal("tagger_takes_no_query")
        return [self._answer_row(row, number) for number, row in enumerate(rows, 1)]

    def example(self) -> object:
        """Return a row that this tagger can answer: raw text or, if it needs features, a token with some."""
        if self._model.feature_columns or self._model.extra_names:
            return {"tokens": ["Owls"], "features": [["_"] * len(self._model.feature_columns)]}
        return {"text": "Owls hunt at night."}

    def row_schema(self, say: Words) -> JsonSchema:
        """Return the JSON Schema of one row of a request to a tagger, for the service's documentation."""
        return {
            "type": ["object", "array", "string"],
            "items": {"type": "string"},
            "description": say("row_of_tagger", tags=sorted(self._model.tag_names)),
            "properties": {
                "text": {"type": "string", "description": say("field_raw_text")},
                "tokens": {**_STRINGS, "description": say("field_tokens")},
                "features": {"type": "array", "description": say("field_features")},
            },
        }
