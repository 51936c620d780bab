"""Choosing the Korean particle that suits a word, such as 을 after a consonant and 를 after a vowel."""

import re

# How a template writes each particle, with its form after a consonant and its form after a vowel.
FORMS = {
    "(으)로": ("으로", "로"),
    "을(를)": ("을", "를"),
    "은(는)": ("은", "는"),
    "이(가)": ("이", "가"),
    "과(와)": ("과", "와"),
}
_FINALS = 28  # a Hangul syllable's code counts its final consonant last, from 0 for none
_FINAL_RIEUL = 8
# Numbers and Latin words that end in ㄹ when read aloud, and those that end in another consonant.
_ENDS_IN_RIEUL = re.compile(r"([178LR]|l|le)$")
_ENDS_IN_CONSONANT = re.compile(r"([036MN]|m|n|ng|[aeiou][mn]e|[aeiou](ck|c|p))$")


def _last_sound(text: str) -> str:
    """Return "rieul", "consonant" or "vowel" for the end of a text. A remark in brackets is not read."""
    text = re.sub(r"(?<=\S)\s*\([^()]*\)$", "", text)
    text = re.sub(r"[^\w%]+$", "", text)
    if re.search("[가-힣]$", text):
        final = (ord(text[-1]) - ord("가")) % _FINALS
        if final == _FINAL_RIEUL:
            return "rieul"
        return "consonant" if final else "vowel"
    if _ENDS_IN_RIEUL.search(text):
        return "rieul"
    return "consonant" if _ENDS_IN_CONSONANT.search(text) else "vowel"


def attached(text: str, particle: str) -> str:
    """Return the text followed by the form of ``particle``, a key of ``FORMS``, that suits it."""
    after_consonant, after_vowel = FORMS[particle]
    sound = _last_sound(text)
    if sound == "vowel" or (sound == "rieul" and particle == "(으)로"):
        return text + after_vowel
    return text + after_consonant
