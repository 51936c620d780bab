"""``rosenblatt serve`` against the same framework around a scikit-learn pipeline, and under a long load.

Run as a program, this file is that peer: ``python serving.py PIPELINE.pickle``.
"""

import asyncio
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
from harness import ROSENBLATT, race, ratio, table

CLIENTS = 32
RACED_REQUESTS, LONG_REQUESTS, REPLACEMENTS = 1_000, 100_000, 100
CROWDED_SECONDS = 20
MODELS = {
    "logistic neuron with curves": {"algorithm": "logistic", "terms": "auto"},
    "multilayer perceptron": {"algorithm": "multilayer"},
    "an amount, with its range": {"label": "MonthlyCharges", "ignore": "class"},
}


def serve_pipeline(path):
    """What an engineer would write: the rows become a frame, and the pipeline is called once."""
    from fastapi import FastAPI, Request
    from fastapi.responses import JSONResponse

    from rosenblatt.web.listening import Listener

    pipeline, service = pickle.loads(Path(path).read_bytes()), FastAPI()

    @service.post("/predict")
    async def predict(request: Request):
        chances = pipeline.predict_proba(pd.DataFrame(await request.json()))
        labels = pipeline.classes_[chances.argmax(axis=1)].tolist()
        return JSONResponse(
            [{"prediction": k, "probability": p} for k, p in zip(labels, chances[:, 1].tolist())]
        )

    with Listener("127.0.0.1", 0) as listener:
        print(listener.address, flush=True)
        listener.run(service)


def fitted_pipeline(X, y):
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    numbers = list(X.select_dtypes("number"))
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), [name for name in X if name not in numbers]),
    )
    return make_pipeline(columns, LogisticRegression()).fit(X, y)


@contextmanager
def started(*command):
    server = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    try:
        yield urlsplit(server.stdout.readline().strip()).port, server.pid
    finally:
        server.terminate()
        server.wait()


def send(port, bodies, count, on_answer=lambda row, status, answer: None):
    """Send ``count`` requests of one row over open connections. A client library would cost too much."""
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\n"
    head += b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    numbers, statuses = iter(range(count)), Counter()

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for row in (number % len(bodies) for number in numbers):
            writer.write(head % len(bodies[row]) + bodies[row])
            headers = await reader.readuntil(b"\r\n\r\n")
            answer = await reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
            statuses[status := int(headers.split()[1])] += 1
            on_answer(row, status, answer)
        writer.close()

    async def clients():
        await asyncio.gather(*(client() for _ in range(CLIENTS)))

    asyncio.run(clients())
    return statuses


