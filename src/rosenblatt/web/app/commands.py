"""Spelling a call of a public function as the command that does the same."""

import os
import re
import shlex
import subprocess

_NEEDS_NO_QUOTES = re.compile(r"[\w.,/=+-]+")


def _quoted(word: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(word):  # shlex would quote every Korean name
        return word
    if os.name == "nt":
        text = subprocess.list2cmdline([word])
        return text if text.startswith('"') else f'"{text}"'
    return shlex.quote(word)


def command_line(*arguments: str, **keywords: object) -> str:
    """``command_line("train", "a.csv", header=False)`` is ``rosenblatt train a.csv --no-header``."""
    words = ["rosenblatt", *arguments]
    for keyword, value in keywords.items():
        name = keyword.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{name}" if value else f"--no-{name}")
        elif value is not None:
            for item in value if isinstance(value, list | tuple) else [value]:
                words += ["-o" if name == "output" else f"--{name}", str(item)]
    return " ".join(map(_quoted, words))
