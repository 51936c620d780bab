"""Where a text's tokens and sentences are, and the repairs to sentence ends that both splitters make."""

import re
from typing import NamedTuple

import numpy as np

Array = np.ndarray
LONGEST_SENTENCE = 5_000  # a sentence is cut after this many tokens

# A blank line, a paragraph separator or a form feed. Its opening set of characters is quick to find.
_PARAGRAPH_BREAK = re.compile(r"[\r\n\u2029\f](?:(?<=[\u2029\f])|(?:(?<=\r)\n)?+[^\S\r\n]*+[\r\n])")
_CLOSERS = "”’»)]」』）"
_OPENERS = "([„「『（"
_QUOTES = "\"'“‘«"  # these may open or close a quotation, depending on the language and the place
_MAY_OPEN = _OPENERS + _QUOTES
_MAY_CLOSE = _CLOSERS + _QUOTES


def _is_closing(text: str, start: int, end: int) -> bool:
    """Return True if ``text[start:end]`` is a closing quote or bracket, judging by the spaces around it."""
    if text[start:end].strip(_MAY_CLOSE):
        return False
    touches_previous = not text[start - 1].isspace()
    touches_next_word = text[end : end + 1].isalnum()
    if text[start] in _CLOSERS:
        return touches_previous or not touches_next_word
    return touches_previous and not touches_next_word


def _is_opening(text: str, start: int, end: int) -> bool:
    """Return True if ``text[start:end]`` is an opening quote or bracket, judging by the spaces around it."""
    if text[start:end].strip(_MAY_OPEN):
        return False
    if text[start] in _OPENERS:
        return True
    stands_free = start == 0 or text[start - 1].isspace() or text[start - 1] in _OPENERS
    if not stands_free:
        return False
    return text[start] == "«" or not text[end].isspace()  # French puts a space after «


class Split(NamedTuple):
    """A text's tokens and sentences, as three arrays with an item for each token."""

    starts: Array  # the offset of the token's first character
    ends: Array  # the offset after its last character
    starts_sentence: Array  # True for the first token of a sentence

    def head(self, token_count: int) -> "Split":
        """Return the split of only the first ``token_count`` tokens."""
        return Split(self.starts[:token_count], self.ends[:token_count], self.starts_sentence[:token_count])

    def with_quotes_attached(self, text: str) -> "Split":
        """Return a copy in which quotes and brackets stay with the sentence that they open or close."""
        starts_sentence = np.append(self.starts_sentence, True)  # a boundary may move past the last token
        first_tokens = np.flatnonzero(self.starts_sentence[1:]) + 1
        sentence_starts = self.starts[first_tokens].tolist()
        previous_ends = self.ends[first_tokens - 1].tolist()
        for first_token, start, previous_end in zip(first_tokens.tolist(), sentence_starts, previous_ends):
            boundary = first_token
            if text[start] in _MAY_CLOSE:
                boundary = self._after_closing_marks(text, first_token)
            if boundary == first_token and text[previous_end - 1] in _MAY_OPEN:
                boundary = self._before_opening_marks(text, first_token)
            if boundary != first_token:
                starts_sentence[min(first_token, boundary) : max(first_token, boundary) + 1] = False
                starts_sentence[boundary] = True
        return self._replace(starts_sentence=starts_sentence[:-1])

    def _after_closing_marks(self, text: str, token: int) -> int:
        """Return the number of the first token, from ``token`` on, that is no closing quote or bracket."""
        while token < len(self.starts) and _is_closing(text, self.starts[token], self.ends[token]):
            token += 1
        return token

    def _before_opening_marks(self, text: str, token: int) -> int:
        """Return the number of the first opening quote or bracket right before ``token``, else ``token``."""
        while token > 0 and _is_opening(text, self.starts[token - 1], self.ends[token - 1]):
            token -= 1
        return token

    def with_paragraph_breaks(self, text: str) -> "Split":
        """Return a copy in which a sentence starts at the text's first token, and after each blank line."""
        paragraph_starts = [0, *(match.end() for match in _PARAGRAPH_BREAK.finditer(text))]
        starts_sentence = np.append(self.starts_sentence, True)  # a blank line may follow the last token
        starts_sentence[np.searchsorted(self.starts, paragraph_starts)] = True
        return self._replace(starts_sentence=starts_sentence[:-1])

    def with_long_sentences_cut(self) -> "Split":
        """Return a split in which no sentence has more than ``LONGEST_SENTENCE`` tokens."""
        if len(self.starts) <= LONGEST_SENTENCE:
            return self
        starts_sentence = np.append(self.starts_sentence, True)
        bounds = np.flatnonzero(starts_sentence)
        for sentence in np.flatnonzero(np.diff(bounds) > LONGEST_SENTENCE):
            starts_sentence[bounds[sentence] : bounds[sentence + 1] : LONGEST_SENTENCE] = True
        return self._replace(starts_sentence=starts_sentence[:-1])

    def repaired(self, text: str) -> "Split":
        """Return a copy whose sentences keep their quotes, end at blank lines, and are not overlong."""
        return self.with_quotes_attached(text).with_paragraph_breaks(text).with_long_sentences_cut()
