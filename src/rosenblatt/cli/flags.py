"""Arguments and flags that commands declare in their own signatures. ``declared_flags`` makes the others."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

from rosenblatt.options.groups import LARGEST_SEED

APP_SETTINGS: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,  # plain help is quick to load, and right under any locale
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


def option(*names: str, value: str | None = None, help: str, **settings: Any) -> Any:
    """Return Typer's declaration of a flag. ``value`` is how the help shows its value, such as FILE."""
    return Option(*names, metavar=value, help=help, **settings)


Text = str | None
Texts = list[str] | None
DATA_HELP = (
    "A table (CSV, TSV, xlsx, xls, ods, Parquet, JSON), fastText or LIBSVM file, also .gz; a folder of "
    "Parquet parts or of texts; - for standard input; or one of iris, iris2, wine, breast-cancer, digits, "
    "diabetes, and, or, nand, xor, worksheet."
)
Data = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
OptionalData = Annotated[str | None, Argument(metavar="[DATA]", help=DATA_HELP)]
ModelPath = Annotated[str, Argument(metavar="MODEL", help="A saved model.")]
Json = Annotated[bool, option("--json", help="Print JSON.")]
Seed = Annotated[int, option(value="N", min=0, max=LARGEST_SEED, help="Seeds all that is random.")]
Encoding = Annotated[Text, option(value="NAME", help="Such as utf-8, utf-16, cp949 or cp1252.")]
Lang = Annotated[Text, option(value="ko|en", help="The language. Default: the locale's.")]
EncoderPlace = Annotated[
    Text, option(value="NAME|FOLDER", help="Where the model's pretrained encoder is, if it has moved.")
]


def group(name: str, build: Callable) -> Callable[[Callable], Callable]:
    """Return a decorator that gives a command one flag for each parameter of the function ``build``.

    ``build`` is called with those flags' values, and the command's parameter ``name`` receives its result.
    """
    group_parameters = inspect.signature(build).parameters

    def decorate(command: Callable) -> Callable:
        @wraps(command)
        def run(**values: Any) -> None:
            group_values = {flag: values.pop(flag) for flag in group_parameters}
            values[name] = build(**group_values)
            command(**values)

        # Typer reads the flags from the signature and the annotations.
        command_parameters = dict(inspect.signature(command).parameters)
        del command_parameters[name]
        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for parameter in (*command_parameters.values(), *group_parameters.values())
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
