"""Rendering a document as a self-contained HTML page. Jinja escapes all text."""

import re
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from rosenblatt.display.document import Document

_COMMON = "rosenblatt.display"
_FLAG = re.compile(r"(?<![\w-])(--[a-z][a-z-]{1,20})")


@cache
def _templates(package: str) -> Environment:
    """Return a Jinja environment with a package's templates, and the common ones that they extend."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader(_COMMON)])
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["around_flags"] = _FLAG.split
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
