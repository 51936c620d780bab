"""Turning an exception into a sentence for the app's page."""

import logging

from rosenblatt.messages import Refusal
from rosenblatt.wording.words import Words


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
