"""The rules that split raw text into sentences and tokens, for a model that has learned no splitting."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rosenblatt.tagging import characters

Array = np.ndarray
LONGEST_SENTENCE = 5_000  # a sentence is cut after this many tokens
_PARAGRAPH_BREAK = re.compile(r"[\r\n\u2029\f](?:(?<=[\u2029\f])|(?:(?<=\r)\n)?+[^\S\r\n]*+[\r\n])")
_STAND_IN = "\u02cd"  # a letter that replaces each combining mark, which \w would not match
_TITLES = "Mr|Mrs|Ms|Dr|Prof|Sr|Sra|St|Mt|Gen|Gov|Sen|Rep|Rev|Lt|Col|Capt|Sgt|Mme|vs|cf|ca|approx|e\\.g|i\\.e"
_ABBREVIATIONS = "Jr|Inc|Ltd|Corp|Co|Ave|Blvd|Dept|Ph\\.D|etc|al|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|bzw|usw"
_CLITIC = r"(?i:n['’]t|['’](?:s|m|d|re|ve|ll))\b"
_URL = r"""(?i:[a-z]{2,12}://|www\.)(?:[^\s<>"()]|\([^\s()]{0,99}\))*(?:[\w/=\#]|\([^\s()]{0,99}\))"""
_EMAIL = r"(?:mailto:)?[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
_ENDINGS = "com|org|net|edu|gov|io|kr|uk|de"
_DOMAIN = rf"(?:[\w-]{{1,63}}\.){{1,4}}(?:{_ENDINGS})\b(?:/\S*[\w/])?"
_ADDRESS = re.compile(rf"{_URL}|{_EMAIL}|{_DOMAIN}|\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?::\d+)?")
_SIGN_OF_ADDRESS = re.compile(
    rf"[:@.](?:(?<=:)//|(?<=@)|(?<=[wW]{{3}}\.)|(?<=\.)(?:(?:{_ENDINGS})\b|\d+\.\d))"
)
_CLOSERS = "”’»)]」』）"
_OPENERS = "([„「『（"
_QUOTES = "\"'“‘«"  # these may open or close a quotation, depending on the language and the place
_OPENING = _OPENERS + _QUOTES
_CLOSING = _CLOSERS + _QUOTES
_TOKEN = re.compile(
    rf"""\s*+(
      [^\W\d]++(?=[ ,]) | ,
    | {_URL} | {_EMAIL}
    | (?:{_TITLES}|{_ABBREVIATIONS})\.(?!\w) | (?:No|Nr|Fig|Vol|pp?)\.(?=\ ?\d)
    | (?:[^\W\d_]{_STAND_IN}*\.){{2,}}(?!\w) | (?!I\.)[A-Z]{_STAND_IN}*\.(?=\ [A-Z])
    | {_DOMAIN}
    | \w{{0,8}}\d(?:[.,:/]\d+)+\w*
    | {_CLITIC}
    | [@\#]?(?:(?!{_CLITIC})\w)+(?:(?!{_CLITIC})[-&'’](?:(?!{_CLITIC})\w)+)*
    | [.…]+ | [!?]+ | --+ | \S{_STAND_IN}*
    )""",
    re.X,
)
# A sentence ends at these, with any closing quotes, unless a small letter follows.
_SENTENCE_END = re.compile(
    r"""[.!?…。！？](?:(?<=[。！？])[」』”’）]*+\s*+|["'“”‘’«»)\]」』）]*+\s++)(?=([^\s。！？]))"""
)
_SPACE = re.compile(r"\s")
_MAY_CLOSE = re.compile(r"etc\.|Inc\.|Ltd\.|Jr\.|[ap]\.m\.")
_OPENER = re.compile(r"(?:The|This|That|It|He|She|We|They|I|In|But|Then|There|A)\b")


def _closes(text: str, start: int, end: int) -> bool:
    """Return True if the token is a closing quote or bracket, judging by the spaces around it."""
    if text[start:end].strip(_CLOSING):
        return False
    touches_before = not text[start - 1].isspace()
    touches_word = text[end : end + 1].isalnum()
    if text[start] in _CLOSERS:
        return touches_before or not touches_word
    return touches_before and not touches_word


def _opens(text: str, start: int, end: int) -> bool:
    """Return True if the token is an opening quote or bracket, judging by the spaces around it."""
    if text[start:end].strip(_OPENING):
        return False
    stands_free = not start or text[start - 1].isspace() or text[start - 1] in _OPENERS
    return text[start] in _OPENERS or (stands_free and (text[start] == "«" or not text[end].isspace()))


def addresses(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each URL, email address, domain or IP address starts and ends, as the rules see it."""
    end = 0
    while sign := _SIGN_OF_ADDRESS.search(text, end):
        start = sign.start()
        while start > end and not text[start - 1].isspace():
            start -= 1
        end = found.start() if (found := _SPACE.search(text, sign.start())) else len(text)
        yield from (
            token.span() for token in _TOKEN.finditer(text, start, end) if _ADDRESS.fullmatch(token[1])
        )


class Split(NamedTuple):
    starts: Array  # the offset of each token
    ends: Array
    opens: Array  # True where a token starts a sentence

    def with_quotes(self, text: str) -> "Split":
        """Return a copy in which quotes and brackets stay with the sentence that they open or close."""
        starts = self.starts
        ends = self.ends
        opens = np.append(self.opens, True)
        firsts = np.flatnonzero(self.opens[1:]) + 1
        for first, start, end_before in zip(
            *(a.tolist() for a in (firsts, starts[firsts], ends[firsts - 1]))
        ):
            moved = first
            while (
                text[start] in _CLOSING and moved < len(starts) and _closes(text, starts[moved], ends[moved])
            ):
                moved += 1
            if moved == first and text[end_before - 1] in _OPENING:
                while moved and _opens(text, starts[moved - 1], ends[moved - 1]):
                    moved -= 1
            if moved != first:
                opens[min(first, moved) : max(first, moved) + 1] = False
                opens[moved] = opens[-1] = True
        return self._replace(opens=opens[:-1])

    def within_paragraphs(self, text: str, cut: bool = True) -> "Split":
        """Return a copy in which each blank line ends a sentence. ``cut`` also breaks overlong sentences."""
        opens = np.append(self.opens, True)
        paragraphs = [0, *(found.end() for found in _PARAGRAPH_BREAK.finditer(text))]
        opens[np.searchsorted(self.starts, paragraphs)] = True
        firsts = np.flatnonzero(opens)
        for n in np.flatnonzero(np.diff(firsts) > LONGEST_SENTENCE) if cut else ():
            opens[firsts[n] : firsts[n + 1] : LONGEST_SENTENCE] = True
        return self._replace(opens=opens[:-1])


def by_rules(text: str) -> Split:
    plain = text.rstrip()
    codes = characters.codes_of(text)
    kinds = characters.kinds_of(codes)
    if (marks := kinds == characters.MARK).any():
        plain = characters.text_of(np.where(marks, np.uint32(ord(_STAND_IN)), codes)).rstrip()
    # The tokens are all of the text but its spaces, so their lengths tell their offsets.
    sizes = np.fromiter(map(len, _TOKEN.findall(plain)), np.int64)
    visible = np.flatnonzero(kinds != characters.SPACE)
    reached = sizes.cumsum()
    starts = visible[reached - sizes]
    ends = visible[reached - 1] + 1
    opens = np.zeros(len(starts), bool)
    stops = list(_SENTENCE_END.finditer(plain))
    tokens = starts.searchsorted([found.span() for found in stops], "right") - 1
    for found, (last, following) in zip(stops, tokens.tolist()):
        if not plain[starts[last]].isalnum():
            opens[following] = not found[1].islower()
        elif _MAY_CLOSE.fullmatch(plain, starts[last], ends[last]):  # the period belongs to an abbreviation
            opens[following] = bool(_OPENER.match(plain, found.end()))
    return Split(starts, ends, opens).with_quotes(text).within_paragraphs(text)
