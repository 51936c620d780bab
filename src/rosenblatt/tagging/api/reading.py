"""``read_corpus``: the command's reader of corpora, for Python."""

import os
from collections.abc import Iterable

from rosenblatt.display.reporter import warn_of
from rosenblatt.formats.notes import Notes
from rosenblatt.tagging.corpora import reading as corpora


def read_corpus(
    path: str | os.PathLike | Iterable[str | os.PathLike],
    *,
    column: str | int | None = None,
    token_column: str | int | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> tuple[list[list[str]], list[list[str | None]]]:
    """Return a corpus's sentences and their tags, as ``Tagger.fit`` takes them. Columns count from 1.

    ``path`` is a file, several files or a folder. In JSON, ``column`` names the key of the tags or spans,
    and spans become tags such as B-PER on tokens that are split by rules. An unknown tag is None.
    """
    options = corpora.CorpusOptions(column, token_column, format, encoding)
    notes = Notes()
    found = corpora.read(
        [path] if isinstance(path, str | os.PathLike) else path, options, corpora.Trained(), notes
    )
    warn_of(notes)
    return found.sentences, found.tags
