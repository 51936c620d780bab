"""The program behind ``rosenblatt app``: who may use it, its limits, and that it agrees with the commands."""

import io
import os
import queue
import re
import shlex
import shutil
import socket
import subprocess
import threading
import time
import webbrowser
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import openpyxl
import pytest
from fastapi.testclient import TestClient
from samples import customers, read_csv, write, write_csv
from tiny_encoder import write_encoder

from rosenblatt import limits, predict, train
from rosenblatt.cli import run
from rosenblatt.web.app import server, training
from rosenblatt.web.app.access import Access
from rosenblatt.web.app.workspace import Workspace
from rosenblatt.web.listening import Listener
from rosenblatt.wording.words import sentences

TABLE = customers()
RELEASED_FOLDER = Path(__file__).parent.parent / "saved" / "version-3" / "app"


class Page:
    """Calls the routes as the page's scripts do, in this process."""

    def __init__(self, host="127.0.0.1"):
        self.access = Access(host)
        application = server.page_server(Workspace(Path("work")), self.access)
        self.client = TestClient(application, "http://127.0.0.1:8000")

    def __call__(self, method, path, json=None, status=200, content=None, headers=None, **query):
        query = {"token": self.access.token, **query}
        response = self.client.request(
            method, path, params=query, json=json, content=content, headers=headers
        )
        assert response.status_code == status, response.text
        return response

    def upload(self, rows=TABLE, name="sales.csv", status=200):
        write_csv("upload", rows)
        return self(
            "POST", "/projects/from-data", None, status, Path("upload").read_bytes(), name=name
        ).json()

    def project(self, rows=TABLE, name="sales.csv", **choices):
        path = f"/projects/{self.upload(rows, name)['id']}"
        self("PUT", f"{path}/choices", {"reading": {}, **choices})
        return path

    def train(self, path):
        self("POST", f"{path}/run")
        while self("GET", f"{path}/run").json()["state"] == "running":
            time.sleep(0.01)
        return self("GET", path).json()

    def labelling(self, path):
        """Return the step Label rows once the model has caught up."""
        while (shown := self("GET", f"{path}/labels").json())["is_learning"]:
            time.sleep(0.01)
        return shown

    def download(self, path, kind):
        return self.save(f"{path}/files/{kind}")

    def ranked(self, path, **choices):
        """Make a list. Return it as the page gets it, with the address of its files."""
        shown = self("POST", f"{path}/lists", choices).json()
        assert shown["list_problem"] is None
        return {**shown["ranked"], "path": f"{path}/lists/{shown['ranked']['id']}"}

    def save(self, address):
        response = self("GET", address)
        name = unquote(re.search(r"""(?:utf-8''|")([^"]*)""", response.headers["content-disposition"])[1])
        Path(name).write_bytes(response.content)
        return Path(name)


@pytest.fixture
def page():
    return Page()


def cells_of(workbook):
    return list(openpyxl.load_workbook(io.BytesIO(workbook)).active.values)


def kept_files():
    return sorted(path.name for path in Path("work").rglob("*") if path.is_file())


def test_every_route_wants_the_token_and_the_pages_own_host_and_origin(page):
    project = page.project()
    before = page("GET", project).json()
    strangers = [
        {"token": ""},
        {"token": page.access.token[:-1]},
        {"token": "열쇠"},
        {"token": Access("127.0.0.1").token},
        *({"headers": {"host": host}} for host in ("site.test:8000", "127.0.0.1.site.test", "[", "")),
        *({"headers": {"origin": site}} for site in ("http://site.test", "http://127.0.0.1:8001", "null")),
    ]
    routes = [route for router in server.ROUTERS for route in router.routes if "/static/" not in route.path]
    assert len(routes) > 15
    for route in routes:
        path = route.path.format(
            id=before["id"], name="homes", kind="labelled", number=1, list_id="a", rank=1
        )
        for stranger in strangers:
            assert "not valid" in page(*route.methods, path, status=403, **stranger).text
    own = {"host": "localhost:8000", "origin": "http://localhost:8000"}
    assert page("GET", project, headers=own).json() == before
    assert "default-src 'self'" in page("GET", "/").headers["content-security-policy"]
    page("GET", "/static/main.js", token="")


