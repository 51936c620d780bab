"""Training on a Dask cluster, from the command and with ``fit_dask``."""

import os
import socket
import sys

import numpy as np
import pytest
from conftest import ROOT
from samples import bits, noisy, write_libsvm
from scipy import sparse
from sklearn.base import clone

from rosenblatt import AveragedPerceptron, LinearNeuron, LogisticNeuron, PocketPerceptron, fit_dask, load
from rosenblatt.engine import loop
from rosenblatt.training.distributed import cluster

da = pytest.importorskip("dask.array")
X, y = noisy(600, classes=3)


@pytest.fixture(scope="module")
def client():
    with cluster.connected("local", 2) as connected:
        yield connected


def fitted(client, rows=None, shards=4):
    return fit_dask(
        AveragedPerceptron(max_iter=5),
        da.from_array(X, 170) if rows is None else rows,
        y,
        client=client,
        shards=shards,
    )


def test_one_shard_is_plain_training(client):
    assert np.allclose(fitted(client, shards=1).coef_, AveragedPerceptron(max_iter=5).fit(X, y).coef_)
    with pytest.raises(ValueError, match="plain and the averaged"):
        fit_dask(PocketPerceptron(), da.from_array(X), y, client=client)


def test_chunks_and_storage_do_not_matter(client):
    model = fitted(client)
    assert model.score(X, y) > 0.8
    assert bits(model) == bits(fitted(client, da.from_array(X, (77, 20)).map_blocks(sparse.csr_matrix)))


def test_a_neuron_gets_the_weights_of_fit(client):
    amounts = X @ np.arange(37) + 0.5
    cases = [
        (LogisticNeuron(alpha=1), y),
        (LinearNeuron(alpha=1), amounts),
        (LinearNeuron(alpha=1, link="log"), np.exp(amounts / amounts.std())),
    ]
    for neuron, targets in cases:
        spread = fit_dask(clone(neuron), da.from_array(X, 170), targets, client=client, shards=2)
        assert np.allclose(spread.coef_, neuron.fit(X, targets).coef_, 0, 1e-5)


def test_networks_train_on_the_workers(cli, client):
    write_libsvm("t", X, y)
    line = (
        f"train t --hidden 16 --epochs 4 --eta 0.03 --holdout 0 --dask {client.scheduler.address} --shards 2"
    )
    assert cli.json(f"{line} -o m")["accuracy"] > 0.8


def test_the_log_link_and_an_exposure_reach_the_workers(cli, client):
    line = f"train {ROOT / 'tests/cases/amounts/counts.csv'} --exposure years --terms linear"
    here = cli.json(line)
    there = cli.json(f"{line} --dask {client.scheduler.address} --shards 2")
    assert there["link"] == "log" and there["mae"] == pytest.approx(here["mae"], rel=1e-4)


def test_a_killed_worker_changes_nothing(client, monkeypatch):
    undisturbed = bits(fitted(client))
    close_epoch = loop.close_epoch
    killed = []

    def kill_after_second(state, *rest):
        close_epoch(state, *rest)
        if state.epoch == 2:
            holder = max(client.has_what().items(), key=lambda pair: len(pair[1]))[0]
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], 9)

    monkeypatch.setattr(loop, "close_epoch", kill_after_second)
    assert bits(fitted(client)) == undisturbed and killed


def test_the_command_on_a_scheduler_of_ones_own(cli, client):
    write_libsvm("t", X, y)
    cli(f"train t --dask {client.scheduler.address} --shards 3 -o there")
    cli("train t --dask local --shards 3 --checkpoint c -o here")
    assert bits(load("there")) == bits(load("here"))


def test_no_scheduler_and_no_dask_are_clear_errors(cli, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "No Dask scheduler" in cli.refusal(f"train iris --dask 127.0.0.1:{deaf.getsockname()[1]}")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install" in cli.refusal("train iris --dask local")
