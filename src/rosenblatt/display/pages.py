"""Rendering a document as a self-contained HTML page. Jinja escapes all text."""

import re
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from rosenblatt.display.document import Document

_COMMON = "rosenblatt.display"
_LONG_WORD = re.compile(r"[^\s-]{15}|[가-힣]{8}")
_UNBROKEN = re.compile(r"((?<![\w-])--[a-z][a-z-]{1,20}|× \d[\d.,]{0,20})")  # a flag or a factor

# A notebook's own style aligns every cell to the right, and knows nothing of marked rows.
_NOTEBOOK_STYLE = (
    ".rosenblatt table { margin: .5em 0; font-variant-numeric: tabular-nums; }"
    ".rosenblatt th, .rosenblatt td { padding: .2em .6em; text-align: right; }"
    ".rosenblatt table .words { text-align: left; }"
    ".rosenblatt .marked { font-weight: 700; }"
    ".rosenblatt .grid { overflow-x: auto; }"
    ".rosenblatt .warnings { padding: .4em 2em; border-left: 4px solid #d55e00; }"
)


@cache
def _templates(package: str) -> Environment:
    """Return a Jinja environment with a package's templates, and the common ones that they extend."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader(_COMMON)])
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["around_unbroken"] = _UNBROKEN.split
    templates.tests["with_long_word"] = lambda text: bool(_LONG_WORD.search(str(text)))
    return templates


def render(
    document: Document, title: str, lang: str = "en", template: str = f"{_COMMON}:page.html", **extra: object
) -> str:
    """Return a document as a complete HTML page.

    ``template`` is "package:file", for a file in that package's folder ``templates``. ``extra`` holds any
    further variables that the template uses.
    """
    package, name = template.split(":")
    return _templates(package).get_template(name).render(document=document, title=title, lang=lang, **extra)


def fragment(document: Document) -> str:
    """Return the document as HTML without a page around it, for a notebook, which brings its own style."""
    macros = _templates(_COMMON).get_template("blocks.html").module
    return str(macros.blocks(document))  # type: ignore[attr-defined]


def for_notebook(document: Document) -> str:
    """Return a ``fragment`` with the little style that its tables and warnings need."""
    return f'<div class="rosenblatt"><style>{_NOTEBOOK_STYLE}</style>{fragment(document)}</div>'