def test_a_page_that_lets_other_computers_in_takes_addresses_but_no_names(page):
    address, everywhere = {"host": "192.0.2.7:8000"}, Page("0.0.0.0")
    page("GET", "/", status=403, headers=address)
    everywhere("GET", "/", headers=address)
    everywhere("GET", "/", status=403, headers={"host": "site.test:8000"})
    everywhere("GET", "/", status=403, headers=address, token="")


def test_no_client_names_a_path(page, tmp_path):
    names = {
        "../../../out.csv": "out.csv",
        str(tmp_path / "out.csv"): "out.csv",
        "C:\\out.csv": "out.csv",
        "..": "data",
        "-a\0*.csv": "a__.csv",
        "nul.csv": "_nul.csv",
        "project.json.csv": "project.json.csv",
        "가" * 300 + ".csv": "가" * 50 + ".csv",
    }
    for given, kept in names.items():
        assert page("GET", page.project(name=given)).json()["name"] == kept
    assert sorted(os.listdir()) == ["upload", "work"]
    assert kept_files() == sorted([*names.values(), *["project.json"] * len(names)])

    Path("project.json").write_bytes(next(Path("work").glob("*/project.json")).read_bytes())
    for method in ("GET", "DELETE"):
        assert "no longer here" in page(method, "/projects/%2E%2E", status=422).text
    for path in ("/static/%2E%2E%2Fserver.py", "/static/%2E%2E", "/static/..%5Cserver.py"):
        page("GET", path, status=404)
    page("GET", f"{page.project()}/files/project.json", status=422)
    page("POST", "/projects/from-example/upload", status=422)


def test_a_model_that_names_an_encoders_folder_is_not_opened(page):
    rows = [{"memo": f"a {word} call {n}", "y": word} for n in range(10) for word in ("good", "bad")]
    train(rows, text="memo", vectors=write_encoder(), output="model")
    refusal = page("POST", "/projects/from-model", None, 422, Path("model").read_bytes(), name="m.model")
    assert refusal.json()["problem"].startswith("m.model needs a pretrained text encoder")
    assert not kept_files()


@pytest.mark.parametrize(
    ("limit", "value", "status", "said"),
    [
        ("UPLOAD_BYTES", 1_000, 413, "larger than"),
        ("APP_ROWS", 119, 422, "more than the 119 rows"),
        ("APP_CELL_BYTES", 1_000, 422, "MB of cells"),
        ("APP_COLUMNS", 5, 422, "6 columns, but this page takes at most 5"),
    ],
)
def test_a_file_past_a_limit_is_refused_and_not_kept(page, monkeypatch, limit, value, status, said):
    monkeypatch.setattr(limits, limit, value)
    assert said in page.upload(status=status)["problem"]
    assert not os.listdir("work")


def test_a_body_is_held_to_its_limit_whatever_it_announces(page, monkeypatch):
    project = page.project()
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 100)
    monkeypatch.setattr(limits, "REQUEST_BYTES", 100)
    for path in (f"{project}/new-rows", f"{project}/choices", f"{project}/list-choices"):
        page("PUT", path, None, 413, b"{}", {"content-length": "101"})
        page("PUT", path, None, 413, iter([b" " * 60] * 2))
    assert kept_files() == ["project.json", "sales.csv"]


def check_the_lists_command(page, project, rows, **choices):
    ranked = page.ranked(project, rows=rows, limit=7, **choices)
    if ranked["reads_a_copy"]:
        page.save(f"{ranked['path']}/source")
    assert run(words := shlex.split(ranked["command"])[1:]) == 0
    listed = cells_of(page("GET", f"{ranked['path']}/workbook").content)
    assert len(listed) == 8 and listed == cells_of(Path(words[-1]).read_bytes())


ODD_NAMES = ["고객번호", "fee, net", "-rate", "it's $HOME", "2", "이탈 여부"]


