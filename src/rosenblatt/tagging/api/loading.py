"""What the tagger's commands share: opening a saved tagger, and reading a corpus for it."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from rosenblatt.display.reporter import Reporter
from rosenblatt.messages import Refusal
from rosenblatt.model import storage
from rosenblatt.tagging.corpora import reading
from rosenblatt.tagging.corpora.options import CorpusOptions
from rosenblatt.tagging.corpora.reading import Corpus
from rosenblatt.tagging.model import TaggerModel
from rosenblatt.vectors.opening import reopen

Sentence = TypeVar("Sentence")
_TOKENS_PER_BATCH = 50_000  # a streamed corpus has about this many tokens in memory at a time


class SavedTagger(NamedTuple):
    """A tagger's model file, as a command names it."""

    path: str
    encoder_source: str | None  # where its pretrained encoder is now, if --vectors says so


def load(saved: SavedTagger, reporter: Reporter) -> TaggerModel:
    """Read a tagger, and open its encoder at once, so that a missing one is reported before any work."""
    reporter.expect_compiling()
    model = storage.read(saved.path)
    if not isinstance(model, TaggerModel):
        raise Refusal("no_tagger", file=saved.path)
    if model.vectors:
        reopen(model.vectors.encoder, saved.encoder_source)
    elif saved.encoder_source is not None:
        raise Refusal("trained_without_vectors", file=saved.path)
    model.encoder_source = saved.encoder_source
    model.progress = reporter.progress
    model.notes = reporter.notes
    return model


def read_for(
    model: TaggerModel, path: str, options: CorpusOptions, reporter: Reporter, with_text: bool = False
) -> Corpus:
    """Read a tagged corpus in the way that the model's training corpus was read, and show the notes on it."""
    corpus = reading.read(
        [path], options, model.reading_hints, reporter.notes, model.feature_columns, with_text
    )
    reporter.show_notes()
    return corpus


def in_batches(
    sentences: Iterable[Sentence], count_tokens: Callable[[Sentence], int]
) -> Iterator[list[Sentence]]:
    """Yield the sentences in lists of about 50,000 tokens. The last list may be empty."""
    batch = []
    size = 0
    for sentence in sentences:
        batch.append(sentence)
        size += 1 + count_tokens(sentence)  # the 1 bounds a batch of empty sentences too
        if size >= _TOKENS_PER_BATCH:
            yield batch
            batch = []
            size = 0
    yield batch
