"""``rosenblatt serve`` among other clients and behind a proxy."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
import tracemalloc
from http.client import HTTPConnection

import httpx2
import pytest
from fastapi.testclient import TestClient
from tiny_encoder import write_encoder

from rosenblatt import limits, train
from rosenblatt.web.listening import TooLarge
from rosenblatt.web.serving import service
from rosenblatt.web.serving.answering import TableAnswerer
from rosenblatt.web.serving.replies import rows_in
from rosenblatt.web.serving.watched_model import WatchedModel
from rosenblatt.wording.words import Words

ROWS = [{"x": n, "y": "high" if n > 9 else "low"} for n in range(20)]


def service_of(rows=ROWS, **keywords):
    train(rows, output="model", algorithm="averaged", **keywords)
    say = Words("en")
    return service.service_for(WatchedModel("model", None, say, print), say)


def test_a_slow_encoder_holds_up_no_other_request(monkeypatch):
    rows = [{"memo": f"a {word} call {n}", "y": word} for n in range(10) for word in ("good", "bad")]
    application = service_of(rows, text="memo", vectors=write_encoder())
    began = threading.Event()
    other_was_answered = threading.Event()

    def slow(*arguments):
        began.set()
        return [{"waited": other_was_answered.wait(5)}]

    async def both():
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(application), base_url="http://t") as c:
            first = asyncio.create_task(c.post("/predict", json=["good"]))
            await asyncio.to_thread(began.wait, 30)
            await c.get("/health")
            other_was_answered.set()
            return (await first).json()

    monkeypatch.setattr(TableAnswerer, "answers", slow)
    assert asyncio.run(both()) == [{"waited": True}]


def test_large_requests_get_the_same_answers_from_another_process(monkeypatch):
    client = TestClient(service_of())
    (expected,) = client.post("/predict", json=[{"x": 19}]).json()
    wide = {"x": 19, **dict.fromkeys(map(str, range(10_000)), 0)}
    with monkeypatch.context() as patch:
        patch.setattr(TableAnswerer, "answers", lambda *_: [{"here": True}])
        assert client.post("/predict", json=[[19]] * 64).json() == [{"here": True}]
        assert client.post("/predict", json=[[19]] * 65).json() == [expected] * 65
        assert client.post("/predict", json=[wide]).json() == [expected]
    refused = client.post("/predict", json=[[19]] * 70 + [["x"]])
    assert refused.json()["detail"][0]["loc"] == ["body", 70, "x"]
    assert "row 1" in client.post("/predict", json=[[10**6]] * 70).headers["Rosenblatt-Notes"]
    assert client.post("/predict", json=[[19]] * limits.REQUEST_ROWS).status_code == 200
    assert client.post("/predict", json=[[19]] * (limits.REQUEST_ROWS + 1)).status_code == 413

    train([{**row, "y": row["y"].upper()} for row in ROWS], output="model", algorithm="averaged")
    assert client.post("/predict", json=[wide]).json()[0]["prediction"] == "HIGH"
    with open("model", "w"):
        pass
    assert client.post("/predict", json=[wide]).json()[0]["prediction"] == "HIGH"


def test_a_worker_that_is_killed_is_replaced(monkeypatch):
    started = []
    start = subprocess.Popen
    client = TestClient(service_of())
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    first = client.post("/predict", json=[[19]] * 99).json()
    started[0].kill()
    started[0].wait()
    assert client.post("/predict", json=[[19]] * 99).json() == first


def test_too_many_rows_are_refused_before_they_are_all_made():
    body = b"[" + b"{}," * 1_000_000 + b"{}]"
    tracemalloc.start()
    with pytest.raises(TooLarge):
        rows_in(body, limits.REQUEST_ROWS)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * len(body)


def test_a_body_is_read_as_json_reads_it():
    client = TestClient(service_of())
    for body in (b" [ [1] ,\n[2] ]\n", b"\xef\xbb\xbf[[1],[2]]", "[[1],[2]]".encode("utf-16")):
        assert len(client.post("/predict", content=body).json()) == 2
    for body in (b"[[1],]", b"[[1] [2]]", b"[[1]] x", b"[,[1]]", b"[[1]", b"[", b"[]]", b"x"):
        assert client.post("/predict", content=body).json()["detail"][0]["type"] == "request_is_no_json"


def test_a_client_that_closes_its_connection_gets_the_413():
    train(ROWS, output="model", algorithm="averaged")
    command = [sys.executable, "-m", "rosenblatt", "serve", "model", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline().rpartition(":")[2])
            body = b" " * (2 * limits.REQUEST_BYTES)
            for sent in (body, iter([body])):  # with a length, and in chunks
                connection = HTTPConnection("127.0.0.1", port)
                connection.request("POST", "/predict", sent, {"Connection": "close"})
                assert connection.getresponse().status == 413
            with socket.create_connection(("127.0.0.1", port), timeout=4) as waiting:
                waiting.sendall(b"POST /predict HTTP/1.0\r\nContent-Length: 99999999\r\n\r\n")
                assert b" 413 " in waiting.recv(100), "the refusal waits for the body"
        finally:
            server.terminate()


@pytest.mark.parametrize("path", ["", "/ml/churn"])  # a proxy may cut its prefix off, or not
def test_behind_a_proxy_under_a_path(path):
    forwarded = {"Proto": "https", "Host": "example.org", "Prefix": "/ml/churn/"}
    headers = {f"X-Forwarded-{name}": value for name, value in forwarded.items()}
    client = TestClient(service_of(), headers=headers, follow_redirects=False)
    assert "curl https://example.org/ml/churn/predict " in client.get(f"{path}/docs").text
    assert client.get(f"{path}/openapi.json").json()["servers"] == [{"url": "/ml/churn"}]
    assert client.get(path or "/").headers["location"] == "/ml/churn/docs"
    assert client.post(f"{path}/predict/", json=[[1]]).status_code == 200


def test_a_proxy_that_says_nothing_or_nonsense_gets_relative_addresses():
    client = TestClient(service_of(), follow_redirects=False)
    for headers in ({}, {"X-Forwarded-Prefix": "//example.org"}):
        assert client.get("/openapi.json", headers=headers).json()["servers"] == [{"url": "."}]
        assert client.get("/", headers=headers).headers["location"] == "docs"


def test_numbers_as_large_as_those_of_training_are_taken():
    for unit in (1.7e18, 1e24):  # the first is a time in nanoseconds
        rows = [{**row, "x": unit * (1 + row["x"] / 100)} for row in ROWS]
        client = TestClient(service_of(rows, numeric="x"))
        assert client.post("/predict", json=[[int(unit * 1.2)]]).json()[0]["prediction"] == "high"
        assert "number_too_large" in client.post("/predict", json=[[unit * 1e4]]).text


def test_the_description_allows_every_form_of_row():
    client = TestClient(service_of())
    row = client.get("/openapi.json").json()["components"]["schemas"]["Row"]
    assert row["type"] == ["object", "array", "string"]
    assert row["minItems"] == row["maxItems"] == len(row["prefixItems"]) == 1
    assert client.post("/predict", content=json.dumps([{"x": 1}, [1], "1"])).status_code == 200