@pytest.mark.parametrize(
    "choices",
    [
        {
            "positive": "아니오",
            "kinds": {"-rate": "category", "2": "left_out", "fee, net": "left_out", "it's $HOME": "text"},
            "reading": {"missing": ["Jeju", "-1"], "header": True, "separator": ","},
        },
        {"label": "fee, net", "most_accurate": True, "kinds": {"고객번호": "number", "2": "left_out"}},
    ],
)
def test_the_shown_commands_make_the_same_model_and_list(page, choices):
    write_csv("my sales.csv", rows := [ODD_NAMES, *TABLE[1:]])
    project = page.project(rows, "my sales.csv", **choices)
    shown = page.train(project)
    assert shown["run"]["problem"] is None and shown["model"]["command"] == shown["data"]["command"]
    assert run(shlex.split(shown["model"]["command"])[1:]) == 0
    assert Path("my sales.model").read_bytes() == page("GET", f"{project}/files/model").content

    page("PUT", f"{project}/new-rows", content=Path("my sales.csv").read_bytes(), name="my sales.csv")
    check_the_lists_command(page, project, "new")


def test_the_form_and_the_exports_are_those_of_the_commands(page):
    project = page.project()
    commands = page.train(project)["model"]["export_commands"]
    row = {field["name"]: field["usual"] for field in page("GET", f"{project}/form").json()}
    tried = page("POST", f"{project}/form", {"cells": row}).json()
    (expected,) = predict(page.download(project, "model"), [row], explain=True, output="row.xlsx").to_pylist()
    assert tried["answer"]["probability"] == expected["probability"]
    assert tried["reasons"][0] == [expected[name] for name in ("reason_1", "value_1", "contribution_1")]
    refusal = page("POST", f"{project}/form", {"cells": {**row, "요금": "abc"}}, 422).json()
    assert refusal == {"problem": "'abc' is not a number.", "column": "요금"}

    assert [run(shlex.split(command)[1:]) for command in commands] == [0, 0, 0]
    for kind in ("sql", "onnx"):
        assert page("GET", f"{project}/files/{kind}").content == Path(f"sales.{kind}").read_bytes()
    scorecard = page("GET", f"{project}/files/scorecard").content
    assert cells_of(scorecard) == cells_of(Path("sales-scorecard.xlsx").read_bytes())


def test_the_users_columns_are_not_taken_for_answers(page):
    project = page.project([["id", "low", "high", "probability", "prediction", "y"], *TABLE[1:]])
    page.train(project)
    first = page.ranked(project, rows="all")["first_rows"][0]
    assert first["answer"] == {"prediction": "예", "probability": pytest.approx(1, abs=0.01)}


def test_users_text_stays_text(page):
    markup, formula = "<script>alert(1)</script>", "=1+1"
    rows = [[markup, "kind", "y"], *([n, [formula, markup][n % 2], ["@a", "b"][n > 19]] for n in range(40))]
    project = page.project([*rows, [40, formula, ""]])
    page.train(project)
    report = page("GET", f"{project}/report")
    assert "&lt;script&gt;" in report.text and markup not in report.text
    assert report.headers["content-security-policy"].startswith("default-src 'none'")
    sheet = openpyxl.load_workbook(page.save(page.ranked(project, rows="all")["path"] + "/workbook")).active
    assert {cell.data_type for row in sheet for cell in row if cell.value == formula} == {"s"}
    for kind in ("labelled", "filled"):
        text = page.download(project, kind).read_text("utf-8")
        assert f"'{formula}" in text and not re.search(r'(^|,)"?[=@]', text, re.M)


def test_the_scripts_write_no_html_and_ask_only_for_known_sentences():
    scripts = "".join(path.read_text("utf-8") for path in Path(server.__file__).parent.glob("static/*.js"))
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write", scripts)
    asked = {f"app_{name}" for name in re.findall(r'say\("(\w+)"', scripts)}
    assert len(asked) > 80 and asked - sentences("app").keys() == {"app_too_large"}  # which /settings words


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_refusals_and_notes_name_no_flag_and_no_folder(page, lang):
    files = {
        "quote.csv": 'a,b\n1,"x\n2,y\n',
        "marks.csv": 'a,b\n1.5,x\n"2,5",y\n3.25,x\n',
        "one.csv": "memo,y\nlate again,a\nall is well,a\n",
        "ids.csv": "a,b\n" + "".join(f"{n % 3},K{n:04}\n" for n in range(60)),
    }
    for name, text in files.items():
        made = page("POST", "/projects/from-data", content=text, name=name).json()
        shown = page("GET", project := f"/projects/{made['id']}", lang=lang).json()
        data = shown["data"] or {"columns": []}
        said = (
            shown["problem"]
            or data["problem"]
            or next(filter(None, (c["problem"] for c in data["columns"])), None)
        )
        if not said:
            page.train(project)
            said = page("GET", f"{project}/run", lang=lang).json()["problem"]
        assert said.startswith(name) and "--" not in said
        assert bool(re.search("[가-힣]", said)) == (lang == "ko")