def resident_mb(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def rates(models, peer, bodies):
    with started(sys.executable, __file__, peer) as (peer_port, _):
        for name, path in models.items():
            with started(*ROSENBLATT, "serve", path, "--port", 0) as (port, _):
                ours, theirs = race(
                    lambda port=port: send(port, bodies, RACED_REQUESTS),
                    lambda: send(peer_port, bodies, RACED_REQUESTS),
                    repeats=3,
                    calls=RACED_REQUESTS,
                    warm=True,
                )
            assert set(ours.result) == set(theirs.result) == {200}
            yield [name, f"{1 / ours.median:,.0f}", f"{1 / theirs.median:,.0f}", ratio(theirs, ours)]


def long_load(two_models, source, bodies, folder):
    """Swap two models under load, with a cut-off file as every fifth. Each answer must be one of theirs."""
    from rosenblatt import predict

    expected = [predict(path, source)["probability"].to_pylist() for path in two_models]
    served, draft = folder / "served.model", folder / "draft"
    shutil.copy(two_models[0], served)
    answered_by, memory = Counter(), []
    with started(*ROSENBLATT, "serve", served, "--port", 0) as (port, pid):

        def on_answer(row, status, answer):
            chance = json.loads(answer)[0]["probability"] if status == 200 else None
            answered_by[next((n for n in (0, 1) if expected[n][row] == chance), "wrong")] += 1
            turn, rest = divmod(answered_by.total(), LONG_REQUESTS // REPLACEMENTS)
            if not rest:
                memory.append(resident_mb(pid))
                draft.write_bytes(two_models[turn % 2].read_bytes()[: 5_000 if turn % 5 == 0 else None])
                os.replace(draft, served)

        statuses = send(port, bodies, LONG_REQUESTS, on_answer)
    return (
        f"{LONG_REQUESTS:,} requests from {CLIENTS} clients, with the model replaced {REPLACEMENTS} times "
        f"(every fifth time by a damaged one), gave {LONG_REQUESTS - statuses[200]} errors and "
        f"{answered_by['wrong']} answers that were not `predict`'s. The models answered {answered_by[0]:,} "
        f"and {answered_by[1]:,}. The server held {memory[REPLACEMENTS // 10]:.1f} MB after a tenth of them, "
        f"{memory[REPLACEMENTS // 2]:.1f} MB after half, and {memory[-1]:.1f} MB at the end.\n"
    )


def largest_requests(row):
    """Return the bodies that cost most within the limits, each with the status that it must get."""
    from rosenblatt import limits

    def filled(start, piece, end):
        count = (limits.REQUEST_BYTES - len(start) - len(end)) // len(piece % 0)
        return start + b"".join(piece % n for n in range(count)) + end

    text = json.dumps(row).encode()
    padding = limits.REQUEST_BYTES // limits.REQUEST_ROWS - len(text) - 20
    rows = [{**row, "unused": "x" * padding}] * limits.REQUEST_ROWS
    return {
        "10,000 rows in 16 MB": (json.dumps(rows).encode(), 200),
        "one row with a million unused keys": (filled(b"[{", b'"%07d":0,', text[1:] + b"]"), 200),
        "16 MB of empty rows": (b"[" + b"{}," * (limits.REQUEST_BYTES // 3 - 2) + b"{}]", 413),
    }


def post(connection, body):
    connection.request("POST", "/predict", body)
    response = connection.getresponse()
    response.read()
    return response.status


def keep_posting(port, body, status, answered):
    connection = HTTPConnection("127.0.0.1", port)
    while True:
        assert post(connection, body) == status
        answered.value += 1


def crowded(path, bodies, seconds=CROWDED_SECONDS):
    """Time one client's single rows, one after another, while another sends the largest requests."""
    processes = get_context("spawn")  # so that the two clients share no interpreter
    with started(*ROSENBLATT, "serve", path, "--port", 0) as (port, _):
        for name, (body, status) in largest_requests(json.loads(bodies[0])[0]).items():
            answered = processes.RawValue("i", 0)
            other = processes.Process(target=keep_posting, args=(port, body, status, answered), daemon=True)
            other.start()
            while not answered.value and other.is_alive():
                time.sleep(0.05)
            connection = HTTPConnection("127.0.0.1", port)
            times = []
            end = time.perf_counter() + seconds
            while time.perf_counter() < end:
                start = time.perf_counter()
                assert post(connection, bodies[len(times) % len(bodies)]) == 200
                times.append(time.perf_counter() - start)
            assert other.is_alive(), "a large request got the wrong status"
            other.kill()
            median, slow, slowest = 1000 * np.percentile(times, [50, 99, 100])
            figures = [f"{milliseconds:.2f} ms" for milliseconds in (median, slow, slowest)]
            yield [name, f"{answered.value - 1:,}", f"{len(times):,}", *figures, f"{slow / median:.1f}×"]


def run(data):
    from rosenblatt import train

    source = data / "tables" / "telco.csv.gz"
    X = pd.read_csv(source, na_values=[" "])
    y = X.pop("class")
    bodies = [json.dumps([row]).encode() for row in json.loads(X.to_json(orient="records"))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        models = {what: folder / f"{n}.model" for n, what in enumerate(MODELS)}
        for what, keywords in MODELS.items():
            train(source, output=models[what], **keywords)
        (folder / "peer").write_bytes(pickle.dumps(fitted_pipeline(X, y)))
        header = ["model", "requests a second", "scikit-learn pipeline", "ratio"]
        text = table(header, list(rates(models, folder / "peer", bodies)))
        paths = list(models.values())
        text += "\n" + long_load(paths[:2], source, bodies, folder)
        header = ["another client keeps sending", "of those", "single rows", "median", "99th percentile"]
        header += ["slowest", "99th percentile over median"]
        return {"serving": f"{text}\n{table(header, list(crowded(paths[0], bodies)))}"}


if __name__ == "__main__":
    serve_pipeline(sys.argv[1])
