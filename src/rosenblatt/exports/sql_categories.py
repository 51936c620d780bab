"""The SQL that reads a cell as the number of its category. A function here takes and returns SQL."""

from rosenblatt.exports import categories
from rosenblatt.exports.formula import Formula
from rosenblatt.exports.sql_steps import ColumnSteps, Reading
from rosenblatt.exports.sql_syntax import DIGITS, case, cell_text, is_among, quoted, without_end
from rosenblatt.tables.columns import CategoryColumn

_NO_KEY = "' '"  # a key has no spaces


def _key(text: str, alphabet: str) -> str:
    """Return the SQL that normalises a text, so that it can be compared with the categories' names.

    The result is in lower case, without spaces, a final period or a whole number's extra zeros. It is
    ``_NO_KEY`` if SQL might normalise the text differently from Python, as for a character outside
    ``alphabet``.
    """
    bare = f"LOWER(REPLACE({text}, ' ', ''))"
    has_no_period = f"{text} NOT LIKE '%.'"
    is_word = f"LTRIM({text}, '+-. {DIGITS}') <> ''"
    is_whole = f"LTRIM({text}, '{DIGITS}') IN ('', '.0') AND {text} <> '.0'"
    whole = f"COALESCE(NULLIF(LTRIM(REPLACE({text}, '.0', ''), '0'), ''), '0')"
    may_be_whole = " OR ".join(f"{bare} LIKE '{form}'" for form in ("+%", "0%", "-0%", "%.", "%.%0"))
    branches = [
        (f"LTRIM({text}, {quoted(alphabet)}) <> '' OR {text} LIKE '''%'", _NO_KEY),
        (is_word, case([(has_no_period, bare)], without_end(bare, "'.'"))),
        (is_whole, whole),
        (may_be_whole, _NO_KEY),
    ]
    return case(branches, bare)


def _branches(number_of: dict[str, int] | dict[str, int | None]) -> list[tuple[str, str]]:
    """Return the (text, category number) branches of an SQL CASE, with NULL for a number that is None.

    Each text is wrapped in a TRIM that changes nothing, since SQLite takes quadratic time over bare
    constants.
    """
    return [
        (f"TRIM({quoted(text)})", "NULL" if number is None else str(number))
        for text, number in number_of.items()
    ]


def read(column: CategoryColumn, formula: Formula, step: ColumnSteps) -> Reading:
    """Add to a query the expressions that read a cell of a column of categories, and return the result.

    Its value is the category's number, or -1 for a new category. An exact spelling is tried first, and then
    the normalised text. A text that might be either known or new is marked as not understood.
    """
    text = step.source("text", cell_text(column.name))
    key_branches = [(_NO_KEY, "NULL"), *_branches(categories.by_key(column, formula))]
    by_key = case(key_branches, str(categories.UNSEEN), subject=_key(text, categories.alphabet(column)))
    by_spelling = case(_branches(categories.by_spelling(column, formula)), by_key, subject=text)
    is_gap = is_among(f"LOWER({text})", formula.gaps)
    number = step("number", case([(is_gap, str(column.find("")))], by_spelling))
    return Reading(number, f"{number} IS NULL")