def test_a_cancelled_run_stops_and_leaves_the_old_model(page, monkeypatch):
    project = page.project()
    model, files = page.train(project)["model"], kept_files()
    has_begun, heard = threading.Event(), []

    def wait_to_be_cancelled(self, event):
        heard.append(threading.current_thread())
        has_begun.set()
        self.cancel.wait(60)

    monkeypatch.setattr(training.TrainingRun, "record_progress", wait_to_be_cancelled)
    page("POST", f"{project}/run")
    assert has_begun.wait(60)
    assert page("DELETE", f"{project}/run").json()["run"]["state"] == "cancelled"
    heard[0].join()
    assert len(heard) < 5, "it went on to the end"
    assert Page()("GET", project).json()["model"] == model and kept_files() == files


def test_the_row_to_label_is_the_least_sure_and_training_takes_the_labels(page):
    project = page.project([*TABLE[:41], *([*row[:-1], ""] for row in TABLE[41:])])
    first = page.labelling(project)["row"]
    assert first["at_random"]
    label = {"line": first["line"], "label": TABLE[first["line"] - 1][-1], "at_random": True}
    assert "empty cell" in page("POST", f"{project}/labels", {**label, "label": "N/A"}, 422).text
    assert "not among" in page("POST", f"{project}/labels", {**label, "line": 2}, 422).text
    page("POST", f"{project}/labels", label)
    shown, labelled = page.labelling(project), page.download(project, "labelled")
    assert shown["scores"][-1]["rows"] == 41 and not shown["row"]["at_random"]

    model = train(labelled, algorithm="logistic", holdout=0, ignore="고객번호").model
    answers = enumerate(predict(model, labelled).to_pylist(), 2)
    sureness = {line: abs(row["probability"] - 0.5) for line, row in answers if not row["이탈"]}
    assert shown["row"]["line"] == min(sureness, key=sureness.get)

    assert run(shlex.split(page.train(project)["model"]["command"])[1:]) == 0
    assert Path("sales.model").read_bytes() == page("GET", f"{project}/files/model").content
    check_the_lists_command(page, project, "unlabelled")


@pytest.mark.parametrize(
    ("labels", "positive"),
    [(["yes"] * 6 + ["no"] * 4, "yes"), (["0"] * 4 + ["1"] * 6, "1"), (["ok"] * 8 + ["fraud"] * 2, "fraud")],
)
def test_the_class_that_is_looked_for_at_first(page, labels, positive):
    shown = page("GET", page.project([["x", "y"], *enumerate(labels)])).json()
    assert shown["data"]["settled"]["positive"] == positive


@pytest.mark.parametrize(
    ("name", "lang", "task"), [("customers", "ko", "classes"), ("homes", "en", "amount")]
)
def test_an_example_is_ready_to_train_and_can_be_deleted(page, name, lang, task):
    project = "/projects/" + page("POST", f"/projects/from-example/{name}", lang=lang).json()["id"]
    data = page("GET", project).json()["data"]
    assert (data["settled"]["task"], data["unlabelled"], data["warnings"]) == (task, 200, [])
    page("DELETE", project)
    assert page("GET", "/projects").json() == [] == os.listdir("work")


