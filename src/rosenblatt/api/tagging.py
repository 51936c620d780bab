"""Training and scoring a tagger on files. The results are the dicts that ``--json`` prints."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import chain, repeat, zip_longest
from typing import Any, NamedTuple, TypeVar

from rosenblatt.api.reporter import Reporter
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Message, Refusal
from rosenblatt.model import storage
from rosenblatt.tagging import alignment, corpora, evaluation, raw, spans, templates
from rosenblatt.tagging.batches import Batch
from rosenblatt.tagging.corpora import Corpus, CorpusOptions, Example
from rosenblatt.tagging.model import TaggerModel, TaggerSettings
from rosenblatt.tagging.splitter import Splitter
from rosenblatt.views.progress import Display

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


def load(path: str, reporter: Reporter) -> TaggerModel:
    reporter.expect_compiling()
    model = storage.read(path)
    if not isinstance(model, TaggerModel):
        raise Refusal("no_tagger", file=path)
    return model


def _read(
    path: str, options: CorpusOptions, model: TaggerModel, reporter: Reporter, with_text: bool = False
) -> Corpus:
    """Read a tagged corpus in the way that the model's training corpus was read."""
    corpus = corpora.read([path], options, model.columns, reporter.notes, model.feature_columns, with_text)
    reporter.show_notes()
    return corpus


