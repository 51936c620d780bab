"""The ``rosenblatt`` command. Each subcommand has a file, and imports heavy libraries only when it runs."""

import errno
import gc
import re
import signal
import sys
import warnings
from collections.abc import Callable
from functools import cache
from typing import Annotated

import typer

from rosenblatt import __version__
from rosenblatt.cli import (
    check,
    compare,
    evaluate,
    exercise,
    export,
    inspect,
    pipes,
    play,
    plot,
    predict,
    separable,
    serve,
    tagger,
    trace,
    train,
)
from rosenblatt.cli.app import open_app
from rosenblatt.cli.flags import APP_SETTINGS
from rosenblatt.cli.headings import WithHeadings
from rosenblatt.cli.output import tell, words
from rosenblatt.messages import Message, Refusal
from rosenblatt.wording.words import LANGUAGES

app = typer.Typer(**APP_SETTINGS)
for _command in (
    train.train, predict.predict, evaluate.evaluate, inspect.inspect, compare.compare, export.export,
    serve.serve,
    trace.trace, separable.separable, plot.plot, play.play, exercise.exercise, check.check,
):  # fmt: skip
    app.command(cls=WithHeadings)(_command)
app.command("app", cls=WithHeadings)(open_app)
app.add_typer(tagger.app, name="tagger")


def _version(wanted: bool) -> None:
    if wanted:
        print(f"rosenblatt {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """The perceptron: from a file to a model, and step by step for a class.

    \b
    Examples:
      rosenblatt train iris -o iris.model
      rosenblatt trace worksheet --lang ko
    """


def _terminate(number: int, _: object) -> None:
    raise KeyboardInterrupt(number)  # so that temporary files are removed as on Ctrl-C


def _values_of(flag: str, arguments: list[str]) -> list[str]:
    return re.findall(rf"(?:^|\0){flag}[=\0]([^\0]*)", "\0".join(arguments))


def _language(arguments: list[str]) -> str | None:
    """Find --lang among the raw arguments, since an error may come before they are parsed."""
    return next((lang for lang in reversed(_values_of("--lang", arguments)) if lang in LANGUAGES), None)


def _check_one_label(arguments: list[str]) -> None:
    """Of a flag that is repeated the last one counts, but two labels mean that the user hoped for both."""
    if len(labels := list(dict.fromkeys(_values_of("--label", arguments)))) > 1:
        raise Refusal("two_labels", names=labels)


def _cause(error: Exception) -> Message | str:
    if isinstance(error, Refusal):
        return error.message
    if isinstance(error, MemoryError):
        return Message("out_of_memory")
    if isinstance(error, OSError) and error.strerror:
        code = errno.errorcode.get(error.errno or 0)
        kind = f"os_{code}" if code in ("ENOENT", "EACCES", "EISDIR", "ENOSPC") else "os_error"
        cause = error.strerror[0].lower() + error.strerror[1:]
        return Message(kind, file=error.filename or "output", cause=cause)
    return str(error)


_parser = cache(typer.main.get_command)  # building it takes longer than a short command


def _for_parser(arguments: list[str]) -> list[str]:
    """Help may be asked for in either language, also of a command that has no --lang."""
    others = list(
        filter(None, re.sub(r"(^|\0)--lang[=\0](ko|en)(?=\0|$)", "", "\0".join(arguments)).split("\0"))
    )
    if others in ([], ["tagger"]):
        return [*others, "--help"]
    return others if {"-h", "--help"} & set(others) else arguments


def _run(arguments: list[str]) -> int:
    lang = words(_language(arguments)).lang
    if lang == "ko":
        from rosenblatt.cli import korean

        command = korean.parser(app)
        translated: Callable[[str], str] = korean.translated
    else:
        command = _parser(app)
        translated = str
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: tell(words(lang)("note", str(message)))
            try:
                with command.make_context("rosenblatt", _for_parser(arguments)) as context:
                    _check_one_label(arguments)
                    command.invoke(context)
            finally:
                sys.stdout.flush()
    except typer.Exit as done:
        return done.exit_code
    except pipes.ReaderGone:
        return 0
    except KeyboardInterrupt as interrupt:
        number, *message = interrupt.args or (signal.SIGINT,)
        tell(" ".join([words(lang)("interrupted"), *map(words(lang).message, message)]))
        return 128 + number
    except (ValueError, OSError, ImportError, MemoryError) as error:
        cause = _cause(error)
        tell(words(lang)("error", translated(cause) if isinstance(cause, str) else cause))
        return 2
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer does not export the class of its usage errors
            raise
        where = getattr(error, "ctx", None)
        path = where.command_path if where else "rosenblatt"
        tell(translated(f"Error: {error.format_message()} See: {path} --help"))
        return 2
    return 0


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    with pipes.guarded():
        return _run(arguments)


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _spare_pandas() -> None:
    """Hide pandas while Arrow looks for it, which it does once. The import would add 0.4 s to a run."""
    import pyarrow

    sys.meta_path.insert(0, _NoPandas)
    pyarrow.array([0])
    sys.meta_path.pop(0)


def main() -> None:
    signal.signal(signal.SIGTERM, _terminate)
    # Collecting garbage while the libraries load, and again at exit, would take a third of a short run.
    gc.set_threshold(50_000)
    if sys.argv[1:2] in (["train"], ["predict"], ["evaluate"], ["check"]) and "--help" not in sys.argv:
        _spare_pandas()
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
