"""Looking at the command line before Typer parses it, for what Typer would refuse or overlook."""

from itertools import islice

from rosenblatt.messages import Refusal
from rosenblatt.wording.words import LANGUAGES


def _values_of(flag: str, arguments: list[str]) -> list[str]:
    """Return every value that the arguments give to a flag, as "--flag value" or as "--flag=value"."""
    values: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument == flag:
            values += islice(remaining, 1)
        elif argument.startswith(f"{flag}="):
            values.append(argument.removeprefix(f"{flag}="))
    return values


def language(arguments: list[str]) -> str | None:
    """Return the last known language that --lang names, so that even an error in parsing can be in it."""
    named = [lang for lang in _values_of("--lang", arguments) if lang in LANGUAGES]
    return named[-1] if named else None


def check_one_label(arguments: list[str]) -> None:
    """Refuse two values of --label for a command that takes one. Typer would silently keep the last."""
    labels = list(dict.fromkeys(_values_of("--label", arguments)))
    if len(labels) > 1 and arguments[0] not in ("train", "evaluate"):
        raise Refusal("label_twice", names=labels)


def _without_language(arguments: list[str]) -> list[str]:
    """Return the arguments without any --lang that names a known language, and without empty ones."""
    joined_forms = [f"--lang={lang}" for lang in LANGUAGES]
    kept: list[str] = []
    for argument in arguments:
        if argument in LANGUAGES and kept[-1:] == ["--lang"]:
            kept.pop()
        elif argument not in joined_forms:
            kept.append(argument)
    return [argument for argument in kept if argument]


def for_parser(arguments: list[str]) -> list[str]:
    """Return the arguments to give to Typer. If no subcommand is named, they ask for help.

    A request for help loses its --lang, so that a command without that flag has help in both languages too.
    """
    others = _without_language(arguments)
    if others in ([], ["tagger"]):
        return [*others, "--help"]
    if "-h" in others or "--help" in others:
        return others
    return arguments
