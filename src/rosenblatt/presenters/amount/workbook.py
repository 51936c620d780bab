"""The headings of a predicted amount and its range in a workbook. It follows ``parts.Workbook``."""

from math import floor, log10

from rosenblatt.reports.ranked_workbook import Heading
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.wording.words import Words

_DIGITS = 3  # that are shown of the amounts' spread
_MOST_DECIMALS = 15


def order(task: Amount, say: Words) -> str:
    return say("book_order_large")


def _number_format(task: Amount) -> str:
    """Return a format with enough decimals to tell the amounts apart, and no more."""
    decimals = _DIGITS - 1 - floor(log10(task.column.spread or 1))
    if decimals <= 0:
        return "#,##0"
    return "#,##0." + "0" * min(decimals, _MOST_DECIMALS)


def headings(task: Amount, label: str, top: int, say: Words) -> dict[str, Heading]:
    number_format = _number_format(task)
    coverage = 100 * task.coverage
    return {
        "prediction": Heading(say("book_prediction"), say("book_amount_means", label), number_format),
        "low": Heading(say("book_low", coverage), say("book_range_means", coverage), number_format),
        "high": Heading(say("book_high", coverage), say("book_high_means"), number_format),
    }
