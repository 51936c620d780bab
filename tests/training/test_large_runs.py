"""The neurons and the network past ``--memory``, and across a checkpoint."""

from pathlib import Path

import pytest
from samples import houses

from rosenblatt import load
from rosenblatt.cli import run
from rosenblatt.training.checkpoint import Checkpoint

X, PRICES = houses(900)
LINES = {
    "linear": "t.csv --algorithm linear --terms curves",
    "log link": "t.csv --algorithm linear --terms curves --link log --exposure area",
    "logistic": "c.csv --algorithm logistic --terms pairs --increasing age",
    "multilayer": "t.csv --hidden 16 --epochs 30 --eta 0.02",
}


@pytest.fixture(autouse=True)
def _files(_in_own_folder):
    X.assign(price=PRICES).to_csv("t.csv", index=False)
    X.assign(dear=PRICES > 450).to_csv("c.csv", index=False)


def scores(path):
    model = load(path)
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.parametrize("name", LINES)
def test_rows_on_disk_give_the_same_model(cli, name):
    cli(f"train {LINES[name]} -o whole")
    cli(f"train {LINES[name]} --memory 100KB -o streamed")
    difference = (scores("whole") - scores("streamed")).std() / scores("whole").std()
    assert "blocks" in cli.err and difference < (0.15 if name == "multilayer" else 1e-3)


@pytest.mark.parametrize("name", LINES)
def test_an_interrupted_run_resumes_to_the_same_bytes(cli, name, monkeypatch):
    cli(f"train {LINES[name]} -o unbroken")
    line = f"train {LINES[name]} --checkpoint c --checkpoint-every 0 --resume -o m"
    save = Checkpoint.save
    saves = []

    def save_and_stop(checkpoint):
        save(checkpoint)
        saves.append(1)
        if len(saves) in (2, 9, 40):
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    cli(line, status=130)
    assert "cannot" in cli.refusal(f"{line} --epochs 77").lower()
    while len(saves) < 40 and not Path("m").exists():
        run(line.split())
    cli(line)
    assert Path("m").read_bytes() == Path("unbroken").read_bytes()
