"""``tagger train`` and ``tagger import-nltk``: making a tagger from files, and saving it."""

import os
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from rosenblatt.display.progress import Display
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats import model_file
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Message, Refusal, Show, silent
from rosenblatt.model import storage
from rosenblatt.tagging import spans
from rosenblatt.tagging.api.loading import SavedTagger, in_batches, load, read_for
from rosenblatt.tagging.corpora import reading
from rosenblatt.tagging.corpora.corpus import TaggedSentence
from rosenblatt.tagging.corpora.opening import open_tagged
from rosenblatt.tagging.corpora.options import CorpusOptions, ReadingHints
from rosenblatt.tagging.corpora.reading import Corpus
from rosenblatt.tagging.features import templates
from rosenblatt.tagging.features.batches import TokenBatch
from rosenblatt.tagging.features.lexicon import Lexicon
from rosenblatt.tagging.model import TaggerModel
from rosenblatt.tagging.perceptron import corrections, nltk_model
from rosenblatt.tagging.scoring import evaluation
from rosenblatt.tagging.settings import TaggerSettings
from rosenblatt.tagging.splitting.learned import LearnedSplitter
from rosenblatt.vectors.opening import relocated
from rosenblatt.wording.words import LANGUAGES

_FURTHER_EPOCHS = 5  # the default with --from


class TrainingJob(NamedTuple):
    """The arguments of ``tagger train`` that say what to learn. None stands for a flag that was not given."""

    paths: list[str]
    options: CorpusOptions
    dev_path: str | None
    base_path: str | None  # the saved model that --from names
    epochs: int | None
    seed: int | None
    feature_columns: Sequence[str]
    lexicon: str | None
    vectors: str | None


class _Outcome(NamedTuple):
    """A trained tagger, with what the command reports about its training."""

    model: TaggerModel
    facts: dict[str, Any]  # the counts of sentences, tokens and epochs, and any scores from before
    dev: Corpus | None


def train(job: TrainingJob, target: str, compact: bool, reporter: Reporter) -> dict[str, Any]:
    """Train a new tagger or a saved one, and write it to ``target``. Return what ``--json`` prints."""
    destinations.check_targets([target], [*reading.files_in(job.paths), job.dev_path, job.lexicon])
    model_file.check_replaceable(target)
    if job.base_path:
        model, facts, dev = _train_further(job.base_path, job, reporter)
    else:
        model, facts, dev = _train_new(job, reporter)
    result = {**facts, "tags": len(model.tag_names), "dev": _dev_scores(model, dev)}
    reporter.show_notes()
    storage.write(model, target, compact)
    return result


def import_nltk(folder: str, lang: str, target: str) -> None:
    """Convert NLTK's tagger for a language, such as "eng", from its folder into the model file ``target``.

    If ``lang`` is "ko" or "en" and no file has that name, it was meant for the messages, so "eng" is read.
    """
    destinations.check_targets([target], [folder])
    if lang in LANGUAGES and not any(path.exists() for path in nltk_model.paths_in(folder, lang)):
        lang = "eng"
    storage.write(TaggerModel.from_nltk(folder, lang), target)


def _dev_scores(model: TaggerModel, dev: Corpus | None) -> dict[str, Any] | None:
    """Return the tagger's scores on the dev corpus, or None if there is no dev corpus."""
    if dev is None:
        return None
    predicted = model.predict(dev.sentences, dev.features)
    return evaluation.evaluate(dev.sentences, dev.tags, predicted, model.knows)


# A new tagger


def _refuse_single_tag(corpus: Corpus) -> None:
    """Refuse a corpus whose tokens all have the same tag, since the wrong column was probably read.

    A corpus of one sentence is let through as a quick test, unless its only tag is O.
    """
    tag_names = set(filter(None, chain(*corpus.tags)))
    if len(tag_names) == 1:
        (tag,) = tag_names
        if tag == "O" or len(corpus.sentences) > 1:
            raise Refusal("one_tag", tag=tag)


def _settings_for(job: TrainingJob, feature_columns: Sequence[int]) -> TaggerSettings:
    """Return a new tagger's settings from the command's flags, with templates for any feature columns."""
    return TaggerSettings(
        max_iter=job.epochs or TaggerSettings().max_iter,
        templates=templates.with_columns(feature_columns) if feature_columns else None,
        random_state=job.seed or 0,
        lexicon=job.lexicon,
        vectors=job.vectors,
    )


