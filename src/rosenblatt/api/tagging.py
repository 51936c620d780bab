"""Training and scoring a tagger on files."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import repeat
from typing import Any, NamedTuple

from rosenblatt.api.result import Reporter
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Message, Refusal
from rosenblatt.model import storage
from rosenblatt.tagging import alignment, corpora, evaluation, raw, spans, templates
from rosenblatt.tagging.batches import Batch
from rosenblatt.tagging.corpora import Example, Layout, Whole
from rosenblatt.tagging.lexicon import Lexicon
from rosenblatt.tagging.model import TaggerModel, TaggerSettings
from rosenblatt.tagging.splitter import Splitter
from rosenblatt.views.progress import Display

_BATCH_TOKENS = 50_000
_MORE_EPOCHS = 5


class Job(NamedTuple):
    paths: list[str]
    layout: Layout
    dev: str | None
    base: str | None
    epochs: int | None
    seed: int | None
    feature_columns: Sequence[str]
    lexicon: str | None


class Learned(NamedTuple):
    model: TaggerModel
    counts: dict[str, Any]


def load(path: str, reporter: Reporter) -> TaggerModel:
    reporter.expect_compiling()
    model = storage.read(path)
    if not isinstance(model, TaggerModel):
        raise Refusal("no_tagger", file=path)
    return model


def _as_trained(
    path: str, layout: Layout, model: TaggerModel, reporter: Reporter, written: bool = False
) -> Whole:
    found = corpora.whole([path], layout, model.columns, reporter.notes, model.feature_columns, written)
    reporter.show_notes()
    return found


def batches(items: Iterable, size: Callable[[Any], int]) -> Iterator[list]:
    batch, tokens = [], 0
    for item in items:
        batch.append(item)
        tokens += 1 + size(item)
        if tokens >= _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
    yield batch


def _examples(model: TaggerModel, job: Job, reporter: Reporter) -> Iterator[Example]:
    for path in corpora.files_in(job.paths):
        found = corpora.tagged(path, job.layout, model.columns, reporter.notes)
        reporter.show_notes()
        yield from found.with_features(model.feature_columns, model.columns).examples()


def _go_on(model: TaggerModel, job: Job, held: Whole | None, reporter: Reporter) -> Learned:
    """Only one batch is in memory at a time, so the files are read once for each epoch."""
    epochs = job.epochs or _MORE_EPOCHS
    for path in corpora.files_in(job.paths):
        if epochs > 1 and not os.path.isfile(path) and (path == "-" or os.path.exists(path)):
            raise Refusal("pipe_twice")
    best, top = None, 0.0
    with Display(reporter.say)(Message("named", name="tagger"), epochs) as show:
        for epoch in range(1, epochs + 1):
            counts = {"sentences": 0, "tokens": 0, "epochs": epoch}
            for batch in batches(_examples(model, job, reporter), lambda example: len(example.tokens)):
                cells = [own.cells for own in batch] if model.feature_columns else None
                model.partial_fit([own.tokens for own in batch], [own.tags for own in batch], cells)
                counts["sentences"] += len(batch)
                counts["tokens"] += sum(len(own.tokens) for own in batch)
                show(epoch - 1, Message("tagger_tokens", epoch=epoch, epochs=epochs, tokens=counts["tokens"]))
            if held and (merit := model.merit(held.sentences, held.tags, held.features)) >= top:
                best, top = Learned(deepcopy(model), counts), merit
    return best or Learned(model, counts)


def _fit(model: TaggerModel, corpus: Whole, held: Whole | None, reporter: Reporter) -> Learned:
    dev = held and [own for own in (held.sentences, held.tags, held.features) if own is not None]
    model.fit(corpus.sentences, corpus.tags, corpus.features, dev, Display(reporter.say))
    written = [own for own in corpus.written if own]
    if written and not corpus.features:
        model.splitter = Splitter.learned(written, model.settings.random_state)
        reporter.notes.add("splits_as_learned" if model.splitter else "splits_by_rules")
        reporter.show_notes()
    tokens = sum(map(len, corpus.sentences))
    return Learned(model, {"sentences": len(corpus.sentences), "tokens": tokens, "epochs": model.epochs})


def _note_lexicon(lexicon: Lexicon, corpus: Whole, reporter: Reporter) -> None:
    batch = Batch(corpus.sentences, None)
    if tokens := sum(map(bool, lexicon.marked(batch.tokens, batch.ends.tolist()))):
        reporter.notes.add("lexicon_matched", phrases=len(lexicon.entries), tokens=tokens)
    else:
        reporter.notes.warn("lexicon_unmatched")
    reporter.show_notes()


def train(job: Job, reporter: Reporter) -> Learned:
    if job.base:
        if job.lexicon or job.feature_columns:
            raise Refusal(
                "not_together", flag="--lexicon" if job.lexicon else "--feature-column", other="--from"
            )
        model = load(job.base, reporter)
        held = _as_trained(job.dev, job.layout, model, reporter) if job.dev else None
        if job.seed is not None:
            model.settings = model.settings._replace(random_state=job.seed)
        model, counts = _go_on(model, job, held, reporter)
    else:
        corpus = corpora.whole(job.paths, job.layout, None, reporter.notes, job.feature_columns, written=True)
        numbers, held = corpus.feature_columns, None
        if job.dev:
            held = corpora.whole([job.dev], job.layout, corpus.columns, reporter.notes, numbers)
        reporter.show_notes()
        settings = TaggerSettings(
            max_iter=job.epochs or TaggerSettings().max_iter,
            templates=templates.with_columns(numbers) if numbers else None,
            random_state=job.seed or 0,
            lexicon=job.lexicon,
        )
        model, counts = _fit(TaggerModel(settings, columns=corpus.columns), corpus, held, reporter)
        if model.lexicon:
            _note_lexicon(model.lexicon, corpus, reporter)
    scores = held and evaluation.evaluate(
        held.sentences, held.tags, model.predict(held.sentences, held.features), model.knows
    )
    return Learned(model, {**counts, "tags": len(model.names), "dev": scores})


def _write_errors(path: str, corpus: Whole, predicted: list[list[str]]) -> None:
    """In conlleval's layout."""
    with destinations.replacing(path) as file:
        for n, sentence in enumerate(zip(corpus.sentences, corpus.tags, predicted), 1):
            rows = [(token, true or found, found) for token, true, found in zip(*sentence)]
            if wrong := [str(t) for t, (_, true, found) in enumerate(rows, 1) if true != found]:
                lines = [f"# sentence = {n}", f"# wrong_tokens = {' '.join(wrong)}", *map("\t".join, rows)]
                file.write("\n".join([*lines, "", ""]).encode())


