"""The names and flags that the manual shows are pinned in public.txt. Run this file to add new ones.

A line is removed only together with an upgrade step in CHANGELOG.md.
"""

import inspect
import re
from pathlib import Path

import typer
from samples import WORKSHEET

import rosenblatt
from rosenblatt.cli import app
from rosenblatt.model.algorithms import ALGORITHMS

ROOT = Path(__file__).parent.parent
PINNED = ROOT / "tests" / "public.txt"


def parameters(name, function):
    yield name
    for n, p in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if p.kind is p.KEYWORD_ONLY else n
        yield f"{name}({p.name}: {place})"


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


def words_in(text):
    return re.findall(r"--[a-z-]+|\w+", text)


def shown_in_the_manual():
    """The lines of the surface whose own name or flag appears on a page for users."""
    pages = [page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if page.stem != "architecture"]
    shown = {word for page in pages for word in words_in(page.read_text("utf-8"))} - {"self"}
    return {line for line in surface() if words_in(line.partition(":")[0])[-1] in shown}


def pinned():
    return set(PINNED.read_text("utf-8").splitlines())


def test_all_that_is_pinned_exists():
    assert not pinned() - set(surface())


def test_all_that_the_manual_shows_is_pinned():
    assert not shown_in_the_manual() - pinned()


def test_trains_help_names_every_algorithm(cli):
    shown = cli("train --help").replace("-\n", "-").split()
    text = " ".join(shown).replace("- ", "-")
    assert not [algorithm.name for algorithm in ALGORITHMS if f"{algorithm.name}," not in text]


def test_every_help_has_an_example(cli):
    for path, _ in commands(typer.main.get_command(app), ""):
        assert "Example" in cli(f"{path} --help") and cli.out.isascii()


def test_trains_help_begins_with_what_most_people_need(cli):
    first = cli("train --help").split("Options:")[1].split("Deciding:")[0]
    assert set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", first, re.M)) == {
        "--label", "--output", "--report", "--lang", "--json", "--terms", "--help",
    }  # fmt: skip


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | shown_in_the_manual())), "utf-8")
