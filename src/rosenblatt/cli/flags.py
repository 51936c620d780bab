"""Arguments and flags that several commands share, each declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

from rosenblatt import limits
from rosenblatt.messages import Refusal
from rosenblatt.model.algorithms import ALGORITHMS

APP_SETTINGS: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,  # plain help is quick to load, and right under any locale
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


def option(*names: str, value: str | None = None, help: str, **settings: Any) -> Any:
    return Option(*names, metavar=value, help=help, **settings)


def _probability(text: str | None) -> float | None:
    """Only training can meet a goal such as share=0.05, so the error says where to give one."""
    try:
        return None if text is None else float(text)
    except ValueError:
        raise Refusal("goal_needs_training", value=text) from None


Text = str | None
Texts = list[str] | None
DATA_HELP = (
    "A table (CSV, TSV, xlsx, xls, ods, Parquet, JSON), fastText or LIBSVM file, also .gz; a folder of "
    "Parquet parts or of texts; - for standard input; or one of iris, iris2, wine, breast-cancer, digits, "
    "diabetes, and, or, nand, xor, worksheet."
)
Data = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
ModelPath = Annotated[str, Argument(metavar="MODEL", help="A saved model.")]
Label = Annotated[
    Text, option(value="COL", help="The column to predict, by name or number. Default: the last.")
]
Task = Annotated[
    Text, option(value="classes|amount", help="What the label is. Default: an amount if it has fractions.")
]
Ignore = Annotated[Texts, option(value="COL", help="Leave this column out. May be repeated.")]
Positive = Annotated[Text, option(value="LABEL", help="The class that counts as +1. Default: the later one.")]
Json = Annotated[bool, option("--json", help="Print JSON.")]
Seed = Annotated[int, option(value="N", min=0, max=2**32 - 1, help="Seeds all that is random.")]
Epochs = Annotated[int | None, option(value="N", min=1, help="The most passes over the rows.")]
Encoding = Annotated[Text, option(value="NAME", help="Such as utf-8, utf-16, cp949 or cp1252.")]
Lang = Annotated[Text, option(value="ko|en", help="The language. Default: the locale's.")]
Report = Annotated[Text, option(value="PAGE.html", help="Also write a self-contained page.")]
Memory = Annotated[str, option(value="SIZE", help="How much memory the rows may take, such as 256MB.")]
Cutoff = Annotated[
    Text,
    option(
        value="P",
        help="Predict the positive class from this probability up. Default: the model's.",
        callback=_probability,
    ),
]
Group = Annotated[
    Text, option(value="COL", help="Keep rows that are alike in this column on one side of every split.")
]
Time = Annotated[Text, option(value="COL", help="Hold out the latest rows, by this column.")]
AllowMissing = Annotated[bool, option("--allow-missing", help="Take a column that the file lacks as gaps.")]
EncoderPlace = Annotated[
    Text, option(value="NAME|FOLDER", help="Where the model's pretrained encoder is, if it has moved.")
]
From = Annotated[Text, option("--from", value="MODEL", help="Go on from this model.")]


def algorithm_names() -> str:
    return ", ".join(algorithm.name for algorithm in ALGORITHMS)


def _reading(
    format: Annotated[
        Text, option(value="KIND", help="csv, tsv, xlsx, parquet, json, jsonl, fasttext or libsvm.")
    ] = None,
    encoding: Encoding = None,
    separator: Annotated[Text, option(value="CHAR", help="A character, or tab, space or none.")] = None,
    quotes: Annotated[bool | None, option("--quotes/--no-quotes", help='Whether " encloses cells.')] = None,
    sheet: Annotated[Text, option(value="NAME", help="A workbook's sheet, by name or number.")] = None,
    skip_rows: Annotated[int | None, option(value="N", min=0, help="Lines above the table.")] = None,
    header: Annotated[bool | None, option("--header/--no-header", help="Whether names come first.")] = None,
    keep_all_rows: Annotated[bool, option("--keep-all-rows", help="Keep units, totals and remarks.")] = False,
    decimal: Annotated[Text, option(value=".|,", help="The decimal mark.")] = None,
    date_order: Annotated[Text, option(value="dmy|mdy|ymd", help="How to read 03/04/05.")] = None,
    missing: Annotated[
        Texts, option(value="TEXT", help="What marks a gap, instead of NA, ? and so on.")
    ] = None,
    index_base: Annotated[int | None, option(value="0|1", min=0, max=1, help="LIBSVM's first index.")] = None,
) -> Any:
    return {**locals(), "missing": missing or None}


def _roles(
    terms: Annotated[
        Text,
        option(
            value="KIND",
            help="linear, curves, pairs, or auto for the simplest that does best. "
            "Default: linear, or auto for an amount.",
        ),
    ] = None,
    numeric: Annotated[
        Texts, option(value="COL", help="Read this column as numbers. May be repeated.")
    ] = None,
    category: Annotated[Texts, option(value="COL", help="Read this column as categories.")] = None,
    text: Annotated[Texts, option(value="COL", help="Read this column as free text.")] = None,
    ignore: Ignore = None,
    no_scale: Annotated[bool, option("--no-scale", help="Do not standardise numbers.")] = False,
    match_case: Annotated[bool, option("--match-case", help="Keep Yes and yes apart.")] = False,
    hash_bits: Annotated[
        int | None,
        option(
            value="N", min=1, max=limits.HASH_BITS, help="Hash text, many-valued columns and LIBSVM indices."
        ),
    ] = None,
) -> Any:
    named = {"numeric": numeric, "category": category, "text": text, "ignore": ignore}
    columns = {role: tuple(names or ()) for role, names in named.items()}
    return {
        **columns,
        "scale": not no_scale,
        "match_case": match_case,
        "hash_bits": hash_bits,
        "terms": terms,
    }


def group(name: str, build: Callable) -> Callable[[Callable], Callable]:
    """Give a command the flags of ``build``, and pass it what ``build`` makes of them as ``name``."""
    added = inspect.signature(build).parameters

    def decorate(command: Callable) -> Callable:
        @wraps(command)
        def run(**given: Any) -> None:
            built = build(**{flag: given.pop(flag) for flag in added})
            command(**given, **{name: built})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        every = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *added.values())]
        run.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in every}
        return run

    return decorate


reads_data = group("options", _reading)
names_columns = group("roles", _roles)


def as_keywords(given: dict[str, Any]) -> dict[str, Any]:
    """Return a command's flags, as its ``locals()`` holds them, as the keywords of the function that it
    calls.
    """
    renamed = {
        "epochs": "max_iter",
        "eta": "eta0",
        "hidden": "hidden_layer_sizes",
        "seed": "random_state",
        "base": "from_",
        "target": "output",
    }
    keywords = {"verbose": True, **given.get("options", {}), **given.get("roles", {})}
    return keywords | {
        renamed.get(name, name): value
        for name, value in given.items()
        if name not in ("options", "roles", "json")
    }
