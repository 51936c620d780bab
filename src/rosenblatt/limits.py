"""The stated limits on input. docs/limits.md explains each, and a test keeps that page in step."""

from rosenblatt.messages import Message, Refusal

# Models
FEATURES = 2**27
DEGREE = 20
HASH_BITS = 26
CLASSES = 10_000
WEIGHTS = 2**28  # features x classes
NETWORK_WEIGHTS = 2**26  # of all networks together. Training takes 24 bytes for each
LAYERS = 50
ROWS_IN_MEMORY = 2**32 - 1  # an epoch's order is held as 32-bit positions

# Files that are read or written
LINE_BYTES = 2**24
COLUMNS = 50_000
VOCABULARY = 2**20  # the values or n-grams of one column
WORKBOOK_BYTES = 2**29  # unpacked
WORKBOOK_CELLS = 20_000_000
SHEET_ROWS = 1_048_575  # that Excel can show below a header
SHEET_COLUMNS = 16_384
EXPORTED_NUMBERS = 5_000_000
SQL_CLASSES = 100
ROWS_AHEAD = 1_000_000  # periods x series
JSON_BYTES = 2**28  # of an array, which is read at once

# The course
TRACE_STEPS = 100_000
TRACE_CELLS = 600_000  # steps x features
TRACE_DIGITS = 100
TRACE_CLASSES = 20
DUAL_ROWS = 100
ADALINE_DIGITS = 400
TRACED_WEIGHTS = 2_000  # of a network, with its biases
TRACED_DECIMALS = 15  # a float has no more
DRAWN_UNITS = 12  # in a layer, or among the inputs
PAGE_STEPS = 5_000
ALL_ORDERS_ROWS = 8
ALL_ORDERS_STEPS = 10_000_000
SHEETS = 1_000
ANSWER_FILES = 10_000
HOMEWORK_BYTES = 1_000_000
SEPARABILITY_CLASSES = 100
SEPARABILITY_CELLS = 5_000_000

# The tagger
TAGS = 4_096
SENTENCE_TOKENS = 1_000_000
FEATURE_COLUMNS = 10
FEATURE_AMOUNT = 1_000_000
LEXICON_ENTRIES = 5_000_000
LEXICON_BYTES = 2**28

# The service and the page
REQUEST_BYTES = 2**24  # of JSON that is sent to ``serve`` or ``app``
REQUEST_ROWS = 10_000
UPLOAD_BYTES = 2**27
APP_ROWS = 1_000_000  # the page holds a file's cells in memory, and lists its columns
APP_COLUMNS = 1_000
APP_CELL_BYTES = 2**29


def check(count: int, limit: int, what: Message) -> None:
    """Raise a ``Refusal`` if ``count`` exceeds ``limit``.

    ``what`` is the error's message, which also receives the values ``count`` and ``limit``.
    """
    if count > limit:
        raise Refusal(what.kind, count=count, limit=limit, **what.values)
