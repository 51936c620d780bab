"""Reading a page of the manual: its fenced blocks, and whether output that it quotes was really printed.

A block's language says what it is:

- ``sh`` and ``python`` are examples, and are run.
- ``text`` quotes what the last example printed.
- ``console`` is a transcript. Each line after ``$`` is run, and the lines below it quote what it printed.

In a quote, ``...`` stands for the rest of its line or, on a line of its own, for any number of lines.
A comment above a block changes how it is read:

- ``<!-- not checked: REASON -->`` exempts a block, such as an install command or a sample of a file.
- ``<!-- quoted from report.html -->`` makes a Markdown table a quote from a page that an example wrote.
"""

import html
import re
from typing import NamedTuple

_BLOCK = re.compile(
    r"(?P<exempt><!-- not checked: [^\n]+ -->\n+ *)?```(?P<language>[^\n]*)\n(?P<body>.*?)^ *```"
    r"|<!-- quoted from (?P<file>\S+) -->\n+(?P<table>(?:\|[^\n]*\n)*)",
    re.DOTALL | re.MULTILINE,
)
_REST_OF_LINE = r"[^\n]*"


class Block(NamedTuple):
    kind: str  # the fence's language, or "table"
    body: str
    file: str | None = None  # the HTML page that a table is quoted from


def blocks_of(markdown):
    """Yield the blocks that must be checked, in order."""
    for match in _BLOCK.finditer(markdown):
        if match["file"]:
            yield Block("table", match["table"], match["file"])
        elif not match["exempt"]:
            yield Block(match["language"], match["body"])


def _normalised(text):
    """Cut numbers to six decimals, since a float's last digits differ between machines."""
    return re.sub(r"(\.\d{6})\d+", r"\1", text)


def is_quoted_from(quote, output):
    """Return whether the quote's lines are whole, adjacent lines of the output, however they are wrapped."""
    output = _normalised(output)
    position = 0
    for passage in re.split(r"^\.\.\.$", _normalised(quote), flags=re.MULTILINE):
        words = [_REST_OF_LINE if word == "..." else re.escape(word) for word in passage.split()]
        if not words:
            continue
        whole_lines = re.compile(r"^ *" + r"\s+".join(words) + r"[ \r]*$", re.MULTILINE)
        match = whole_lines.search(output, position)
        if not match:
            return False
        position = match.end()
    return True


def markdown_rows(table):
    """Return a Markdown table as text, with a line for each row. The rule under the header is left out."""
    header, _rule, *rows = table.splitlines()
    return "\n".join(row.replace("|", " ") for row in (header, *rows))


def html_rows(page):
    """Return the tables of an HTML page as text, with a line for each row."""
    rows = re.findall(r"<tr\b.*?</tr>", page, re.DOTALL)
    return "\n".join(" ".join(html.unescape(re.sub(r"<[^>]*>", " ", row)).split()) for row in rows)
