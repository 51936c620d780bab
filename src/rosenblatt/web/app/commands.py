"""Writing the shell command that does the same as a call of ``train``, ``predict`` or the like."""

import os
import re
import shlex
import subprocess

_NEEDS_NO_QUOTES = re.compile(r"[\w.,/=+-]+")


def _quoted(word: str) -> str:
    """Return a command-line argument, in quotes if this operating system's shell needs them."""
    if _NEEDS_NO_QUOTES.fullmatch(word):  # shlex would quote every Korean name
        return word
    if os.name == "nt":
        text = subprocess.list2cmdline([word])
        return text if text.startswith('"') else f'"{text}"'
    return shlex.quote(word)


def command_line(*arguments: str, **keywords: object) -> str:
    """Return the ``rosenblatt`` command with these arguments, and with a flag for each keyword.

    ``command_line("train", "a.csv", header=False)`` gives ``rosenblatt train a.csv --no-header``. A list
    repeats its flag, and None leaves it out.
    """
    words = ["rosenblatt", *arguments]
    for keyword, value in keywords.items():
        name = keyword.replace("_", "-")
        if isinstance(value, bool):
            flag = f"--{name}" if value else f"--no-{name}"
            words.append(flag)
        elif value is not None:
            flag = "-o" if name == "output" else f"--{name}"
            items = value if isinstance(value, list | tuple) else [value]
            for item in items:
                words += [flag, str(item)]
    return " ".join(map(_quoted, words))
