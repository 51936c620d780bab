"""The rules that split raw text into sentences and tokens, for a model that has learned no splitting."""

import re
from collections.abc import Iterator

import numpy as np

from rosenblatt.tagging import characters
from rosenblatt.tagging.splitting.split import Split

Array = np.ndarray

_STAND_IN = "\u02cd"  # a letter that replaces each combining mark, which \w would not match
_TITLES = "Mr|Mrs|Ms|Dr|Prof|Sr|Sra|St|Mt|Gen|Gov|Sen|Rep|Rev|Lt|Col|Capt|Sgt|Mme|vs|cf|ca|approx|e\\.g|i\\.e"
_ABBREVIATIONS = "Jr|Inc|Ltd|Corp|Co|Ave|Blvd|Dept|Ph\\.D|etc|al|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|bzw|usw"
_CLITIC = r"(?i:n['’]t|['’](?:s|m|d|re|ve|ll))\b"

_URL = r"""(?i:[a-z]{2,12}://|www\.)(?:[^\s<>"()]|\([^\s()]{0,99}\))*(?:[\w/=\#]|\([^\s()]{0,99}\))"""
_EMAIL = r"(?:mailto:)?[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
_TOP_DOMAINS = "com|org|net|edu|gov|io|kr|uk|de"
_DOMAIN = rf"(?:[\w-]{{1,63}}\.){{1,4}}(?:{_TOP_DOMAINS})\b(?:/\S*[\w/])?"
_IP_ADDRESS = r"\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?"
_ADDRESS = re.compile(f"{_URL}|{_EMAIL}|{_DOMAIN}|{_IP_ADDRESS}")
# Every address has one of these, and they are far quicker to search for: ://, @, www., .com, or .1.2
_SIGN_OF_ADDRESS = re.compile(
    rf"[:@.](?:(?<=:)//|(?<=@)|(?<=[wW]{{3}}\.)|(?<=\.)(?:(?:{_TOP_DOMAINS})\b|\d+\.\d))"
)

# The first alternative that matches is the token.
_TOKEN = re.compile(
    rf"""\s*+(
      [^\W\d]++(?=[ ,]) | ,                        # the commonest tokens come first, for speed
    | {_URL} | {_EMAIL}
    | (?:{_TITLES}|{_ABBREVIATIONS})\.(?!\w)       # Dr.
    | (?:No|Nr|Fig|Vol|pp?)\.(?=\ ?\d)             # Fig. before a number
    | (?:[^\W\d_]{_STAND_IN}*\.){{2,}}(?!\w)       # U.S.
    | (?!I\.)[A-Z]{_STAND_IN}*\.(?=\ [A-Z])        # an initial before a name
    | {_DOMAIN}
    | \w{{0,8}}\d(?:[.,:/]\d+)+\w*                 # 1,250.50 or 3:45pm
    | {_CLITIC}
    | [@\#]?(?:(?!{_CLITIC})\w)+                   # a word, a mention or a hashtag,
      (?:(?!{_CLITIC})[-&'’](?:(?!{_CLITIC})\w)+)* # with any further parts, as in well-known
    | [.…]+ | [!?]+ | --+
    | \S{_STAND_IN}*                               # any other character
    )""",
    re.X,
)
# Final punctuation, with any closing quotes and spaces. The group is the first character after those.
_SENTENCE_END = re.compile(
    r"""[.!?…。！？](?:(?<=[。！？])[」』”’）]*+\s*+|["'“”‘’«»)\]」』）]*+\s++)(?=([^\s。！？]))"""
)
# Such an abbreviation ends a sentence if the next word is one that typically starts a sentence.
_MAY_END_SENTENCE = re.compile(r"etc\.|Inc\.|Ltd\.|Jr\.|[ap]\.m\.")
_TYPICAL_FIRST_WORD = re.compile(r"(?:The|This|That|It|He|She|We|They|I|In|But|Then|There|A)\b")
_SPACE = re.compile(r"\s")


def addresses(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offset of each URL, email address, domain name or IP address in the text."""
    end = 0
    while sign := _SIGN_OF_ADDRESS.search(text, end):
        # Tokenise only the text between the two spaces around the sign.
        start = sign.start()
        while start > end and not text[start - 1].isspace():
            start -= 1
        next_space = _SPACE.search(text, sign.start())
        end = next_space.start() if next_space else len(text)
        for token in _TOKEN.finditer(text, start, end):
            if _ADDRESS.fullmatch(token[1]):
                yield token.span()


def _sentence_starts(text: str, starts: Array, ends: Array) -> Array:
    """Return, for each token, whether final punctuation before it makes it the start of a sentence.

    ``starts`` and ``ends`` are the tokens' offsets in the text.
    """
    starts_sentence = np.zeros(len(starts), bool)
    matches = list(_SENTENCE_END.finditer(text))
    # For each match: the token that holds the punctuation, and the token after the match.
    token_pairs = starts.searchsorted([match.span() for match in matches], "right") - 1
    for match, (token, next_token) in zip(matches, token_pairs.tolist()):
        is_abbreviation = text[starts[token]].isalnum()
        if not is_abbreviation:
            starts_sentence[next_token] = not match[1].islower()
        elif _MAY_END_SENTENCE.fullmatch(text, starts[token], ends[token]):
            starts_sentence[next_token] = bool(_TYPICAL_FIRST_WORD.match(text, match.end()))
    return starts_sentence


def split_by_rules(text: str) -> Split:
    """Split a text into tokens and sentences with regular expressions, which are written for English."""
    codes = characters.codes_of(text)
    kinds = characters.kinds_of(codes)
    # The patterns' \w matches no combining mark, so each is replaced by a letter, which keeps all offsets.
    is_mark = kinds == characters.MARK
    without_marks = text
    if is_mark.any():
        without_marks = characters.text_of(np.where(is_mark, np.uint32(ord(_STAND_IN)), codes))
    without_marks = without_marks.rstrip()

    # The tokens are all of the text but its spaces, so their lengths tell their offsets.
    lengths = np.fromiter(map(len, _TOKEN.findall(without_marks)), np.int64)
    non_space_offsets = np.flatnonzero(kinds != characters.SPACE)
    summed_lengths = lengths.cumsum()
    starts = non_space_offsets[summed_lengths - lengths]
    ends = non_space_offsets[summed_lengths - 1] + 1
    return Split(starts, ends, _sentence_starts(without_marks, starts, ends)).repaired(text)
