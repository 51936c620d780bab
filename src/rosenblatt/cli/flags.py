"""Arguments and flags that several commands share, each declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

from rosenblatt.cli.declared_flags import flags_of
from rosenblatt.options.groups import ReadingOptions

APP_SETTINGS: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,  # plain help is quick to load, and right under any locale
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


def option(*names: str, value: str | None = None, help: str, **settings: Any) -> Any:
    return Option(*names, metavar=value, help=help, **settings)


Text = str | None
Texts = list[str] | None
DATA_HELP = (
    "A table (CSV, TSV, xlsx, xls, ods, Parquet, JSON), fastText or LIBSVM file, also .gz; a folder of "
    "Parquet parts or of texts; - for standard input; or one of iris, iris2, wine, breast-cancer, digits, "
    "diabetes, and, or, nand, xor, worksheet."
)
Data = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
ModelPath = Annotated[str, Argument(metavar="MODEL", help="A saved model.")]
Json = Annotated[bool, option("--json", help="Print JSON.")]
Seed = Annotated[int, option(value="N", min=0, max=2**32 - 1, help="Seeds all that is random.")]
Epochs = Annotated[int | None, option(value="N", min=1, help="The most passes over the rows.")]
Encoding = Annotated[Text, option(value="NAME", help="Such as utf-8, utf-16, cp949 or cp1252.")]
Lang = Annotated[Text, option(value="ko|en", help="The language. Default: the locale's.")]
EncoderPlace = Annotated[
    Text, option(value="NAME|FOLDER", help="Where the model's pretrained encoder is, if it has moved.")
]
From = Annotated[Text, option("--from", value="MODEL", help="Go on from this model.")]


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


reads_data = flags_of(ReadingOptions)
