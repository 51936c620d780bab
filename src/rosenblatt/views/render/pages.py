"""Documents as self-contained HTML pages. Jinja escapes all text."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from rosenblatt.views.render.document import Document

_FLAG = re.compile(r"(?<![\w-])(--[a-z][a-z-]{1,20})")


@cache
def _templates() -> Environment:
    loader = PackageLoader("rosenblatt.views")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["around_flags"] = _FLAG.split
    return templates


def render(
    document: Document, title: str, lang: str = "en", template: str = "page.html", **extra: object
) -> str:
    return _templates().get_template(template).render(document=document, title=title, lang=lang, **extra)


def fragment(document: Document) -> str:
    """Return the document as HTML without a page around it, for a notebook, which brings its own style."""
    return str(_templates().get_template("blocks.html").module.blocks(document))  # type: ignore[attr-defined]
