"""What the tagger's commands do with files."""

import json
import os
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

from rosenblatt import persistence, rule
from rosenblatt.cli import output
from rosenblatt.estimators.progress import announce_compiling, bar
from rosenblatt.formats.conll import FORMATS, Corpus
from rosenblatt.formats.notes import counted
from rosenblatt.tagging import evaluation
from rosenblatt.tagging.tagger import Tagger

_BATCH_TOKENS = 50_000
_MORE_EPOCHS = 5


def _load(path: str) -> Tagger:
    announce_compiling()
    tagger = persistence.load(path)
    if not isinstance(tagger, Tagger):
        raise ValueError(f"{path} is no tagger. Use it with: rosenblatt predict")
    return tagger


def _open(
    path: str, layout: dict, trained: dict | None, tags: list[str] | None = None
) -> tuple[Corpus, dict]:
    """A corpus and its columns: as given, else as in training if the file has that shape, else guessed."""
    rule.check_choice("--format", layout["format"] or "columns", FORMATS if tags else FORMATS[:2])
    corpus = Corpus(path, layout["format"], layout["encoding"], tags)
    conllu = corpus.kind == "conllu"
    columns = {"conllu": conllu, "width": corpus.width}
    alike = trained and all(trained[key] == value for key, value in columns.items())
    token, tag = (
        (trained["token"], trained["tag"])
        if trained and alike
        else (corpus.likely_token(), corpus.likely_tag())
    )
    if (
        trained
        and not alike
        and not conllu
        and corpus.width > 1
        and trained["token"] < corpus.width == trained["width"] - 1
    ):
        token = trained["token"]
    if corpus.kind != "text":
        token = corpus.position(layout["token_column"], "--token-column") if layout["token_column"] else token
        tag = corpus.position(layout["column"], "--column") if layout["column"] else tag
    return corpus, {
        **columns,
        "token": 0 if corpus.kind == "text" else token,
        "tag": tag,
        "alike": bool(alike),
    }


def _pairs(path: str, layout: dict, trained: dict | None, quiet: bool = False) -> tuple[Iterator, dict]:
    corpus, columns = _open(path, layout, trained)
    if not corpus.width:
        raise ValueError(f"{corpus.name} has no tokens.")
    if not columns.pop("alike") and not quiet:
        output.tell(
            f"Note: {corpus.name}: {corpus.encoding.upper()}, "
            f"tokens in column {columns['token'] + 1} (--token-column) "
            f"and tags in column {columns['tag'] + 1} (--column)."
        )
    return corpus.tagged(columns["token"], columns["tag"]), columns


def _whole(path: str, layout: dict, trained: dict | None) -> tuple[list, list, dict]:
    pairs, columns = _pairs(path, layout, trained)
    found = list(pairs)
    if not any(set(tags) - {"_"} for _, tags in found):
        raise ValueError(f"{path} has no tags in column {columns['tag'] + 1}. Name another with --column.")
    return [tokens for tokens, _ in found], [tags for _, tags in found], columns


def _batches(items: Iterable, size: Any) -> Iterator[list]:
    batch, tokens = [], 0
    for item in items:
        batch.append(item)
        tokens += 1 + size(item)
        if tokens >= _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
    yield batch


def _go_on(tagger: Tagger, path: str, held: Any, layout: dict, epochs: int) -> tuple[Tagger, dict]:
    """Only one batch is in memory at a time, so the file is read once for each epoch."""
    if epochs > 1 and not os.path.isfile(path) and (path == "-" or os.path.exists(path)):
        raise ValueError("A pipe can be read only once. With --from, name a file or give --epochs 1.")
    best = None
    with bar("tagger", epochs, True) as show:
        for epoch in range(epochs):
            counts = {"sentences": 0, "tokens": 0, "epochs": epoch + 1}
            for batch in _batches(
                _pairs(path, layout, tagger._columns, epoch > 0)[0], lambda pair: len(pair[0])
            ):
                tagger.partial_fit([tokens for tokens, _ in batch], [tags for _, tags in batch])
                counts["sentences"] += len(batch)
                counts["tokens"] += sum(len(tokens) for tokens, _ in batch)
                show(epoch, f"epoch {epoch + 1}/{epochs}, {counted(counts['tokens'], 'token')}")
            if held and (merit := tagger._merit(*held)) >= (best[0] if best else 0):
                best = merit, deepcopy(tagger), counts
    return best[1:] if best else (tagger, counts)


