"""Every sh and python example in the README and docs runs, and so does every docstring example."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import openpyxl
import pytest
from samples import corpus, customers, noisy, write, write_csv, write_libsvm

import rosenblatt
from rosenblatt import limits
from rosenblatt.cli import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCE = Path(rosenblatt.__file__).parent


def write_the_readers_files():
    book = openpyxl.Workbook()
    for row in customers():
        book.active.append(row)
    book.save("sales.xlsx")
    write_csv("sales.csv", customers())
    write_libsvm("clicks.svm", *noisy())
    for seed, name in enumerate(("train", "dev")):
        sentences = (enumerate(zip(*pair), 1) for pair in zip(*corpus(40, seed)))
        lines = (
            "".join(f"{n}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" for n, (word, tag) in own)
            for own in sentences
        )
        write(f"{name}.conllu", "\n".join(lines))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page):
    text, names = page.read_text("utf-8"), {}
    write_the_readers_files()
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.S | re.M):
        if language == "sh":
            for line in code.splitlines():
                assert run(shlex.split(line)[1:]) == 0, line
        elif ">>>" in code:
            example = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert not doctest.DocTestRunner().run(example, clear_globs=False).failed
            names = example.globs
        else:
            exec(code, names)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), (file, anchor)


@pytest.mark.parametrize(
    "path", [p for p in sorted(SOURCE.rglob("*.py")) if b">>> " in p.read_bytes()], ids=lambda p: p.stem
)
def test_docstring_examples(path):
    module = importlib.import_module(".".join(path.relative_to(SOURCE.parent).with_suffix("").parts))
    failed, tried = doctest.testmod(module)
    assert tried and not failed


def test_the_page_of_limits_is_in_step():
    stated = re.findall(r"\| ([A-Z_]+) \| ([\d,]+) \|", (ROOT / "docs/limits.md").read_text("utf-8"))
    assert dict(stated) == {name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()}
