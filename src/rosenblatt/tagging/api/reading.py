"""``read_corpus``: the command's reader of corpora, for Python."""

import os
from collections.abc import Iterable

from rosenblatt.display.reporter import warn_of
from rosenblatt.formats.notes import Notes
from rosenblatt.tagging.corpora import reading
from rosenblatt.tagging.corpora.options import CorpusOptions, ReadingHints


def read_corpus(
    path: str | os.PathLike | Iterable[str | os.PathLike],
    *,
    column: str | int | None = None,
    token_column: str | int | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> tuple[list[list[str]], list[list[str | None]]]:
    r"""Read a tagged corpus into the sentences and tags that ``Tagger.fit`` takes.

    The format, the encoding and the columns are guessed unless you give them. In JSON, labelled spans of a
    text become tags such as B-PER, on tokens that are split by rules.

    Parameters
    ----------
    path : str, path-like, or an iterable of them
        A file, several files or a folder. A folder gives its CoNLL-U files if it has any, and otherwise all
        its files except READMEs, licences, scripts and those that end in .md, .xml, .json, .log or .model.
    column : str or int, optional
        Where the tags are: a column's name such as "xpos", its number from 1, or a JSON key. In CoNLL-U the
        default is UPOS, and 10 reads entity tags such as NER=B-PER from the last column.
    token_column : str or int, optional
        Where the tokens are: a column's name, its number from 1, or a JSON key.
    format : {"conllu", "columns", "slash", "rows", "jsonl"}, optional
        "conllu" is CoNLL-U or CoNLL-U Plus. "columns" has a token and its cells on each line. "slash" has a
        sentence on each line, as owls/NOUN hunt/VERB. "rows" has a sentence's words, a tab and their tags on
        each line. "jsonl" is JSON Lines or a JSON array, as labelling tools write them.
    encoding : str, optional
        The files' text encoding, such as "cp949".

    Returns
    -------
    sentences : list of list of str
        The tokens of each sentence.
    tags : list of list of (str or None)
        A tag for each token. A tag that the corpus does not know is None.

    Raises
    ------
    ValueError
        If a file has no tags or a malformed line. The message names the place.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("owls.conll").write_text("owls NOUN\nhunt VERB\n\nhide VERB\n")
    >>> read_corpus("owls.conll")
    ([['owls', 'hunt'], ['hide']], [['NOUN', 'VERB'], ['VERB']])
    """
    paths = [path] if isinstance(path, str | os.PathLike) else path
    options = CorpusOptions(column, token_column, format, encoding)
    notes = Notes()
    corpus = reading.read(paths, options, ReadingHints(), notes)
    warn_of(notes)
    return corpus.sentences, corpus.tags
