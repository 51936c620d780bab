"""Reading tagged sentences from files and folders, and checking their tags."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from rosenblatt.formats.data import paths_of
from rosenblatt.formats.files import visible_files
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place, Refusal
from rosenblatt.tagging import spans
from rosenblatt.tagging.corpora.columns import column_for_flag
from rosenblatt.tagging.corpora.corpus import JsonCorpus, OpenCorpus, TaggedSentence
from rosenblatt.tagging.corpora.opening import open_tagged
from rosenblatt.tagging.corpora.options import CorpusLayout, CorpusOptions, ReadingHints
from rosenblatt.tagging.splitting.learned import WrittenSentence

# The files in a corpus's folder that are not part of the corpus.
_NO_CORPUS = re.compile(
    r"(readme|licen[cs]e|copying|contributing)\b.*|.*\.(md|xml|json|log|model|py|sh)", re.I
)
_SAMPLED_SENTENCES = 300  # the first sentences of a file tell what its tags - and _ mean


class Corpus(NamedTuple):
    """All the sentences of one or more files, in memory. Each list has an item for each sentence."""

    sentences: list[list[str]]
    tags: list[list[str | None]]
    features: list | None  # each token's cells in the feature columns, or None without such columns
    written: Sequence[WrittenSentence | None] = ()  # the sentences before they were split, where known
    layout: CorpusLayout | None = None
    feature_columns: Sequence[int] = ()  # their numbers, from 1


def files_in(paths: Iterable[str | os.PathLike]) -> list[str]:
    """Return the corpus files that the paths stand for, with each folder replaced by its files.

    A folder gives its CoNLL-U files if it has any, and otherwise all but READMEs, licences and the like.
    """
    files = []
    for path in paths_of(list(paths)):
        if not os.path.isdir(path):
            files.append(path)
            continue
        candidates = [file for file in visible_files(path) if not _NO_CORPUS.fullmatch(file.name)]
        if not candidates:
            raise Refusal("no_tokens", file=path)
        conllu_files = [file for file in candidates if ".conllu" in file.name]
        files += map(os.fspath, conllu_files or candidates)
    return files


def _blank_placeholders(tags: list[str | None]) -> list[str | None]:
    return [None if tag in spans.PLACEHOLDERS else tag for tag in tags]


def with_unknown_tags(
    sentences: Iterator[TaggedSentence], model_tags: Sequence[str] = ()
) -> Iterator[TaggedSentence]:
    """Yield the sentences, with None in place of the tags "-" and "_" if those mean "not known".

    They do so among entity tags that include O, unless they are among the ``model_tags``.
    """
    head = list(islice(sentences, _SAMPLED_SENTENCES))
    head_tags = [_blank_placeholders(sentence.tags) for sentence in head]
    tag_names = {tag for tag in chain(model_tags, *head_tags) if tag is not None}
    may_mean_unknown = "O" in tag_names and tag_names.isdisjoint(spans.PLACEHOLDERS)
    mean_unknown = may_mean_unknown and spans.scheme_of(tag_names, head_tags) is not None
    for sentence in chain(head, sentences):
        if mean_unknown and not spans.PLACEHOLDERS.isdisjoint(sentence.tags):
            sentence = sentence._replace(tags=_blank_placeholders(sentence.tags))
        yield sentence


def warn_of_stray_tags(tags: spans.TagLists, file_name: str, notes: Notes) -> None:
    """Add a warning if a file of entity tags has a few other tags, such as a zero typed for O."""
    tag_names = {tag for tag in chain(*tags) if tag is not None}
    strays = spans.stray_tags(tag_names)
    if strays and spans.scheme_of(tag_names, tags):
        notes.warn("stray_tags", Place(file_name), tags=tuple(sorted(strays)))


def checked_sentences(
    corpus: OpenCorpus, hints: ReadingHints, notes: Notes, with_text: bool = False
) -> Iterator[TaggedSentence]:
    """Yield a file's sentences. At its end, refuse the file if it had no tag, and warn of untagged tokens."""
    has_tags = False
    untagged_tokens = 0
    for sentence in with_unknown_tags(corpus.tagged_sentences(with_text), hints.tag_names):
        if not has_tags:
            has_tags = any(tag not in ("_", None) for tag in sentence.tags)
        untagged_tokens += sentence.tags.count(None)
        yield sentence
    if not has_tags:
        if isinstance(corpus, JsonCorpus):
            raise Refusal("no_json_labels", file=corpus.name)
        raise Refusal("no_tags", file=corpus.name, column=corpus.tag_column + 1)
    if untagged_tokens:
        notes.warn("untagged_words", Place(corpus.name), words=untagged_tokens)


def _feature_column_numbers(corpus: OpenCorpus, given: Sequence[str | int]) -> list[int]:
    """Return the sorted numbers, from 1, of the columns that --feature-column gives by name or number."""
    if isinstance(corpus, JsonCorpus):
        raise Refusal("needs_feature_columns", columns=list(map(str, given)))
    return sorted({1 + column_for_flag(corpus.file, column, "--feature-column") for column in given})


def read(
    paths: Iterable[str | os.PathLike],
    options: CorpusOptions,
    hints: ReadingHints,
    notes: Notes,
    feature_columns: Sequence[str | int] = (),
    with_text: bool = False,
) -> Corpus:
    """Read tagged files or folders into memory. Later files are read as the first, if they have its layout.

    ``feature_columns`` are further columns to read, by name or by number from 1. ``with_text`` also reads
    each sentence's "# text" comment.
    """
    all_sentences: list[TaggedSentence] = []
    feature_numbers: list[int] = []
    for path in files_in(paths):
        corpus = open_tagged(path, options, hints, notes)
        if feature_columns and not feature_numbers:
            feature_numbers = _feature_column_numbers(corpus, feature_columns)
        corpus = corpus.with_features(feature_numbers, hints.layout)
        sentences = list(checked_sentences(corpus, hints, notes, with_text))
        warn_of_stray_tags([sentence.tags for sentence in sentences], corpus.name, notes)
        all_sentences += sentences
        if hints.layout is None:
            hints = hints._replace(layout=corpus.layout)
    tokens, tags, cells, written = map(list, zip(*all_sentences))
    features = cells if feature_numbers else None
    return Corpus(tokens, tags, features, written, hints.layout, feature_numbers)
