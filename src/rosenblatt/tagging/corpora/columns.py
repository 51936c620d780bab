"""Deciding which columns of a corpus of lines hold the tokens and the tags. Columns count from 0 here."""

import re
from collections import defaultdict
from typing import NamedTuple

from rosenblatt.messages import Refusal
from rosenblatt.tagging import spans
from rosenblatt.tagging.corpora import headers
from rosenblatt.tagging.corpora.line_file import LineFile, attributes
from rosenblatt.tagging.corpora.line_format import CONFIDENCE, LineFormat
from rosenblatt.tagging.corpora.options import CorpusLayout, CorpusOptions, ReadingHints

ENTITY_ATTRIBUTE = "NER"  # the usual name of the entity tags in CoNLL-U's last column
_ENTITY_TAG = re.compile(r"O|[BIESLUM]-.+|.+-[BIESLUM]")
_ENTITY_TAG_ANY_STYLE = re.compile(r"[-OI]|[BIESLUM][-_].+|.+[-_][BIESLUM]")
# A column of tags looks like one of words if it has this many distinct cells, and this share are distinct.
_WORDLIKE_COUNT = 6
_WORDLIKE_SHARE = 0.15


class ChosenColumns(NamedTuple):
    """The columns of a corpus file that hold its tokens and its tags, counted from 0."""

    token: int
    tag: int
    as_trained: bool = False  # True if the file has the layout of the model's training corpus


def column_for_flag(file: LineFile, given: str | int, flag: str) -> int:
    """Return the index of the column that a flag such as --column gives by name, or by its number from 1."""
    given = str(given)
    width = file.format.width
    names = file.format.names
    if re.fullmatch("[0-9]{1,6}", given) and 1 <= int(given) <= width:
        return int(given) - 1
    lower_names = [name.lower() for name in names]
    if given.lower() in lower_names:
        return lower_names.index(given.lower())
    problem = "bad_named_column" if names else "bad_corpus_column"
    raise Refusal(problem, file=file.name, flag=flag, width=width, given=given, names=names)


def entity_attribute(format: LineFormat) -> str | None:
    """Return the name of the attribute in CoNLL-U's last column that holds entity tags, or None.

    That is NER if it occurs, and otherwise the commonest attribute whose values mostly look like B-PER.
    """
    if format.misc_column is None:
        return None
    values_by_name = defaultdict(list)
    for cell in format.sample(format.misc_column):
        for name, value in attributes(cell).items():
            values_by_name[name].append(value)
    if ENTITY_ATTRIBUTE in values_by_name:
        return ENTITY_ATTRIBUTE
    candidates = []
    for name, values in values_by_name.items():
        entity_tags = list(filter(_ENTITY_TAG_ANY_STYLE.fullmatch, values))
        if len(entity_tags) > len(values) / 2:
            candidates.append(name)
    return max(candidates, key=lambda name: len(values_by_name[name]), default=None)


def _ends_in_confidence(format: LineFormat) -> bool:
    """Return True if the file's last column holds the confidences that ``tagger tag --confidence`` wrote."""
    if format.kind != "columns" or format.width <= 2:
        return False
    return all(map(CONFIDENCE.fullmatch, format.sample(format.width - 1)))


def _likely_token_column(format: LineFormat) -> int:
    """Guess which column holds the tokens: one with a name such as "word", or else the first without IDs."""
    if format.kind == "conllu":
        return format.names.index("form")
    named_columns = headers.columns_named(format.names, headers.TOKEN_NAME)
    if named_columns:  # "text" is the last choice, since it may be the whole sentence
        return min(named_columns, key=lambda column: format.names[column].lower() == "text")
    first = max(format.sentence_columns, default=-1) + 1
    columns_left = format.width - first
    if columns_left < 2:
        return 0
    cells = format.sample(first)
    numbers_the_tokens = columns_left > 2 and all(map(str.isdecimal, cells)) and cells[0] in ("0", "1", "01")
    return first + 1 if numbers_the_tokens else first


def _likely_tag_column(format: LineFormat) -> int:
    """Guess which column holds the tags. In CoNLL-U it is UPOS.

    Otherwise a column with a name such as "tag" is preferred, then one of entity tags such as B-PER, and then
    one whose cells are not all alike. Among equally good columns, the last one wins.
    """
    if format.kind == "conllu" and "upos" in format.names:
        return format.names.index("upos")
    ruled_out = {_likely_token_column(format), *format.sentence_columns}
    if _ends_in_confidence(format):
        ruled_out.add(format.width - 1)
    named_columns = headers.columns_named(format.names, headers.TAG_NAME) if format.header_line else []

    def rank(column: int) -> tuple:
        distinct_cells = set(format.sample(column))
        has_entity_tags = all(map(_ENTITY_TAG.fullmatch, distinct_cells))
        varies = len(distinct_cells) > 1
        return (column not in ruled_out, column in named_columns, has_entity_tags, varies, column)

    return max(range(format.width), key=rank, default=0)


def untagged_width(layout: CorpusLayout | None) -> int:
    """Return how many columns a file has if it is like a training corpus, but lacks the column of tags.

    Return 0 for CoNLL-U, whose width is fixed, and if there was no training corpus.
    """
    if layout is None or layout.conllu:
        return 0
    return layout.width - 1


