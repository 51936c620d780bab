"""Training and scoring a tagger on files. The results are the dicts that ``--json`` prints."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain, repeat, zip_longest
from typing import Any, NamedTuple, TypeVar

from rosenblatt.display.progress import Display
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Message, Refusal, silent
from rosenblatt.model import storage
from rosenblatt.tagging import raw, spans
from rosenblatt.tagging.corpora import reading as corpora
from rosenblatt.tagging.corpora.reading import Corpus, CorpusOptions, Example, JsonCorpus, Trained
from rosenblatt.tagging.features import templates
from rosenblatt.tagging.features.batches import Batch
from rosenblatt.tagging.model import TaggerModel, TaggerSettings
from rosenblatt.tagging.perceptron import corrections
from rosenblatt.tagging.scoring import alignment, evaluation
from rosenblatt.tagging.splitting.learned import Splitter
from rosenblatt.vectors.opening import relocated, reopen

Item = TypeVar("Item")
_BATCH_TOKENS = 50_000
_MORE_EPOCHS = 5


class Job(NamedTuple):
    """The arguments of ``tagger train``. ``base`` is the model that ``--from`` names."""

    paths: list[str]
    options: CorpusOptions
    dev: str | None
    base: str | None
    epochs: int | None
    seed: int | None
    feature_columns: Sequence[str]
    lexicon: str | None
    vectors: str | None


class SavedTagger(NamedTuple):
    path: str
    vectors: str | None  # where its encoder is now, if the user says so


def load(saved: SavedTagger, reporter: Reporter) -> TaggerModel:
    """Read a tagger, and open its encoder at once, so that a missing one is reported before any work."""
    reporter.expect_compiling()
    model = storage.read(saved.path)
    if not isinstance(model, TaggerModel):
        raise Refusal("no_tagger", file=saved.path)
    if saved.vectors is not None and not model.vectors:
        raise Refusal("trained_without_vectors", file=saved.path)
    if model.vectors:
        reopen(model.vectors.encoder, saved.vectors)
    model.encoder_source = saved.vectors
    model.progress = reporter.progress
    model.notes = reporter.notes
    return model


def _read(
    path: str, options: CorpusOptions, model: TaggerModel, reporter: Reporter, with_text: bool = False
) -> Corpus:
    """Read a tagged corpus in the way that the model's training corpus was read."""
    corpus = corpora.read([path], options, model.trained, reporter.notes, model.feature_columns, with_text)
    reporter.show_notes()
    return corpus


