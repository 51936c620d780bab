"""The examples in the README, the docs and the docstrings run, and print what is quoted beside them.

``manual.py`` says how a page marks its examples and quotes.
"""

import doctest
import importlib
import io
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from manual import blocks_of, html_rows, is_quoted_from, markdown_rows
from samples import corpus, customers, noisy, write, write_csv, write_libsvm

import rosenblatt
from rosenblatt import limits
from rosenblatt.cli import run
from rosenblatt.web.serving.service import service_for
from rosenblatt.web.serving.watched_model import WatchedModel
from rosenblatt.wording.words import Words

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGE_ON_PUBLIC_DATA = ROOT / "docs/decisions.md"
SOURCE = Path(rosenblatt.__file__).parent


def write_the_readers_files():
    """Write the files that the examples take the reader to have."""
    book = openpyxl.Workbook()
    for row in customers():
        book.active.append(row)
    book.save("sales.xlsx")
    write_csv("sales.csv", customers())
    orders = [[f"order {n}", n % 7 + 1, 2.5 * n, "yes" if n % 7 > 3 else "no"] for n in range(1, 121)]
    total = ["Total", sum(row[1] for row in orders), sum(row[2] for row in orders), ""]
    write_csv("orders.csv", [["order", "items", "price", "returned"], *orders, total])
    write_libsvm("clicks.svm", *noisy())
    for seed, name in enumerate(("train", "dev")):
        sentences = []
        for words, tags in zip(*corpus(40, seed)):
            tokens = enumerate(zip(words, tags), 1)
            sentences.append(
                "".join(f"{n}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" for n, (word, tag) in tokens)
            )
        write(f"{name}.conllu", "\n".join(sentences))


def write_the_public_files(data):
    """Write the files that docs/decisions.md describes."""
    for name in ("train.csv.gz", "test.csv.gz"):
        shutil.copy(data / "banking77" / name, name)
    everyone = pd.read_csv(data / "tables/telco.csv.gz", dtype=str, keep_default_na=False)
    everyone = everyone.rename(columns={"class": "Churn"})
    everyone.insert(0, "customer", [f"C{n:04}" for n in everyone.index])
    everyone = everyone.iloc[np.random.RandomState(0).permutation(len(everyone))]
    jan = everyone[:5000]
    feb = everyone[5000:]
    new = feb.drop(columns="Churn")
    typo = feb[:200].copy()
    typo.loc[typo.index[typo.Churn == "Yes"][:2], "Churn"] = "Yse"
    tables = {
        "jan": jan,
        "feb": feb,
        "new": new,
        "dear": new.assign(MonthlyCharges=(1.25 * new.MonthlyCharges.astype(float)).round(2)),
        "typo": typo,
        "flip": feb.assign(Churn=feb.Churn.map({"Yes": "No", "No": "Yes"})),
        "leak": jan.assign(ClosedOn=jan.Churn.map({"Yes": "2024-01-31", "No": ""})),
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)


def call_on_a_terminal(function, *arguments):
    """Return a call's result, and its standard output and standard error in the order that they came."""
    terminal = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with redirect_stdout(terminal), redirect_stderr(terminal):
        result = function(*arguments)
    return result, terminal.buffer.getvalue().decode()


def output_of_command(line, status=0):
    program, *arguments = shlex.split(line, comments=True)
    if program == "curl":
        return answer_of_the_service(*arguments)
    assert program == "rosenblatt", line
    ended, output = call_on_a_terminal(run, arguments)
    assert ended == status, f"{line}\n{output}"
    return output


def answer_of_the_service(address, _flag, body):
    """Answer a request of docs/serving.md in this process, with the model that the page serves."""
    say = Words("en")
    client = TestClient(service_for(WatchedModel("iris.model", None, say, print), say))
    return client.post(address[address.index("/") :], content=body).text


def check_quote(quote, output):
    assert is_quoted_from(quote, output), f"The page quotes:\n{quote}\nThe output is:\n{output}"


def check_blocks(blocks):
    """Run a page's examples in order, and hold each quote to the output of its example."""
    names = {}
    output = ""
    for kind, body, file in blocks:
        if kind == "sh":
            output = "".join(output_of_command(line) for line in body.splitlines())
        elif kind == "python" and ">>>" in body:
            example = doctest.DocTestParser().get_doctest(body, names, "example", None, 0)
            assert not doctest.DocTestRunner().run(example, clear_globs=False).failed
            names = example.globs
        elif kind == "python":
            _, output = call_on_a_terminal(exec, body, names)
        elif kind == "text":
            check_quote(body, output)
        elif kind == "table":
            check_quote(markdown_rows(body), html_rows(Path(file).read_text("utf-8")))
        else:
            assert kind == "console" and body.startswith("$ "), f"See manual.py for how to mark:\n{body}"
            for step in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
                command, _, quote = step.partition("\n")
                status = 2 if "Error: " in quote else 0
                output = output_of_command(command, status)
                check_quote(quote, output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_quoted(page):
    write_the_readers_files()
    blocks = blocks_of(page.read_text("utf-8"))
    if page == PAGE_ON_PUBLIC_DATA:  # the next test checks the rest
        blocks = [block for block in blocks if block.kind == "python"]
    check_blocks(blocks)


def test_examples_on_public_data_print_what_is_quoted(data):
    write_the_readers_files()
    write_the_public_files(data)
    check_blocks(blocks_of(PAGE_ON_PUBLIC_DATA.read_text("utf-8")))


@pytest.mark.parametrize(
    "quote, is_true",
    [
        ("Accuracy 94.12% on 34 rows.\nloss 0.1234567", True),
        ("Accuracy 94.12%\n  on 34 rows.", True),
        ("Accuracy 94.12% on 34 rows.\n...\nWrote a.model.", True),
        ("Accuracy 94.12% ...\nloss ...", True),
        ("Accuracy 94.12% ...\nWrote a.model.", False),
        ("Accuracy 94.13% on 34 rows.", False),
        ("Accuracy 94.1", False),
        ("4.12% on 34 rows.", False),
        ("Accuracy 94.12% on 34 rows.\nWrote a.model.", False),
        ("Wrote a.model.\n...\nAccuracy 94.12% on 34 rows.", False),
    ],
)
def test_a_quote_is_whole_lines_in_order(quote, is_true):
    assert (
        is_quoted_from(quote, "Accuracy 94.12% on 34 rows.\nloss   0.12345699\nWrote a.model.\n") is is_true
    )


@pytest.mark.parametrize("language", ["text", "console", "json", ""])
def test_a_block_is_checked_unless_it_is_exempt(language):
    block = f"```{language}\nAccuracy 100%\n```\n"
    check_blocks(blocks_of("<!-- not checked: made up -->\n" + block))
    with pytest.raises(AssertionError):
        check_blocks(blocks_of(block))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), (file, anchor)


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