def _has_layout(format: LineFormat, layout: CorpusLayout, to_tag: bool) -> bool:
    """Return True if a file's columns are those of the training corpus, which ``layout`` describes.

    ``to_tag`` is True for a file that is about to be tagged.
    """
    if max(layout.token, layout.tag) >= format.width:
        return False
    width = format.width
    if _ends_in_confidence(format):
        would_be_read_as_tags = layout.tag == width - 1
        is_surplus = layout.width != width and not to_tag
        if would_be_read_as_tags or is_surplus:
            width -= 1
    is_conllu = format.kind == "conllu"
    if layout.conllu != is_conllu or layout.width != width or layout.token in format.sentence_columns:
        return False
    if not format.header_line:
        return True
    if layout.key:
        return format.names[layout.tag] == layout.key
    return _likely_token_column(format) == layout.token


def _columns_without_flags(format: LineFormat, layout: CorpusLayout | None, to_tag: bool) -> ChosenColumns:
    """Return the columns of tokens and tags: those of the training ``layout`` if it fits, or else a guess."""
    guess = ChosenColumns(_likely_token_column(format), _likely_tag_column(format))
    if layout is None:
        return guess
    if _has_layout(format, layout, to_tag):
        return ChosenColumns(layout.token, layout.tag, as_trained=True)
    if format.header_line and layout.key in format.names:
        return guess._replace(tag=format.names.index(layout.key))
    has_plain_columns = not format.names and not format.sentence_columns
    lacks_only_tags = format.width > 1 and format.width == untagged_width(layout)
    if to_tag and has_plain_columns and lacks_only_tags:
        return guess._replace(token=layout.without_tags(layout.token))
    return guess


def _filled_conllu_column(format: LineFormat, chosen: ChosenColumns, hints: ReadingHints) -> int:
    """Return the column of a CoNLL-U file that really holds tags, since the ``chosen`` one may be empty.

    The other candidates are those that ``tagger tag --raw`` fills: UPOS, XPOS, or MISC for entity tags.
    """
    entity_columns = []
    if format.misc_column is not None and entity_attribute(format):
        entity_columns.append(format.misc_column)
    if hints.scheme and chosen.as_trained:
        candidates = [chosen.tag, *entity_columns]
    elif hints.scheme:
        candidates = [*entity_columns, chosen.tag]
    else:
        candidates = [chosen.tag]
        if not chosen.as_trained:
            candidates += [format.names.index(name) for name in ("upos", "xpos") if name in format.names]
        if not hints.tag_names:  # there is no model yet, so any kind of tag will do
            candidates += entity_columns
    for column in candidates:
        if any(cell != "_" for cell in format.sample(column)):
            return column
    return chosen.tag


def choose(file: LineFile, options: CorpusOptions, hints: ReadingHints, to_tag: bool) -> ChosenColumns:
    """Return a file's columns of tokens and tags: as the options say, else as in training, else by a guess.

    ``to_tag`` is True for a file that is about to be tagged, and so may have no tags yet. A column that the
    options name as the tokens' is struck from the file's columns of sentence IDs.
    """
    format = file.format
    if format.has_sentence_per_line:
        return ChosenColumns(token=0, tag=1)
    chosen = _columns_without_flags(format, hints.layout, to_tag)
    if options.token_column:
        chosen = chosen._replace(token=column_for_flag(file, options.token_column, "--token-column"))
        format.sentence_columns = [column for column in format.sentence_columns if column != chosen.token]
    if options.column:
        return chosen._replace(tag=column_for_flag(file, options.column, "--column"))
    if format.kind == "conllu" and not to_tag:
        filled_column = _filled_conllu_column(format, chosen, hints)
        if filled_column != chosen.tag:
            return ChosenColumns(chosen.token, filled_column)
    return chosen


def refuse_wrong_guess(file: LineFile, token_column: int, tag_column: int) -> None:
    """Refuse guessed columns that would teach a tagger words as tags, or whole texts as tokens."""
    format = file.format
    token_cells = format.sample(token_column)
    has_no_tokens = format.header_line and not any(token_cells)
    if has_no_tokens or token_column in format.sentence_columns:
        raise Refusal("needs_two_columns", file=file.name)

    # CRFsuite's files have the tag first, and then features such as w[0]=owl.
    other_columns = [column for column in range(format.width) if column != token_column]
    other_cells = (cell for column in other_columns for cell in format.sample(column))
    if len(other_columns) > 1 and all("=" in cell[1:] for cell in other_cells):
        raise Refusal("crfsuite_layout", file=file.name)

    cells_of_many_words = sum(cell.count(" ") > 1 for cell in token_cells)
    if cells_of_many_words > len(token_cells) / 2:
        raise Refusal("texts_as_tokens", file=file.name, token=token_column + 1)

    tokens = set(token_cells)
    tags = set(format.sample(tag_column))
    tags_look_like_words = len(tags) >= max(
        _WORDLIKE_COUNT, 2 * len(tokens), _WORDLIKE_SHARE * len(token_cells)
    )
    tokens_look_like_tags = spans.are_entity_tags(tokens) and not spans.are_entity_tags(tags)
    if tags_look_like_words or tokens_look_like_tags:
        raise Refusal("tags_first", file=file.name, token=token_column + 1, tag=tag_column + 1)