def in_batches(items: Iterable[Item], count_tokens: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch, tokens = [], 0
    for item in items:
        batch.append(item)
        tokens += 1 + count_tokens(item)
        if tokens >= _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
    yield batch


def _examples(model: TaggerModel, job: Job, reporter: Reporter) -> Iterator[Example]:
    for path in corpora.files_in(job.paths):
        corpus = corpora.open_tagged(path, job.options, model.columns, reporter.notes)
        reporter.show_notes()
        yield from corpus.with_features(model.feature_columns, model.columns).examples()


def _go_on(base: str, job: Job, reporter: Reporter) -> tuple[TaggerModel, dict[str, int], Corpus | None]:
    """Train a saved model further. The files are read again for each epoch, a batch at a time."""
    if job.lexicon or job.feature_columns:
        raise Refusal("not_together", flag="--lexicon" if job.lexicon else "--feature-column", other="--from")
    model, epochs = load(base, reporter), job.epochs or _MORE_EPOCHS
    dev = _read(job.dev, job.options, model, reporter) if job.dev else None
    if job.seed is not None:
        model.settings = model.settings._replace(random_state=job.seed)
    for path in corpora.files_in(job.paths):
        if epochs > 1 and not os.path.isfile(path) and (path == "-" or os.path.exists(path)):
            raise Refusal("pipe_twice")
    best, best_merit = None, 0.0
    with Display(reporter.say)(Message("named", name="tagger"), epochs) as show:
        for epoch in range(1, epochs + 1):
            counts = {"sentences": 0, "tokens": 0, "epochs": epoch}
            for batch in in_batches(_examples(model, job, reporter), lambda example: len(example.tokens)):
                sentences, tags = [example.tokens for example in batch], [example.tags for example in batch]
                cells = [example.cells for example in batch] if model.feature_columns else None
                model.partial_fit(sentences, tags, cells)
                counts["sentences"] += len(sentences)
                counts["tokens"] += sum(map(len, sentences))
                show(epoch - 1, Message("tagger_tokens", epoch=epoch, epochs=epochs, tokens=counts["tokens"]))
            if dev and (merit := model.merit(dev.sentences, dev.tags, dev.features)) >= best_merit:
                best, best_merit = (deepcopy(model), counts, dev), merit
    return best or (model, counts, dev)


def _fit(job: Job, reporter: Reporter) -> tuple[TaggerModel, dict[str, int], Corpus | None]:
    """Train a new model, and its splitter if the corpus has the sentences as they were written."""
    corpus = corpora.read(job.paths, job.options, None, reporter.notes, job.feature_columns, with_text=True)
    numbers = corpus.feature_columns
    dev = corpora.read([job.dev], job.options, corpus.columns, reporter.notes, numbers) if job.dev else None
    reporter.show_notes()
    epochs, chosen = (
        job.epochs or TaggerSettings().max_iter,
        templates.with_columns(numbers) if numbers else None,
    )
    settings = TaggerSettings(epochs, chosen, random_state=job.seed or 0, lexicon=job.lexicon)
    model = TaggerModel(settings, columns=corpus.columns)
    dev_parts = dev and [part for part in (dev.sentences, dev.tags, dev.features) if part is not None]
    model.fit(corpus.sentences, corpus.tags, corpus.features, dev_parts, Display(reporter.say))
    if not corpus.features and (written := list(filter(None, corpus.written))):
        model.splitter = Splitter.learned(written, settings.random_state)
        reporter.notes.add("splits_as_learned" if model.splitter else "splits_by_rules")
    batch = Batch.of(corpus.sentences, None, 0, None)
    if model.lexicon and (covered := sum(map(bool, model.lexicon.marks_of(batch.tokens, batch.ends)))):
        reporter.notes.add("lexicon_matched", phrases=len(model.lexicon.entries), tokens=covered)
    elif model.lexicon:
        reporter.notes.warn("lexicon_unmatched")
    reporter.show_notes()
    return model, {"sentences": len(batch.ends), "tokens": len(batch.tokens), "epochs": model.epochs}, dev


def train(job: Job, reporter: Reporter) -> tuple[TaggerModel, dict[str, Any]]:
    model, counts, dev = _go_on(job.base, job, reporter) if job.base else _fit(job, reporter)
    scores = None
    if dev:
        predicted = model.predict(dev.sentences, dev.features)
        scores = evaluation.evaluate(dev.sentences, dev.tags, predicted, model.knows)
    return model, {**counts, "tags": len(model.names), "dev": scores}


def _write_errors(path: str, corpus: Corpus, predicted: list[list[str]]) -> None:
    """Write the sentences that have a wrong tag, with the true and the predicted tag beside each token."""
    with destinations.replacing(path) as file:
        for n, sentence in enumerate(zip(corpus.sentences, corpus.tags, predicted), 1):
            rows = [(token, true or found, found) for token, true, found in zip(*sentence)]
            if wrong := [str(t) for t, (_, true, found) in enumerate(rows, 1) if true != found]:
                lines = [f"# sentence = {n}", f"# wrong_tokens = {' '.join(wrong)}", *map("\t".join, rows)]
                file.write("\n".join([*lines, "", ""]).encode())


def evaluate(
    model_path: str, path: str, options: CorpusOptions, strict: bool, errors: str | None, reporter: Reporter
) -> dict:
    destinations.check_targets([errors], [model_path, *corpora.files_in([path])])
    model = load(model_path, reporter)
    corpus = _read(path, options, model, reporter)
    predicted = model.predict(corpus.sentences, corpus.features)
    scores = evaluation.evaluate(corpus.sentences, corpus.tags, predicted, model.knows, strict)
    if errors:
        _write_errors(errors, corpus, predicted)
    return scores


def evaluate_raw(
    model_path: str, path: str, options: CorpusOptions, strict: bool, reporter: Reporter
) -> dict:
    """Join the corpus's text lines, split and tag them, and score the splitting as well as the tags."""
    model = load(model_path, reporter)
    corpus, scheme = _read(path, options, model, reporter, with_text=True), model.scheme if strict else None
    gold, predicted, pieces = alignment.Positions(), alignment.Positions(), []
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
    corpus = corpora.open_corpus(path, options, None, reporter.notes)
    file = corpus.file
    if file.kind != "columns" or file.width < 2:
        raise Refusal("no_two_tag_columns", file=file.name)
    column, last = corpus.tag if options.column else file.width - 2, file.width - 1
    sentences = [sentence for sentence in file.sentences() if sentence.rows]
    true, predicted = ([file.tags(sentence, j) for sentence in sentences] for j in (column, last))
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
    gold = corpora.read([path], options, None, reporter.notes)
    same_columns = options._replace(column=None, token_column=None)
    predicted = corpora.read([other], same_columns, gold.columns, reporter.notes).tags
    reporter.show_notes()
    for n, (true, found) in enumerate(zip_longest(map(len, gold.tags), map(len, predicted), fillvalue=0), 1):
        if true != found:
            raise Refusal("other_length", sentence=n, tokens=true, file=path, found=found, other=other)
    predicted = [[tag or "_" for tag in tags] for tags in predicted]
    return evaluation.evaluate(gold.sentences, gold.tags, predicted, None, strict)
