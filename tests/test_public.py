"""The public names, signatures and flags are kept for ever. public.txt only ever gains lines."""

import inspect
import re
from pathlib import Path

import typer
from samples import WORKSHEET

import rosenblatt
from rosenblatt.cli import app


def parameters(name, function):
    yield name
    for n, p in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if p.kind is p.KEYWORD_ONLY else n
        yield f"{name}({p.name}: {place}{'' if p.default is p.empty else f' = {p.default!r}'})"


def python_names(module, prefix=""):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from python_names(value, f"{name}.")
            continue
        yield from parameters(prefix + name, value)
        for member, own in inspect.getmembers(value) if inspect.isclass(value) else ():
            if isinstance(own, property) and not member.startswith("_"):
                yield f"{prefix}{name}.{member}"
            elif not member.startswith("_") and getattr(own, "__module__", "").startswith("rosenblatt"):
                yield from parameters(f"{prefix}{name}.{member}", own)


def commands(command, path):
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def surface():
    yield from python_names(rosenblatt)
    run = rosenblatt.trace(*WORKSHEET)
    for result in (run, run.steps[0], rosenblatt.separability(*WORKSHEET), rosenblatt.train("and")):
        yield from (f"{type(result).__name__}.{name}" for name in dir(result) if not name.startswith("_"))
    for path, command in commands(typer.main.get_command(app), "rosenblatt"):
        yield from (
            f"{path} {flag}"
            for p in command.params
            for flag in (*p.opts, *p.secondary_opts)
            if flag[0] == "-"
        )


def test_the_public_surface_is_pinned():
    assert set(surface()) == set((Path(__file__).parent / "public.txt").read_text("utf-8").splitlines())


def test_every_help_has_an_example(cli):
    for path, _ in commands(typer.main.get_command(app), ""):
        assert "Example" in cli(f"{path} --help") and cli.out.isascii()


def test_trains_help_begins_with_what_most_people_need(cli):
    first = cli("train --help").split("Options:")[1].split("Deciding:")[0]
    assert re.findall(r"^  (?:-\w, )?(--[\w-]+)", first, re.M) == [
        "--label", "--output", "--report", "--lang", "--json", "--terms", "--help",
    ]  # fmt: skip
