"""Turning an exception into a sentence for the app's page."""

import logging
from collections.abc import Callable

from rosenblatt.messages import Refusal
from rosenblatt.web.app.records import Worded
from rosenblatt.wording.words import LANGUAGES, ON_PAGE, Words


def problem_text(error: Exception, say: Words) -> str:
    """Return a sentence that tells the user what went wrong. Log the traceback if the error is a bug."""
    if isinstance(error, Refusal):
        return say.message(error.message)
    if isinstance(error, MemoryError):
        return say("out_of_memory")
    if isinstance(error, OSError):
        return say("cannot_keep", cause=error.strerror or str(error))
    if not isinstance(error, ValueError):  # it is our fault, and not the file's
        logging.getLogger("rosenblatt").error("The page met an error.", exc_info=error)
    return say("went_wrong", cause=str(error) or type(error).__name__)


def in_each_language(sentence: Callable[[Words], str]) -> Worded:
    """Return a sentence in each of the page's languages, to be stored."""
    return {lang: sentence(Words(lang + ON_PAGE)) for lang in LANGUAGES}
