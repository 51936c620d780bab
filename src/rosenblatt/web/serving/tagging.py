"""From a request's texts or sentences to their tags."""

from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Refusal
from rosenblatt.tagging import raw
from rosenblatt.tagging.model import TaggerModel
from rosenblatt.web.sent_rows import BadRow, check_text
from rosenblatt.web.serving.answering import Answer, Answerer, Asked, JsonSchema
from rosenblatt.wording.words import Words

_STRINGS = {"type": "array", "items": {"type": "string"}}


class TagAnswerer(Answerer):
    task = "tags"

    def __init__(self, model: TaggerModel) -> None:
        self._model = model

    def _of_text(self, text: object, number: int) -> Answer:
        if not isinstance(text, str):
            raise BadRow("text_is_no_string", number, "text")
        check_text(text, number, "text")
        sentences = []
        entities = []
        for passage in raw.of_text(self._model, text):
            for tokens in passage.sentences:
                sentences.append([token._asdict() for token in tokens])
                if self._model.finds_entities:
                    entities += [entity._asdict() for entity in passage.entities(tokens)]
        return {"sentences": sentences} | ({"entities": entities} if self._model.finds_entities else {})

    def _of_tokens(self, tokens: object, features: object, number: int) -> Answer:
        if not (isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)):
            raise BadRow("tokens_are_no_strings", number, "tokens")
        check_text("".join(tokens), number, "tokens")
        if features is not None and not (isinstance(features, list) and len(features) == len(tokens)):
            raise BadRow("features_do_not_fit", number, "features")
        tags = []
        confidence = []
        for _, some_tags, values in self._model.decoded([tokens], features and [features], True):
            tags += some_tags
            confidence += values
        return {"tokens": tokens, "tags": tags, "confidence": confidence}

    def _answer(self, row: object, number: int) -> Answer:
        if isinstance(row, str | list):
            row = {"text" if isinstance(row, str) else "tokens": row}
        if not (isinstance(row, dict) and ("text" in row or "tokens" in row)):
            raise BadRow("row_is_no_sentence", number, "text")
        try:
            if "tokens" in row:
                return self._of_tokens(row["tokens"], row.get("features"), number)
            return self._of_text(row["text"], number)
        except BadRow:
            raise
        except (ValueError, TypeError, OverflowError, RecursionError) as error:  # the tagger's own checks
            cause = error.message if isinstance(error, Refusal) else str(error)
            column = "features" if "features" in row else "tokens" if "tokens" in row else "text"
            raise BadRow("as_said", number, column, said=cause) from None

    def answers(self, rows: list, asked: Asked, notes: Notes) -> list[Answer]:
        if asked != Asked():
            raise Refusal("tagger_takes_no_query")
        return [self._answer(row, number) for number, row in enumerate(rows, 1)]

    def example(self) -> object:
        if self._model.feature_columns or self._model.extras:
            return {"tokens": ["Owls"], "features": [["_"] * len(self._model.feature_columns)]}
        return {"text": "Owls hunt at night."}

    def row_schema(self, say: Words) -> JsonSchema:
        return {
            "type": "object",
            "description": say("row_of_tagger", tags=sorted(self._model.names)),
            "properties": {
                "text": {"type": "string", "description": say("field_raw_text")},
                "tokens": {**_STRINGS, "description": say("field_tokens")},
                "features": {"type": "array", "description": say("field_features")},
            },
        }