def in_batches(items: Iterable[Item], count_tokens: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch = []
    tokens = 0
    for item in items:
        batch.append(item)
        tokens += 1 + count_tokens(item)
        if tokens >= _BATCH_TOKENS:
            yield batch
            batch = []
            tokens = 0
    yield batch


def _scores(model: TaggerModel, corpus: Corpus) -> dict[str, Any]:
    predicted = model.predict(corpus.sentences, corpus.features)
    return evaluation.evaluate(corpus.sentences, corpus.tags, predicted, model.knows)


def _examples(model: TaggerModel, job: Job, trained: Trained, notes: Notes) -> Iterator[Example]:
    for path in corpora.files_in(job.paths):
        corpus = corpora.open_tagged(path, job.options, trained, notes)
        corpus = corpus.with_features(model.feature_columns, trained.columns)
        yield from corpora.checked_examples(corpus, trained, notes)


def _learn_batch(model: TaggerModel, batch: list[Example], job: Job) -> Corpus:
    cells = [example.cells for example in batch] if model.feature_columns else None
    corpus = Corpus([example.tokens for example in batch], [example.tags for example in batch], cells)
    had_scheme = model.scheme
    known = set(model.names)
    model.partial_fit(corpus.sentences, corpus.tags, corpus.features)
    if had_scheme and not model.scheme and not job.options.column:
        raise Refusal("not_entity_tags", tags=spans.strays(set(model.names) - known | {"O"}))
    return corpus


def _warn_of_unlearned(model: TaggerModel, corpus: Corpus, notes: Notes) -> None:
    """Name the corrected sentences that are still tagged wrongly, as happens if two contradict each other."""
    pairs = zip(corpus.tags, model.predict(corpus.sentences, corpus.features))
    wrong = []
    for n, (given, found) in enumerate(pairs, 1):
        wanted = spans.respelled(given, model.names, model.scheme) if model.scheme else given
        if any(true not in (None, tag) for true, tag in zip(wanted, found)):
            wrong.append(n)
    if wrong:
        notes.warn("corrections_unlearned", sentences=tuple(wrong))


def _go_on(base: str, job: Job, reporter: Reporter) -> tuple[TaggerModel, dict[str, Any], Corpus | None]:
    """Train a saved model further. The files are read again for each epoch, a batch at a time."""
    if job.lexicon or job.feature_columns:
        raise Refusal("not_together", flag="--lexicon" if job.lexicon else "--feature-column", other="--from")
    model = load(SavedTagger(base, job.vectors), reporter)
    epochs = job.epochs or _MORE_EPOCHS
    if model.learner is None:
        raise Refusal("cannot_go_on")
    for path in corpora.files_in(job.paths):
        if epochs > 1 and not os.path.isfile(path) and (path == "-" or os.path.exists(path)):
            raise Refusal("pipe_twice")
    dev = _read(job.dev, job.options, model, reporter) if job.dev else None
    before = dev and _scores(model, dev)
    trained = model.trained
    if job.seed is not None:
        model.settings = model.settings._replace(random_state=job.seed)
    model.progress = silent
    best = None
    best_merit = 0.0
    with Display(reporter.say)(Message("tagger_title"), epochs) as show:
        for epoch in range(1, epochs + 1):
            counts = {"sentences": 0, "tokens": 0, "epochs": epoch}
            examples = _examples(model, job, trained, reporter.notes if epoch == 1 else Notes())
            for batch in in_batches(examples, lambda example: len(example.tokens)):
                latest = _learn_batch(model, batch, job)
                counts["sentences"] += len(latest.sentences)
                counts["tokens"] += sum(map(len, latest.sentences))
                show(epoch - 1, Message("tagger_tokens", epoch=epoch, epochs=epochs, tokens=counts["tokens"]))
            reporter.show_notes()
            if dev and (merit := model.merit(dev.sentences, dev.tags, dev.features)) >= best_merit:
                best = (deepcopy(model), counts)
                best_merit = merit
    model, counts = best or (model, counts)
    if model.fitted_sentences and counts["sentences"] == len(latest.sentences) <= corrections.MOST_SENTENCES:
        _warn_of_unlearned(model, latest, reporter.notes)
    if new_tags := model.names[len(trained.tags) :]:
        reporter.notes.add("new_tags", tags=tuple(new_tags))
    if slips := spans.likely_slips([new_tags], trained.tags):
        reporter.notes.warn("mistyped_tags", tags=tuple(slips))
    if model.vectors and job.vectors is not None:  # so that the new model finds its encoder by itself
        model.vectors = replace(model.vectors, encoder=relocated(model.vectors.encoder, job.vectors))
    return model, {**counts, "dev_before": before}, dev


def _fit(job: Job, reporter: Reporter) -> tuple[TaggerModel, dict[str, Any], Corpus | None]:
    """Train a new model, and its splitter if the corpus has the sentences as they were written."""
    notes = reporter.notes
    corpus = corpora.read(job.paths, job.options, Trained(), notes, job.feature_columns, with_text=True)
    names = set(filter(None, chain(*corpus.tags)))
    if names == {"O"} or len(names) == 1 < len(
        corpus.sentences
    ):  # one sentence may be a trial of the command
        raise Refusal("one_tag", tag=names.pop())
    numbers = corpus.feature_columns
    dev = corpora.read([job.dev], job.options, Trained(corpus.columns), notes, numbers) if job.dev else None
    reporter.show_notes()
    settings = TaggerSettings(
        max_iter=job.epochs or TaggerSettings().max_iter,
        templates=templates.with_columns(numbers) if numbers else None,
        random_state=job.seed or 0,
        lexicon=job.lexicon,
        vectors=job.vectors,
    )
    model = TaggerModel(settings, columns=corpus.columns, notes=notes)
    dev_parts = dev and [part for part in (dev.sentences, dev.tags, dev.features) if part is not None]
    model.fit(corpus.sentences, corpus.tags, corpus.features, dev_parts, Display(reporter.say))
    if not corpus.features and (written := list(filter(None, corpus.written))):
        model.splitter = Splitter.learned(written, settings.random_state)
        notes.add("splits_as_learned" if model.splitter else "splits_by_rules")
    batch = Batch.of(corpus.sentences, None, 0, None)
    if model.lexicon and (covered := sum(map(bool, model.lexicon.marks_of(batch.tokens, batch.ends)))):
        notes.add("lexicon_matched", phrases=len(model.lexicon.entries), tokens=covered)
    elif model.lexicon:
        notes.warn("lexicon_unmatched")
    return model, {"sentences": len(batch.ends), "tokens": len(batch.tokens), "epochs": model.epochs}, dev


def train(job: Job, reporter: Reporter) -> tuple[TaggerModel, dict[str, Any]]:
    model, counts, dev = _go_on(job.base, job, reporter) if job.base else _fit(job, reporter)
    result = {**counts, "tags": len(model.names), "dev": dev and _scores(model, dev)}
    reporter.show_notes()
    return model, result


def _write_errors(path: str, corpus: Corpus, predicted: list[list[str]]) -> None:
    """Write the sentences that have a wrong tag, with the true and the predicted tag beside each token."""
    with destinations.replacing(path) as file:
        for n, sentence in enumerate(zip(corpus.sentences, corpus.tags, predicted), 1):
            rows = [(token, true or found, found) for token, true, found in zip(*sentence)]
            if wrong := [str(t) for t, (_, true, found) in enumerate(rows, 1) if true != found]:
                lines = [f"# sentence = {n}", f"# wrong_tokens = {' '.join(wrong)}", *map("\t".join, rows)]
                file.write("\n".join([*lines, "", ""]).encode())


def evaluate(
    saved: SavedTagger,
    path: str,
    options: CorpusOptions,
    strict: bool,
    errors: str | None,
    reporter: Reporter,
) -> dict:
    destinations.check_targets([errors], [saved.path, *corpora.files_in([path])])
    model = load(saved, reporter)
    corpus = _read(path, options, model, reporter)
    predicted = model.predict(corpus.sentences, corpus.features)
    scores = evaluation.evaluate(corpus.sentences, corpus.tags, predicted, model.knows, strict)
    reporter.show_notes()
    if errors:
        _write_errors(errors, corpus, predicted)
    return scores


def evaluate_raw(
    saved: SavedTagger, path: str, options: CorpusOptions, strict: bool, reporter: Reporter
) -> dict:
    """Join the corpus's text lines, split and tag them, and score the splitting as well as the tags."""
    model = load(saved, reporter)
    corpus = _read(path, options, model, reporter, with_text=True)
    scheme = model.scheme if strict else None
    gold = alignment.Positions()
    predicted = alignment.Positions()
    pieces = []
    for n, (written, tags) in enumerate(zip(corpus.written, corpus.tags), 1):
        if not written or "".join(written.text.split()) != "".join("".join(written.tokens).split()):
            raise Refusal("no_text_line", file=path, sentence=n)
        gold.add_sentence(written.tokens, written.sizes, tags, scheme)
        pieces += ["\n\n" if written.opens_paragraph else " ", written.text]
    for passage in raw.of_text(model, "".join(pieces)):
        for tokens in passage.sentences:
            predicted.add_sentence((t.text for t in tokens), repeat(1), [t.tag for t in tokens], scheme)
    splitting = "learned" if model.splitter else "rules"
    return {"splitting": splitting, **alignment.scores(gold, predicted, model.finds_entities)}


def _score_two_columns(path: str, options: CorpusOptions, strict: bool, reporter: Reporter) -> dict:
    """Score a file whose last two columns are the true and the predicted tags, as conlleval takes it."""
    corpus = corpora.open_corpus(path, options, Trained(), reporter.notes)
    if isinstance(corpus, JsonCorpus) or corpus.file.kind != "columns" or corpus.file.width < 2:
        raise Refusal("no_two_tag_columns", file=corpus.name)
    file = corpus.file
    column = corpus.tag if options.column else file.width - 2
    last = file.width - 1
    sentences = [sentence for sentence in file.sentences() if sentence.rows]
    true, predicted = ([file.tags(sentence, j) for sentence in sentences] for j in (column, last))
    examples = (Example(sentence.column(0), tags) for sentence, tags in zip(sentences, true))
    true = [example.tags for example in corpora.without_marks(examples, Trained())]
    names, guesses = (set(filter(None, chain(*side))) for side in (true, predicted))
    if column == last or not (names & guesses or spans.are_entity_tags(names)):
        raise Refusal("no_two_tag_columns", file=file.name)
    reporter.notes.add("two_tag_columns", true=column + 1, predicted=last + 1)
    corpora.warn_of_stray_tags(true, file.name, reporter.notes)
    reporter.show_notes()
    return evaluation.evaluate([sentence.column(0) for sentence in sentences], true, predicted, None, strict)


def score(path: str, other: str | None, options: CorpusOptions, strict: bool, reporter: Reporter) -> dict:
    if other is None:
        return _score_two_columns(path, options, strict, reporter)
    gold = corpora.read([path], options, Trained(), reporter.notes)
    same_columns = options._replace(column=None, token_column=None)
    predicted = corpora.read([other], same_columns, Trained(gold.columns), reporter.notes).tags
    reporter.show_notes()
    for n, (true, found) in enumerate(zip_longest(map(len, gold.tags), map(len, predicted), fillvalue=0), 1):
        if true != found:
            raise Refusal("other_length", sentence=n, tokens=true, file=path, found=found, other=other)
    predicted = [[tag or "_" for tag in tags] for tags in predicted]
    return evaluation.evaluate(gold.sentences, gold.tags, predicted, None, strict)
