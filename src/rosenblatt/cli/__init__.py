"""The ``rosenblatt`` command. Each subcommand has a file, and imports heavy libraries only when it runs."""

import errno
import gc
import signal
import sys
import warnings
from functools import cache
from typing import Annotated, Any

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
    raw_arguments,
    separable,
    serve,
    tagger,
    trace,
    train,
)
from rosenblatt.cli.app import open_app
from rosenblatt.cli.compile import compile_kernels
from rosenblatt.cli.flags import APP_SETTINGS
from rosenblatt.cli.headings import WithHeadings
from rosenblatt.cli.output import tell
from rosenblatt.messages import Message, Refusal
from rosenblatt.wording.words import Words

_USER_ERROR = 2  # the exit status for bad input, as against a fault in the program
_WORDED_OS_ERRORS = ("ENOENT", "EACCES", "EISDIR", "ENOSPC")  # each has a sentence of its own
_READS_WITH_ARROW = ("train", "predict", "evaluate", "check")

app = typer.Typer(**APP_SETTINGS)
for _command in (  # in the order of ``--help``
    train.train,
    predict.predict,
    evaluate.evaluate,
    inspect.inspect,
    compare.compare,
    export.export,
    serve.serve,
    trace.trace,
    separable.separable,
    plot.plot,
    play.play,
    exercise.exercise,
    check.check,
):
    app.command(cls=WithHeadings)(_command)
app.command("app", cls=WithHeadings)(open_app)
app.command("compile", cls=WithHeadings)(compile_kernels)
app.add_typer(tagger.app, name="tagger")


def _version(wanted: bool) -> None:
    """Print the version and end the program, if --version was given."""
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


_english_parser = cache(typer.main.get_command)  # building it takes longer than a short command


def _parser(lang: str) -> Any:
    """Return the command line's parser with its help in ``lang``, and make sure that can be printed."""
    if lang == "ko":
        from rosenblatt.cli import korean

        korean.make_room_for_hangul(sys.stdout)
        korean.make_room_for_hangul(sys.stderr)
        return korean.parser(app)
    return _english_parser(app)


def _translated(english: str, lang: str) -> str:
    """Translate the English text of an exception into ``lang``. Without a translation, it stays English."""
    if lang == "ko":
        from rosenblatt.cli import korean

        return korean.translated(english)
    return english


def _cause(error: Exception, lang: str) -> Message | str:
    """Return what to tell the user after "Error:" for an exception that bad input can raise."""
    if isinstance(error, Refusal):
        return error.message
    if isinstance(error, MemoryError):
        return Message("out_of_memory")
    if isinstance(error, OSError) and error.strerror:
        code = errno.errorcode.get(error.errno or 0)
        sentence = f"os_{code}" if code in _WORDED_OS_ERRORS else "os_error"
        cause = error.strerror[0].lower() + error.strerror[1:]
        return Message(sentence, file=error.filename or "output", cause=cause)
    return _translated(str(error), lang)


def _usage_text(error: Any, lang: str) -> str:
    """Return the line to print for one of Typer's usage errors, which points to the subcommand's help."""
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "rosenblatt"
    return _translated(f"Error: {error.format_message()} See: {command} --help", lang)


def _invoke(parser: Any, arguments: list[str], say: Words) -> None:
    """Parse the arguments and run their subcommand. Python's warnings are printed as notes meanwhile."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: tell(say("note", str(message)))
        try:
            with parser.make_context("rosenblatt", raw_arguments.for_parser(arguments)) as context:
                raw_arguments.check_one_label(arguments)
                parser.invoke(context)
        finally:
            sys.stdout.flush()


def _exit_status(arguments: list[str]) -> int:
    """Run a command line and return its exit status, printing one line for an error or an interruption."""
    say = Words(raw_arguments.language(arguments))
    parser = _parser(say.lang)
    try:
        _invoke(parser, arguments, say)
    except typer.Exit as early_exit:
        return early_exit.exit_code
    except pipes.ReaderGone:
        return 0
    except KeyboardInterrupt as interrupt:
        # After the signal's number may come messages, such as where a checkpoint was saved.
        signal_number, *messages = interrupt.args or (signal.SIGINT,)
        tell(" ".join([say("interrupted"), *map(say.message, messages)]))
        return 128 + signal_number
    except (ValueError, OSError, ImportError, MemoryError) as error:
        tell(say("error", _cause(error, say.lang)))
        return _USER_ERROR
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer does not export the class of its usage errors
            raise
        tell(_usage_text(error, say.lang))
        return _USER_ERROR
    return 0


def run(arguments: list[str]) -> int:
    """Run a command line, given without the program's name, in this process. Return its exit status."""
    with pipes.guarded():
        return _exit_status(arguments)


class _NoPandas:
    """An import hook under which pandas seems not to be installed."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _keep_arrow_from_importing_pandas() -> None:
    """Hide pandas while Arrow looks for it, which it does once. The import would add 0.4 s to a run."""
    import pyarrow

    sys.meta_path.insert(0, _NoPandas)
    pyarrow.array([0])
    sys.meta_path.pop(0)


def _raise_interrupt(signal_number: int, _frame: object) -> None:
    """Handle a signal as Ctrl-C is handled, so that temporary files are removed."""
    raise KeyboardInterrupt(signal_number)


def main() -> None:
    """Run the ``rosenblatt`` program on ``sys.argv``, and exit with its status."""
    signal.signal(signal.SIGTERM, _raise_interrupt)
    arguments = sys.argv[1:]
    is_server = bool(arguments) and arguments[0] in ("serve", "app")
    # Collecting garbage while the libraries load, and again at exit, would take a third of a short run.
    gc.set_threshold(50_000 if is_server else 300_000)  # a server's requests must not wait for a long sweep
    if arguments and arguments[0] in _READS_WITH_ARROW and "--help" not in arguments:
        _keep_arrow_from_importing_pandas()
    status = run(arguments)
    gc.freeze()
    sys.exit(status)
