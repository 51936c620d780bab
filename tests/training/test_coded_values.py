"""A large LIBSVM file's values are kept as codes, which changes no result."""

from pathlib import Path

import numpy as np
import pytest
from samples import noisy, write_libsvm
from scipy import sparse

from rosenblatt.engine.rows import CodedCsr, Rows
from rosenblatt.engine.value_codes import CODE, CODES, ValueCoder
from rosenblatt.formats import files
from rosenblatt.training.data import kept_pieces
from rosenblatt.training.data.scratch import Scratch
from rosenblatt.training.data.store import RowStore


def stored(values, memory=10**9):
    """Put rows of 64 values into a store, in four pieces, and return its blocks' rows."""
    with Scratch(None) as scratch:
        store = RowStore(scratch, memory, None, is_shared=False, keeps_digest=False, codes_values=True)
        for piece in np.array_split(values.reshape(-1, 64), 4):
            store.add(sparse.csr_array(piece), np.zeros(len(piece), np.int32), np.zeros(len(piece), bool))
        return [block.rows for block in store.finish(64, 0, np.zeros(1, np.int32), 1).blocks()]


def test_codes_keep_every_bit():
    values = np.array([0.0, -0.0, 0.1, np.nextafter(0.1, 1), 5e-324, 1e308, 0.1, 2.0**53 - 1, -0.0])
    codes = np.empty(len(values), CODE)
    coder = ValueCoder()
    assert coder.encode(values, codes)
    assert codes.tolist() == [0, 1, 2, 3, 4, 5, 2, 6, 1]
    assert coder.table[codes].tobytes() == values.tobytes()
    with pytest.raises(ValueError, match="one code"):
        coder.encode(values, codes[1:])
    with pytest.raises(ValueError, match="every code"):
        Rows(sparse.csr_array(codes[None]), coder.table[:7])


@pytest.mark.parametrize(
    ("distinct", "least_entries", "is_coded"),
    [(CODES, 2 * CODES, True), (CODES + 1, 2 * CODES, False), (CODES, 2 * CODES + 1, False)],
)
def test_many_entries_of_few_values_are_coded(monkeypatch, distinct, least_entries, is_coded):
    monkeypatch.setattr(kept_pieces, "CODED_ENTRIES", least_entries)
    monkeypatch.setattr(kept_pieces, "_DECODED_AT_ONCE", 1_000)
    values = (1 + np.arange(2 * CODES) % distinct) / 7
    (rows,) = stored(values)
    assert isinstance(rows.data, CodedCsr) == is_coded
    assert np.array_equal(rows.matrix().data, values)
    assert np.array_equal(rows.matrix(np.array([2, 0])).data, np.r_[values[128:192], values[:64]])


def test_coded_rows_that_outgrow_the_memory_reach_the_disk_as_values():
    values = (1 + np.arange(6_400) % 50) / 7
    blocks = stored(values, memory=80_000)
    assert len(blocks) > 1
    assert np.array_equal(np.concatenate([rows.matrix().data for rows in blocks]), values)


@pytest.mark.parametrize(
    "flags",
    [
        "--test t --cv 3",
        "--algorithm passive-aggressive",
        "--algorithm logistic",
        "--algorithm multilayer",
        "--algorithm kernel",
        "--algorithm adaline",
        "--algorithm pocket",
        "--task amount",
        "--from first",
    ],
)
def test_coded_rows_give_the_same_model(cli, monkeypatch, flags):
    monkeypatch.setattr(files, "BLOCK", 9_000)
    monkeypatch.setattr(files, "_TAIL", 500)
    write_libsvm("t", *noisy())
    cli("train t -o first")
    plain = cli.json(f"train t --epochs 3 {flags} -o plain")
    monkeypatch.setattr(kept_pieces, "CODED_ENTRIES", 0)
    assert cli.json(f"train t --epochs 3 {flags} -o coded") == plain
    assert Path("coded").read_bytes() == Path("plain").read_bytes()