def _note_lexicon_coverage(lexicon: Lexicon, corpus: Corpus, notes: Notes) -> None:
    """Note how many of the corpus's tokens the lexicon covers, or warn that it covers none."""
    batch = TokenBatch.of(corpus.sentences)
    covered_tokens = sum(mark != "" for mark in lexicon.marks_of(batch.tokens, batch.ends))
    if covered_tokens:
        notes.add("lexicon_matched", phrases=len(lexicon.entries), tokens=covered_tokens)
    else:
        notes.warn("lexicon_unmatched")


def _train_new(job: TrainingJob, reporter: Reporter) -> _Outcome:
    """Train a new tagger, and also its splitter of raw text if the corpus has "# text" lines."""
    notes = reporter.notes
    corpus = reading.read(job.paths, job.options, ReadingHints(), notes, job.feature_columns, with_text=True)
    _refuse_single_tag(corpus)
    dev = None
    dev_parts = None
    if job.dev_path:
        dev = reading.read(
            [job.dev_path], job.options, ReadingHints(corpus.layout), notes, corpus.feature_columns
        )
        dev_parts = [part for part in (dev.sentences, dev.tags, dev.features) if part is not None]
    reporter.show_notes()

    model = TaggerModel(_settings_for(job, corpus.feature_columns), layout=corpus.layout, notes=notes)
    model.fit(corpus.sentences, corpus.tags, corpus.features, dev_parts, Display(reporter.say))
    written_sentences = list(filter(None, corpus.written))
    if written_sentences and not corpus.features:  # a tagger that needs feature columns cannot tag raw text
        model.splitter = LearnedSplitter.fit(written_sentences, model.settings.random_state)
        notes.add("splits_as_learned" if model.splitter else "splits_by_rules")
    if model.lexicon:
        _note_lexicon_coverage(model.lexicon, corpus, notes)

    token_count = sum(map(len, corpus.sentences))
    facts = {"sentences": len(corpus.sentences), "tokens": token_count, "epochs": model.epochs}
    return _Outcome(model, facts, dev)


# A saved tagger, with --from


def _refuse_pipes(paths: list[str]) -> None:
    """Refuse standard input and named pipes, which cannot be read again for a second epoch."""
    for path in reading.files_in(paths):
        exists = path == "-" or os.path.exists(path)
        if exists and not os.path.isfile(path):
            raise Refusal("pipe_twice")


def _stream_sentences(
    model: TaggerModel, job: TrainingJob, hints: ReadingHints, notes: Notes
) -> Iterator[TaggedSentence]:
    """Yield the tagged sentences of all the job's files, with the feature columns that the model needs."""
    for path in reading.files_in(job.paths):
        corpus = open_tagged(path, job.options, hints, notes)
        corpus = corpus.with_features(model.feature_columns, hints.layout)
        yield from reading.checked_sentences(corpus, hints, notes)


def _learn_batch(model: TaggerModel, sentences: list[TaggedSentence], options: CorpusOptions) -> Corpus:
    """Train the model on one batch of sentences, and return that batch as a ``Corpus``.

    Refuse tags of another kind for a model that finds entities, unless --column asked for them.
    """
    tokens = [sentence.tokens for sentence in sentences]
    tags = [sentence.tags for sentence in sentences]
    cells = [sentence.cells for sentence in sentences] if model.feature_columns else None
    scheme_before = model.scheme
    tags_before = set(model.tag_names)
    model.partial_fit(tokens, tags, cells)
    if scheme_before and not model.scheme and not options.column:
        new_tags = set(model.tag_names) - tags_before
        raise Refusal("not_entity_tags", tags=spans.stray_tags(new_tags | {"O"}))
    return Corpus(tokens, tags, cells)


