"""Threads stay within the cores that the process may use."""

import os

import pytest

from rosenblatt.engine import threads
from rosenblatt.engine.learner import SPARE_THREADS, threads_for


@pytest.mark.parametrize(("allowed", "spare"), [(1, 1), (3, 3), (8, 4)])
def test_the_defaults_respect_the_affinity(allowed, spare, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(allowed)), raising=False)
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda cores: cores)
    monkeypatch.setattr(threads, "getpid", lambda: -allowed)  # as in a new process
    assert threads_for(-1) == allowed
    assert threads_for(None, SPARE_THREADS) == spare
    assert threads_for(6) == 6


def test_the_defaults_respect_a_containers_quota(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda cores: 1)
    monkeypatch.setattr(threads, "getpid", lambda: -64)
    assert threads_for(-1) == threads_for(None, SPARE_THREADS) == 1