def train(
    path: str, dev: str | None, base: str | None, layout: dict, epochs: int | None, seed: int
) -> tuple[Tagger, dict]:
    result: dict[str, Any]
    if base:
        tagger = _load(base)
        held = _whole(dev, layout, tagger._columns)[:2] if dev else None
        tagger.random_state = seed or tagger.random_state
        tagger, result = _go_on(tagger, path, held, layout, epochs or _MORE_EPOCHS)
    else:
        sentences, tags, columns = _whole(path, layout, None)
        held = _whole(dev, layout, columns)[:2] if dev else None
        tagger = Tagger(random_state=seed, verbose=True)
        tagger.max_iter = epochs or tagger.max_iter
        tagger.fit(sentences, tags, dev=held)
        tagger._columns = columns
        result = {"sentences": len(sentences), "tokens": sum(map(len, sentences)), "epochs": tagger.n_iter_}
    tagger.verbose = False
    scores = held and evaluation.evaluate(*held, tagger.predict(held[0]), tagger._knows)
    return tagger, {**result, "tags": len(tagger.tags_), "dev": scores}


def tag(model: str, path: str, layout: dict, target: str | None, confidence: bool, as_json: bool) -> None:
    tagger = _load(model)
    corpus, columns = _open(path, layout, tagger._columns, tagger.tags_)
    column = columns["tag"] if columns["alike"] or columns["conllu"] or layout["column"] else None
    if columns["conllu"] and not as_json:
        if confidence:
            raise ValueError("CoNLL-U has no column for a confidence. Add --json.")
        if not (columns["alike"] or layout["column"]) and tagger._scheme:
            raise ValueError("CoNLL-U has no column for entity tags. Name one to rewrite with --column.")
    if corpus.kind != "text" and column == columns["token"]:
        raise ValueError("The tags would overwrite the tokens. Give another --column.")
    if not layout["format"] and not columns["conllu"]:
        unit = "a sentence" if corpus.kind == "text" else "a token"
        output.tell(f"Note: {corpus.name} is read as {unit} on each line (--format).")
    with output.stream(
        target, encoding="utf-8" if as_json or corpus.kind == "text" else corpus.encoding
    ) as write:
        for batch in _batches(corpus.sentences(), lambda sentence: len(sentence.rows)):
            tokens = [sentence.column(columns["token"]) for sentence in batch]
            sure = tagger.confidence(tokens) if confidence else [[]] * len(batch)
            texts = []
            for sentence, words, tags, values in zip(batch, tokens, tagger.predict(tokens), sure):
                if not as_json:
                    texts.append(
                        corpus.rewritten(sentence, tags, column, [f"{value:.3f}" for value in values])
                    )
                elif words or corpus.kind == "text":
                    texts.append(
                        json.dumps(
                            {"tokens": words, "tags": tags, **({"confidence": values} if confidence else {})}
                        )
                        + "\n"
                    )
            write("".join(texts))


def evaluate(model: str, path: str, layout: dict, strict: bool) -> dict:
    tagger = _load(model)
    sentences, tags, _ = _whole(path, layout, tagger._columns)
    return evaluation.evaluate(sentences, tags, tagger.predict(sentences), tagger._knows, strict)


def score(path: str, other: str, layout: dict, strict: bool) -> dict:
    sentences, tags, columns = _whole(path, layout, None)
    predicted = _whole(other, {**layout, "column": None, "token_column": None}, columns)[1]
    end: list[str] = []  # shows up a file that has fewer sentences
    for n, (true, found) in enumerate(zip([*tags, end], [*predicted, end]), 1):
        if len(true) != len(found):
            raise ValueError(
                f"Sentence {n:,} has {counted(len(true), 'token')} in {path}, but {len(found)} in {other}."
            )
    return evaluation.evaluate(sentences, tags, predicted, None, strict)