def evaluate(
    model_path: str, path: str, layout: Layout, strict: bool, errors: str | None, reporter: Reporter
) -> dict:
    destinations.check_targets([errors], [model_path, *corpora.files_in([path])])
    model = load(model_path, reporter)
    corpus = _as_trained(path, layout, model, reporter)
    predicted = model.predict(corpus.sentences, corpus.features)
    scores = evaluation.evaluate(corpus.sentences, corpus.tags, predicted, model.knows, strict)
    if errors:
        _write_errors(errors, corpus, predicted)
    return scores


def evaluate_raw(
    model_path: str, path: str, layout: Layout, strict: bool, errors: str | None, reporter: Reporter
) -> dict:
    """The input is the corpus's text, with a blank line where it marks a document or a paragraph."""
    if errors:
        raise Refusal("not_together", flag="--errors", other="--raw")
    model = load(model_path, reporter)
    corpus, scheme = (
        _as_trained(path, layout, model, reporter, written=True),
        model.scheme if strict else None,
    )
    gold, predicted, pieces = alignment.Units(), alignment.Units(), []
    for n, (written, tags) in enumerate(zip(corpus.written, corpus.tags), 1):
        if not written or "".join(written.text.split()) != "".join("".join(written.tokens).split()):
            raise Refusal("no_text_line", file=path, sentence=n)
        gold.add(written.tokens, written.sizes, tags, scheme)
        pieces += ["\n\n" if written.opens_paragraph else " ", written.text]
    for passage in raw.of_text(model, "".join(pieces)):
        for sentence in passage.sentences:
            predicted.add((own.text for own in sentence), repeat(1), [own.tag for own in sentence], scheme)
    splitting = "learned" if model.splitter else "rules"
    return {"splitting": splitting, **alignment.scores(gold, predicted, model.finds_entities)}


def _score_alone(path: str, layout: Layout, strict: bool, reporter: Reporter) -> dict:
    found = corpora.opened(path, layout, None, reporter.notes)
    corpus = found.corpus
    if corpus.kind != "columns" or corpus.width < 2:
        raise Refusal("no_two_tag_columns", file=corpus.name)
    column, last = found.tag if layout.column else corpus.width - 2, corpus.width - 1
    sentences = [sentence for sentence in corpus.sentences() if sentence.rows]
    true, predicted = ([corpus.tags(own, j) for own in sentences] for j in (column, last))
    names, guesses = ({tag for own in side for tag in own} for side in (true, predicted))
    if column == last or not (names & guesses or spans.are_entity_tags(names)):
        raise Refusal("no_two_tag_columns", file=corpus.name)
    reporter.notes.add("two_tag_columns", true=column + 1, predicted=last + 1)
    corpora.note_strays(true, corpus.name, reporter.notes)
    reporter.show_notes()
    return evaluation.evaluate(true, true, predicted, None, strict)


def score(path: str, other: str | None, layout: Layout, strict: bool, reporter: Reporter) -> dict:
    if other is None:
        return _score_alone(path, layout, strict, reporter)
    gold = corpora.whole([path], layout, None, reporter.notes)
    predicted = corpora.whole(
        [other], layout._replace(column=None, token_column=None), gold.columns, reporter.notes
    ).tags
    reporter.show_notes()
    end: list[str] = []  # shows up a file that has fewer sentences
    for n, (true, found) in enumerate(zip([*gold.tags, end], [*predicted, end]), 1):
        if len(true) != len(found):
            raise Refusal(
                "other_length", sentence=n, tokens=len(true), file=path, found=len(found), other=other
            )
    predicted = [[tag or "_" for tag in own] for own in predicted]
    return evaluation.evaluate(gold.sentences, gold.tags, predicted, None, strict)