def _learn_epoch(
    model: TaggerModel, sentences: Iterator[TaggedSentence], job: TrainingJob, epoch: int, show: Show
) -> tuple[dict[str, int], Corpus]:
    """Train on a stream of sentences, a batch at a time. Return the epoch's counts, and its last batch."""
    epochs = job.epochs or _FURTHER_EPOCHS
    counts = {"sentences": 0, "tokens": 0, "epochs": epoch}
    for batch in in_batches(sentences, lambda sentence: len(sentence.tokens)):
        last_batch = _learn_batch(model, batch, job.options)
        counts["sentences"] += len(last_batch.sentences)
        counts["tokens"] += sum(map(len, last_batch.sentences))
        show(epoch - 1, Message("tagger_tokens", epoch=epoch, epochs=epochs, tokens=counts["tokens"]))
    return counts, last_batch


def _warn_of_unlearned(model: TaggerModel, corrected: Corpus, notes: Notes) -> None:
    """Warn of corrected sentences that are still tagged wrongly, as happens if two contradict each other."""
    predictions = model.predict(corrected.sentences, corrected.features)
    wrong_sentences = []
    for number, (true_tags, predicted_tags) in enumerate(zip(corrected.tags, predictions), 1):
        if model.scheme:
            true_tags = spans.respelled(true_tags, model.tag_names, model.scheme)
        if any(true is not None and true != predicted for true, predicted in zip(true_tags, predicted_tags)):
            wrong_sentences.append(number)
    if wrong_sentences:
        notes.warn("corrections_unlearned", sentences=tuple(wrong_sentences))


def _note_new_tags(model: TaggerModel, tags_before: Sequence[str], notes: Notes) -> None:
    """Note the tags that further training has added to the model, and warn of those that look mistyped."""
    new_tags = model.tag_names[len(tags_before) :]
    if new_tags:
        notes.add("new_tags", tags=tuple(new_tags))
    typos = spans.likely_typos([new_tags], tags_before)
    if typos:
        notes.warn("mistyped_tags", tags=tuple(typos))


def _load_for_training(base_path: str, job: TrainingJob, reporter: Reporter) -> TaggerModel:
    """Return the saved tagger that --from names. Refuse a compact one, and flags that only fit a new one."""
    if job.lexicon:
        raise Refusal("not_together", flag="--lexicon", other="--from")
    if job.feature_columns:
        raise Refusal("not_together", flag="--feature-column", other="--from")
    model = load(SavedTagger(base_path, job.vectors), reporter)
    if model.learner is None:
        raise Refusal("cannot_go_on")
    if job.seed is not None:
        model.settings = model.settings._replace(random_state=job.seed)
    return model


def _train_further(base_path: str, job: TrainingJob, reporter: Reporter) -> _Outcome:
    """Train a saved tagger further, and keep its last epoch, or its best one on the dev corpus.

    The files are read again for each epoch, so that only one batch is in memory at a time.
    """
    model = _load_for_training(base_path, job, reporter)
    epochs = job.epochs or _FURTHER_EPOCHS
    if epochs > 1:
        _refuse_pipes(job.paths)
    dev = read_for(model, job.dev_path, job.options, reporter) if job.dev_path else None
    dev_before = _dev_scores(model, dev)
    hints = model.reading_hints  # as they are before training adds tags
    model.progress = silent

    best = None
    best_score = 0.0
    progress = Display(reporter.say)
    with progress(Message("tagger_title"), epochs) as show:
        for epoch in range(1, epochs + 1):
            notes = reporter.notes if epoch == 1 else Notes()  # later epochs would only repeat them
            sentences = _stream_sentences(model, job, hints, notes)
            counts, last_batch = _learn_epoch(model, sentences, job, epoch, show)
            reporter.show_notes()
            if dev:
                score = model.main_score(dev.sentences, dev.tags, dev.features)
                if score >= best_score:
                    best = (deepcopy(model), counts)
                    best_score = score
    if best:
        model, counts = best

    was_one_batch = counts["sentences"] == len(last_batch.sentences)
    if model.fitted_sentences and was_one_batch and counts["sentences"] <= corrections.MOST_SENTENCES:
        _warn_of_unlearned(model, last_batch, reporter.notes)
    _note_new_tags(model, hints.tag_names, reporter.notes)
    if model.vectors and job.vectors is not None:  # so that the new model finds its encoder by itself
        model.vectors = replace(model.vectors, encoder=relocated(model.vectors.encoder, job.vectors))
    return _Outcome(model, {**counts, "dev_before": dev_before}, dev)