def test_a_folder_of_release_1_0_opens_whole():
    shutil.copytree(RELEASED_FOLDER, "work")
    files = kept_files()
    page = Page()
    paths = {entry["name"]: f"/projects/{entry['id']}" for entry in page("GET", "/projects").json()}
    project = paths["calls.csv"]
    shown = page("GET", project).json()
    assert shown["choices"]["kinds"] == {"id": "left_out"} and not shown["model"]["is_outdated"]
    assert (shown["new_file"]["name"], shown["list_choices"]["limit"]) == ("june.csv", 5)
    assert shown["ranked"]["first_rows"][0]["cells"] == ["C2005"]
    stored = {
        f"{project}/lists/{shown['ranked']['id']}/workbook": "june-ranked.xlsx",
        f"{project}/files/model": "calls.model",
        f"{project}/report": "calls-report.html",
    }
    folder = RELEASED_FOLDER / shown["id"]
    for address, name in stored.items():
        assert page("GET", address).content == next(folder.rglob(name)).read_bytes()
    for path in paths.values():  # the other is the same model, opened without its data
        tried = page("POST", f"{path}/form", {"cells": {"months": 1, "plan": "basic"}}).json()
        assert tried["answer"]["probability"] == pytest.approx(0.99886247938)
    given = page("GET", f"{project}/labels/given").json()["rows"]
    assert [(row["line"], row["is_skipped"]) for row in given] == [
        (65, False),
        (64, False),
        (63, True),
        (62, False),
    ]
    assert [entry["name"] for entry in page.labelling(project)["classes"]] == ["no", "yes"]

    other = {"yes": "no", "no": "yes"}[given[0]["names"][0]]
    page("POST", f"{project}/labels", {"line": 65, "label": other, "at_random": True})
    assert page("GET", project).json()["model"]["is_outdated"]
    shown = page.train(project)
    assert shown["history"][1]["comparisons"][0]["verdict"] == "too_few" and len(shown["lists"]) == 1
    assert not Counter(files) - Counter(kept_files())


def test_a_folder_of_format_2_opens_whole():
    shutil.copytree(RELEASED_FOLDER.parent.parent / "version-4" / "app", "work")
    page = Page()
    (entry,) = page("GET", "/projects").json()
    project = f"/projects/{entry['id']}"
    shown = page("GET", project).json()
    assert [attempt["is_best"] for attempt in shown["history"]] == [False, True]
    assert shown["history"][1]["comparisons"][0]["verdict"] == "better"
    assert shown["ranked"]["first_rows"][0]["cells"] == ["3"]
    assert [row["line"] for row in page("GET", f"{project}/labels/given").json()["rows"]] == [122]
    tried = page("POST", f"{project}/form", {"cells": {"months": 1, "plan": "basic"}}).json()
    assert tried["answer"]["probability"] == pytest.approx(0.99999942307)


def test_a_lists_notes_name_its_file_without_the_apps_folders(page):
    project = page.project()
    page.train(project)
    page("PUT", f"{project}/new-rows", content=Path("upload").read_bytes(), name="new.csv")
    assert any(note.startswith("new.csv: ") for note in page.ranked(project)["notes"])


def test_tries_are_compared_on_rows_that_neither_learned(page):
    rng = np.random.default_rng(0)
    rows = [[a, b, round(50 + 9 * a + rng.normal(0, 6), 2)] for a, b in rng.normal(size=(200, 2)).round(2)]
    project = page.project([["a", "b", "price"], *rows])
    for left_out in ("a", "b", None, "a"):
        page("PUT", f"{project}/choices", {"kinds": {left_out: "left_out"} if left_out else {}})
        history = page.train(project)["history"]
    verdicts = [[(c["earlier"], c["verdict"]) for c in entry["comparisons"]] for entry in history]
    assert verdicts[:3] == [[], [(1, "better")], [(2, "unclear")]] and verdicts[3][0] == (3, "worse")
    comparison = history[1]["comparisons"][0]
    assert comparison["rows"] == history[1]["scores"]["rows"] > 35
    assert [comparison["old"], comparison["new"]] == pytest.approx(
        [e["scores"]["mae"] for e in history[:2]], 1e-4
    )
    (best,) = [entry for entry in history if entry["is_best"]]
    assert best["scores"]["mae"] == min(entry["scores"]["mae"] for entry in history)
    for number in (0, 5):
        page("PUT", f"{project}/model/{number}", status=422)


def test_a_list_of_a_renamed_column_is_that_of_its_command(page):
    project = page.project()
    page.train(project)
    page.download(project, "model")
    write_csv("new.csv", [["월 요금" if name == "요금" else name for name in TABLE[0]], *TABLE[1:]])
    shown = page("PUT", f"{project}/new-rows", content=Path("new.csv").read_bytes(), name="new.csv").json()
    assert shown["new_file"]["findings"] == [{"name": "요금", "state": "missing", "near": "월 요금"}]
    check_the_lists_command(page, project, "new", renamed={"요금": "월 요금"})


