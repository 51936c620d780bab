"""The work of the tagger's commands."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from rosenblatt.api.result import Teller
from rosenblatt.formats.conll import Sentence
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.model import storage
from rosenblatt.tagging import corpora, evaluation
from rosenblatt.tagging.corpora import Layout, Opened, Whole
from rosenblatt.tagging.model import TaggerModel, TaggerSettings
from rosenblatt.views.progress import Display

_BATCH_TOKENS = 50_000
_MORE_EPOCHS = 5


class Learned(NamedTuple):
    model: TaggerModel
    counts: dict[str, Any]


def _load(path: str, teller: Teller) -> TaggerModel:
    teller.expect_compiling()
    model = storage.read(path)
    if not isinstance(model, TaggerModel):
        raise Refusal("no_tagger", file=path)
    return model


def _whole(path: str, layout: Layout, trained: dict | None, teller: Teller) -> Whole:
    found = corpora.whole(path, layout, trained, teller.notes)
    teller.tell()
    return found


def _batches(items: Iterable, size: Callable[[Any], int]) -> Iterator[list]:
    batch, tokens = [], 0
    for item in items:
        batch.append(item)
        tokens += 1 + size(item)
        if tokens >= _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
    yield batch


def _go_on(
    model: TaggerModel, path: str, held: Whole | None, layout: Layout, epochs: int, teller: Teller
) -> Learned:
    """Only one batch is in memory at a time, so the file is read once for each epoch."""
    if epochs > 1 and not os.path.isfile(path) and (path == "-" or os.path.exists(path)):
        raise Refusal("pipe_twice")
    best, top = None, 0.0
    with Display(teller.say)(Message("named", name="tagger"), epochs) as show:
        for epoch in range(1, epochs + 1):
            counts = {"sentences": 0, "tokens": 0, "epochs": epoch}
            pairs = corpora.tagged(path, layout, model.columns, teller.notes).pairs()
            teller.tell()
            for batch in _batches(pairs, lambda pair: len(pair[0])):
                model.partial_fit([tokens for tokens, _ in batch], [tags for _, tags in batch])
                counts["sentences"] += len(batch)
                counts["tokens"] += sum(len(tokens) for tokens, _ in batch)
                show(epoch - 1, Message("tagger_tokens", epoch=epoch, epochs=epochs, tokens=counts["tokens"]))
            if held and (merit := model.merit(held.sentences, held.tags)) >= top:
                best, top = Learned(deepcopy(model), counts), merit
    return best or Learned(model, counts)


def train(
    path: str,
    dev: str | None,
    base: str | None,
    layout: Layout,
    epochs: int | None,
    seed: int | None,
    teller: Teller,
) -> Learned:
    if base:
        model = _load(base, teller)
        held = _whole(dev, layout, model.columns, teller) if dev else None
        if seed is not None:
            model.settings = model.settings._replace(random_state=seed)
        model, counts = _go_on(model, path, held, layout, epochs or _MORE_EPOCHS, teller)
    else:
        sentences, tags, columns = _whole(path, layout, None, teller)
        held = _whole(dev, layout, columns, teller) if dev else None
        model = TaggerModel(
            TaggerSettings(epochs or TaggerSettings().max_iter, random_state=seed or 0), columns=columns
        )
        model.fit(sentences, tags, None, held and (held.sentences, held.tags), Display(teller.say))
        counts = {"sentences": len(sentences), "tokens": sum(map(len, sentences)), "epochs": model.epochs}
    scores = held and evaluation.evaluate(
        held.sentences, held.tags, model.predict(held.sentences), model.knows
    )
    return Learned(model, {**counts, "tags": len(model.names), "dev": scores})


class Tagged(NamedTuple):
    encoding: str
    texts: Iterator[str]


def _tag_column(
    found: Opened, model: TaggerModel, layout: Layout, confidence: bool, as_json: bool
) -> int | None:
    """Where the tags go: None for a new column."""
    conllu, known = found.corpus.kind == "conllu", found.as_trained or layout.column
    if conllu and confidence and not as_json:
        raise Refusal("no_confidence_column")
    if conllu and model.scheme and not (known or as_json):
        raise Refusal("no_entity_column")
    if found.corpus.kind == "text" or not (known or conllu):
        return None
    if found.tag == found.token:
        raise Refusal("tags_over_tokens")
    return found.tag


def tag(
    model_path: str, path: str, layout: Layout, confidence: bool, as_json: bool, teller: Teller
) -> Tagged:
    model = _load(model_path, teller)
    found = corpora.opened(path, layout, model.columns, teller.notes, model.names)
    corpus, column = found.corpus, _tag_column(found, model, layout, confidence, as_json)
    if not layout.format and corpus.kind != "conllu":
        teller.notes.add(
            "sentence_a_line" if corpus.kind == "text" else "token_a_line", Place(corpus.name), "--format"
        )
    teller.tell()

    def written(sentence: Sentence, words: list[str], tags: list[str], sure: list[float]) -> str:
        if not as_json:
            return corpus.rewritten(sentence, tags, column, [f"{value:.3f}" for value in sure])
        record = {"tokens": words, "tags": tags, **({"confidence": sure} if confidence else {})}
        return json.dumps(record) + "\n" if words or corpus.kind == "text" else ""

    def texts() -> Iterator[str]:
        for batch in _batches(corpus.sentences(), lambda sentence: len(sentence.rows)):
            tokens = [sentence.column(found.token) for sentence in batch]
            sure = model.confidence(tokens) if confidence else [[]] * len(batch)
            yield "".join(map(written, batch, tokens, model.predict(tokens), sure))

    return Tagged("utf-8" if as_json or corpus.kind == "text" else corpus.encoding, texts())


def evaluate(model_path: str, path: str, layout: Layout, strict: bool, teller: Teller) -> dict:
    model = _load(model_path, teller)
    sentences, tags, _ = _whole(path, layout, model.columns, teller)
    return evaluation.evaluate(sentences, tags, model.predict(sentences), model.knows, strict)


def score(path: str, other: str, layout: Layout, strict: bool, teller: Teller) -> dict:
    sentences, tags, columns = _whole(path, layout, None, teller)
    predicted = _whole(other, layout._replace(column=None, token_column=None), columns, teller).tags
    end: list[str] = []  # shows up a file that has fewer sentences
    for n, (true, found) in enumerate(zip([*tags, end], [*predicted, end]), 1):
        if len(true) != len(found):
            raise Refusal(
                "other_length", sentence=n, tokens=len(true), file=path, found=len(found), other=other
            )
    return evaluation.evaluate(sentences, tags, predicted, None, strict)
