"""``rosenblatt serve``: its answers are ``predict``'s, refusals name the cell, and it follows its file."""

import gc
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import pytest
from fastapi.testclient import TestClient
from samples import customers, noisy, write, write_libsvm, written_corpus
from tiny_encoder import forget_encoders, write_encoder

import rosenblatt
from rosenblatt import limits, load, predict, save, train
from rosenblatt.web.listening import Listener
from rosenblatt.web.serving.service import service_for
from rosenblatt.web.serving.watched_model import WatchedModel
from rosenblatt.wording.words import Words

SAVED = Path(__file__).parent.parent / "saved"
NAMES, *CELLS = customers()
ROWS = [
    {
        **dict(zip(NAMES, cells)),
        "요금": json.loads(cells[1]),
        "memo": f"call {n % 7} went {cells[5]} again today",
    }
    for n, cells in enumerate(CELLS)
]
ODD_ROWS = [
    {**ROWS[0], **odd} for odd in ({"지역": "대구"}, {"요금": None}, {"요금": "1,250.5"}, {"rate": 40})
]
MODELS = {
    "two classes": {"label": "이탈", "ignore": "memo", "algorithm": "logistic", "terms": "curves"},
    "many classes": {"label": "지역", "ignore": "memo"},
    "network": {"label": "이탈", "ignore": "memo", "hidden_layer_sizes": "8", "max_iter": 2},
    "amount": {"label": "요금", "ignore": "memo", "terms": "linear"},
    "text": {"label": "이탈", "text": "memo"},
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for kind, keywords in MODELS.items():
        train(ROWS, output=folder / kind, **keywords)
    return folder


def client_of(path, lang="en", told=None):
    say = Words(lang)
    return TestClient(
        service_for(WatchedModel(str(path), None, say, ([] if told is None else told).append), say)
    )


def added_columns(table, inputs):
    return table.select(table.column_names[inputs:]).to_pylist()


def predicted(model, rows, **keywords):
    write("rows.json", json.dumps(rows))
    return added_columns(predict(model, "rows.json", on_event=lambda _: None, **keywords), len(rows[0]))


@pytest.mark.parametrize("kind", MODELS)
def test_answers_are_predicts_bit_for_bit(models, kind):
    client, rows = client_of(models / kind), ROWS[:20] + ODD_ROWS
    expected = predicted(models / kind, rows)
    assert client.post("/predict", json=rows).json() == expected
    assert [client.post("/predict", json=[row]).json()[0] for row in rows] == expected
    assert client.post("/predict?explain=true", json=rows).json() == predicted(
        models / kind, rows, explain=True
    )
    assert ("low" in expected[0]) == (kind == "amount")
    assert load(models / kind)._model.single_rows.encoded(ROWS[0]), "it does not take the quick way"


def test_the_query_and_other_ways_to_write_a_row(models):
    two, many, rows = models / "two classes", models / "many classes", ROWS[:9]
    client = client_of(two)
    assert client.post("/predict?cutoff=0.01", json=rows).json() == predicted(two, rows, cutoff=0.01)
    assert client_of(many).post("/predict?top=2", json=rows).json() == predicted(many, rows, top=2)
    assert "top is for more than two classes" in client.post("/predict?top=2", json=rows).text
    short = [{"요금": 900, "RATE ": 0.5}]
    expected = predicted(two, short, allow_missing=True)
    assert client.post("/predict?allow_missing=true", json=short).json() == expected
    assert client.post("/predict", json=[[900, 0.5, None, None]]).json() == expected
    assert client.post("/predict", json=[]).json() == []
    (note,) = json.loads(client.post("/predict", json=[ROWS[0], ODD_ROWS[0]]).headers["Rosenblatt-Notes"])
    assert "not seen in training" in note and "row 2 ('대구')" in note


@pytest.mark.parametrize("kind", ["two classes", "network"])
def test_a_bad_row_is_named_with_its_column(models, kind):
    client = client_of(models / kind)
    bad_cells = [
        ("요금", "abc"), ("요금", [1]), ("요금", 1e308), ("요금", "1e308"), ("요금", 10**400),
        ("요금", "9" * 999),
        ("요금", float("inf")), ("지역", {"a": 1}), ("지역", "\ud800"), ("joined", "soon"), ("joined", 7),
    ]  # fmt: skip
    bad_rows = [({**ROWS[0], column: cell}, column) for column, cell in bad_cells]
    bad_rows += [({"요금": 1, "지역": "서울", "joined": None}, "rate"), (7, None), (None, None), ([1], None)]
    for row, column in bad_rows:
        for rows in ([row], [ROWS[0], ROWS[1], row]):
            response = client.post("/predict", content=json.dumps(rows))
            assert response.status_code == 422, row
            (detail,) = response.json()["detail"]
            assert detail["loc"] == ["body", len(rows) - 1, *filter(None, [column])]
            assert f"row {len(rows)}" in detail["msg"] and (column or "") in detail["msg"]
    two_marks = [{**ROWS[0], "rate": "0.5"}, {**ROWS[0], "rate": "0,5"}]
    assert client.post("/predict", json=two_marks).json()["detail"][0]["loc"] == ["body", 1, "rate"]


def test_a_bad_request_and_the_limits(models, monkeypatch):
    client = client_of(models / "two classes", "ko")
    for body in (b"", b"[{", b"\xff\xfe\x00", b"[" * 100_000, b"{}", b"[" + b"1" * 5_000 + b"]"):
        assert client.post("/predict", content=body).status_code == 422
    assert (
        "숫자가 아닙니다"
        in client.post("/predict", json=[{**ROWS[0], "rate": "x"}]).json()["detail"][0]["msg"]
    )
    assert client.post("/predict", json=[0] * (limits.REQUEST_ROWS + 1)).status_code == 413
    monkeypatch.setattr(limits, "REQUEST_BYTES", 100)
    assert client.post("/predict", content=b"[]", headers={"content-length": "101"}).status_code == 413
    assert client.post("/predict", content=iter([b" " * 60] * 2)).status_code == 413


def test_models_of_libsvm_and_of_arrays():
    X, y = noisy(60, 5)
    write_libsvm("rows.svm", X, y)
    train("rows.svm", output="sparse")
    rows = [{str(j + 1): x for j, x in reversed(list(enumerate(row))) if x} for row in X.tolist()]
    client = client_of("sparse")
    expected = added_columns(predict("sparse", "rows.svm", explain=True), 1)
    assert client.post("/predict?explain=true", json=rows).json() == expected
    for key, value in (("0", 1), ("x", 1), ("2", "1"), ("2", 1e300), ("2", None)):
        assert client.post("/predict", json=[{}, {key: value}]).json()["detail"][0]["loc"] == ["body", 1, key]
    save(rosenblatt.AveragedPerceptron().fit(X, y), "array")
    as_text = [{**row, "prediction": str(row["prediction"])} for row in added_columns(predict("array", X), 5)]
    assert client_of("array").post("/predict", json=X.tolist()).json() == as_text


def test_a_tagger():
    sentences, tags, texts = written_corpus(30)
    tagger = rosenblatt.Tagger(max_iter=3).fit(sentences, tags)
    save(tagger, "tagger")
    client = client_of("tagger")
    of_text, of_tokens = client.post("/predict", json=[{"text": texts[0]}, {"tokens": sentences[1]}]).json()
    assert of_text["entities"] == [entity._asdict() for entity in tagger.entities(texts[0])] != []
    assert of_text["sentences"] == [[token._asdict() for token in s] for s in tagger.annotate(texts[0])]
    assert [of_tokens["tags"]] == tagger.predict(sentences[1:2])
    assert client.post("/predict", json=[texts[0], sentences[1]]).json() == [of_text, of_tokens]
    assert client.post("/predict", json=texts[:1] * 65).json() == [of_text] * 65  # in a worker
    assert client.get("/openapi.json").json()["components"]["schemas"]["Row"]["items"] == {"type": "string"}
    assert client.post("/predict", json=["", []]).status_code == 200
    for row, key in (
        ({"text": 1}, "text"),
        ({"tokens": [1]}, "tokens"),
        ({"tokens": ["a"], "features": [1]}, "features"),
    ):
        assert client.post("/predict", json=["a", row]).json()["detail"][0]["loc"] == ["body", 1, key]


@pytest.mark.parametrize("folder", ["version-1", "version-2"])
def test_every_released_model_answers_its_own_example(folder):
    for path in (SAVED / folder).glob("*.model"):
        client = client_of(path)
        about = client.get("/openapi.json").json()["paths"]["/predict"]["post"]
        sent, received = (
            part["content"]["application/json"]["example"]
            for part in (about["requestBody"], about["responses"]["200"])
        )
        assert client.post("/predict", json=sent).json() == received, path


def test_the_description_has_the_models_columns_as_text():
    train([{"<b>size</b>": n, "kind": ["<i>", "b"][n % 2], "y": n > 9} for n in range(20)], output="model")
    client = client_of("model")
    row = client.get("/openapi.json").json()["components"]["schemas"]["Row"]
    assert row["required"] == ["<b>size</b>", "kind"] and row["properties"]["kind"]["examples"] == [
        "<i>",
        "b",
    ]
    assert "from 0 to 19" in row["properties"]["<b>size</b>"]["description"]
    page = client.get("/").text
    assert "&lt;b&gt;size" in page and "<b>" not in page and "<i>" not in page and "<script" not in page


def test_a_replaced_file_is_picked_up_and_a_damaged_one_is_not(models):
    shutil.copy(models / "two classes", "model")
    told = []
    client, whole = client_of("model", told=told), (models / "amount").read_bytes()
    first = client.post("/predict", json=ROWS[:1]).json()
    for damage in (lambda: Path("model").write_bytes(whole[:-9]), lambda: os.remove("model")):
        damage()
        assert client.post("/predict", json=ROWS[:1]).json() == first
        assert "The old model goes on" in client.get("/health").json()["problem"]
    Path("model").write_bytes(whole)
    assert client.post("/predict", json=ROWS[:1]).json() == predicted(models / "amount", ROWS[:1])
    assert (client.get("/health").json()["problem"], len(told)) == (None, 3)
    assert "low" in client.get("/openapi.json").json()["components"]["schemas"]["Answer"]["properties"]


@pytest.mark.parametrize("keeps_its_time", [False, True])
@pytest.mark.parametrize("way", ["in place", "by rename"])
def test_a_model_of_the_same_size_is_picked_up(way, keeps_its_time):
    if way == "in place" and keeps_its_time and os.name == "nt":
        pytest.skip("Windows does not report when a file's status last changed")
    for path, low, high in (("model", "a", "b"), ("new", "c", "d")):
        train([{"x": n, "y": high if n > 9 else low} for n in range(20)], output=path)
    old = os.stat("model")
    assert os.stat("new").st_size == old.st_size
    client = client_of("model")
    assert client.post("/predict", json=[{"x": 19}]).json()[0]["prediction"] == "b"

    time.sleep(0.02)  # a file system's clock ticks only every few milliseconds
    if way == "in place":
        Path("model").write_bytes(Path("new").read_bytes())
    else:
        os.replace("new", "model")
    if keeps_its_time:  # as after cp -p, or in an image whose files all have one date
        os.utime("model", ns=(old.st_atime_ns, old.st_mtime_ns))
    assert client.post("/predict", json=[{"x": 19}]).json()[0]["prediction"] == "d"


def test_the_command_in_a_fresh_process(models):
    command = [sys.executable, "-m", "rosenblatt", "serve", models / "two classes", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            answers = json.load(urlopen(f"{address}/predict", json.dumps(ROWS[:1]).encode()))
        finally:
            server.terminate()
    assert answers == predicted(models / "two classes", ROWS[:1])


def test_the_flags(cli, monkeypatch):
    rows = [{"memo": f"a {word} call {n}", "y": word} for n in range(10) for word in ("good", "bad")]
    train(rows, text="memo", vectors=write_encoder(), output="model")
    expected, services = predicted("model", rows), []
    os.rename("encoder", "moved")
    forget_encoders()
    monkeypatch.setattr(Listener, "run", lambda self, service: services.append(service))
    monkeypatch.setattr(gc, "freeze", lambda: None)
    assert "--vectors" in cli.refusal("serve model --port 0")
    address = cli("serve model --host localhost --port 0 --vectors moved --lang ko")
    assert address.startswith("http://localhost:") and "요청을 받습니다" in cli.err
    client = TestClient(*services)
    assert client.post("/predict", json=rows).json() == expected
    assert client.post("/predict", json=rows * 4).json() == expected * 4  # in a worker
    assert "목록으로 보내세요" in client.post("/predict", json={}).json()["detail"][0]["msg"]


def test_what_the_commands_refuse(cli, monkeypatch):
    write("model", "no model")
    assert "Cannot load model" in cli.refusal("serve model --port 0")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"using port {port}" in cli.refusal(f"serve model --host 127.0.0.1 --port {port}")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install fastapi uvicorn" in cli.refusal("serve model") and "pip install" in cli.refusal("app")


def test_a_misspelled_option_is_refused_and_a_foreign_one_is_not(models):
    client = client_of(models / "two classes")
    refused = client.post("/predict?cutof=0.9", json=ROWS[:1])
    assert refused.status_code == 422 and "Did you mean 'cutoff'" in refused.text
    assert client.post("/predict?trace_id=7&cutoff=0.9", json=ROWS[:1]).status_code == 200