def test_undo_leaves_a_row_that_another_tab_has_labelled_since(page):
    project = page.project([row[:-1] for row in TABLE], label="kind", label_is_new=True)
    mine = page("POST", f"{project}/labels", {"line": 2, "label": "mine", "at_random": True}).json()["edit"]
    page("POST", f"{project}/labels", {"line": 2, "label": "theirs", "at_random": True})
    undoing = {"before": mine["after"], "after": mine["before"]}
    assert "another tab" in page("POST", f"{project}/labels/edit", undoing, 422).text
    assert page("GET", f"{project}/labels/given").json()["rows"][0]["names"] == ["theirs"]


@pytest.mark.parametrize("filled_rows", [90, 40])
def test_an_empty_cell_among_lists_is_no_label_only_if_most_rows_have_some(page, filled_rows):
    tags = ["bill", "late", "lost", "bill, late", "late, lost"]
    rows = [[f"about {tags[n % 5]} number {n}", tags[n % 5] if n < filled_rows else ""] for n in range(100)]
    project = page.project([["text", "tags"], *rows])
    shown = page.train(project)
    assert shown["model"]["task"] == "labels" and shown["data"]["classes"][0][0] == "bill"
    assert shown["data"]["unlabelled"] == {90: 0, 40: 60}[filled_rows]
    if shown["data"]["needs_copy"]:
        page.download(project, "labelled")
        filled = read_csv(page.download(project, "filled").read_text("utf-8"))
        assert [set(row["tags"].split(", ")) for row in filled] == [
            set(tags[n % 5].split(", ")) for n in range(100)
        ]
    assert page.ranked(project, rows="all")["first_rows"][0]["reasons"]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_shows_a_filled_workbook_with_its_formats_and_no_formula(page):
    book = openpyxl.Workbook()
    book.active.append(["code", "share", "memo", "kind"])
    for n in range(40):
        book.active.append([n, n / 100, f"=1+{n % 2}", "ab"[n % 2] if n < 30 else None])
        code, share, memo, _ = book.active[n + 2]
        code.number_format = "0000"
        share.number_format = "0%"
        memo.data_type = "s"
    book.save("mine.xlsx")
    made = page("POST", "/projects/from-data", content=Path("mine.xlsx").read_bytes(), name="mine.xlsx")
    filled = page.download(f"/projects/{made.json()['id']}", "filled")
    profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
    as_shown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", as_shown, filled], check=True, timeout=120
    )
    rows = [list(row.values()) for row in read_csv(filled.with_suffix(".csv").read_text("utf-8"))]
    assert rows[7] == ["0007", "7%", "=1+1", "b", "file", ""]
    assert rows[38][:5] == ["0038", "38%", "=1+0", "a", "model"] and int(rows[38][5]) > 50


def test_a_list_of_the_training_files_rows_keeps_their_formats(page):
    workbook = (Path(__file__).parent.parent / "cases" / "tables" / "formats.xlsx").read_bytes()
    project = "/projects/" + page("POST", "/projects/from-data", content=workbook, name="f.xlsx").json()["id"]
    page.train(project)
    listed = page.save(page.ranked(project, rows="not_positive")["path"] + "/workbook")
    header, first, *_ = openpyxl.load_workbook(listed).active
    formats = {title.value: cell.number_format for title, cell in zip(header, first)}
    assert header[0].value == "Rank" and header[2].value == "Customer no"
    assert [formats[name] for name in ("Customer no", "Discount", "Fee")] == ["0000000", "0%", '"$"#,##0.00']


def test_the_flags(cli, monkeypatch):
    opened = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    monkeypatch.setattr(Listener, "run", lambda self, application: None)
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.setenv("USERPROFILE", os.getcwd())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"using port {port}" in cli.refusal(f"app --port {port}")
    address = cli(f"app --host localhost --port {port} --folder mine --no-browser --lang ko")
    assert re.fullmatch(rf"http://localhost:{port}/\?token=[\w-]{{32}}&lang=ko\n", address)
    assert "mine 폴더" in cli.err and set(os.listdir("mine")) <= {".lock"}

    address, way_in = cli("app").strip(), Path("rosenblatt-app/open.html").resolve()
    assert opened.get(timeout=60) == way_in.as_uri() and address in way_in.read_text()
    assert os.name == "nt" or not way_in.stat().st_mode & 0o077, "other users can read the token"
    write("file", "")
    assert "file" in cli.refusal("app --folder file")
