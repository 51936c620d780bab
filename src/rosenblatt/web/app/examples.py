"""Made-up tables to try the page with. Their last rows have no label, and are there to be predicted."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from rosenblatt.formats.writers import spreadsheet
from rosenblatt.wording.words import Words

_ROWS = 1_200
_UNLABELLED = 200


def _customers(rng: np.random.Generator, say: Words) -> list[np.ndarray]:
    contracts, answers = (np.array(say(name).split("|")) for name in ("example_contracts", "example_answers"))
    contract = rng.choice(3, _ROWS, p=[0.5, 0.3, 0.2])
    months = rng.integers(1, 73, _ROWS)
    fee = rng.integers(20, 110, _ROWS)
    complaints = rng.poisson(1.0, _ROWS)
    log_odds = -1.4 - 1.3 * contract + 3 * np.exp(-months / 12) + (fee - 65) / 28 + 0.8 * (complaints - 1)
    has_left = rng.logistic(size=_ROWS) < 1.3 * log_odds + 0.8
    ids = np.array([f"C{n:04}" for n in range(1, _ROWS + 1)])
    fee *= 1_000 if say.lang == "ko" else 1
    return [ids, contracts[contract], months, fee, complaints, answers[has_left.astype(int)]]


def _homes(rng: np.random.Generator, say: Words) -> list[np.ndarray]:
    districts = np.array(say("example_districts").split("|"))
    district = rng.integers(3, size=_ROWS)
    area = rng.integers(30, 160, _ROWS)
    age = rng.integers(0, 40, _ROWS)
    minutes = rng.integers(1, 30, _ROWS)
    price = area * np.array([520, 400, 310])[district] * (1 - age / 120) + 9_000 * np.exp(-minutes / 8)
    price *= rng.normal(1, 0.06, _ROWS) * (1 if say.lang == "ko" else 10)
    ids = np.array([f"H{n:04}" for n in range(1, _ROWS + 1)])
    return [ids, districts[district], area, age, minutes, price.round(-2).astype(int)]


EXAMPLES: dict[str, Callable[[np.random.Generator, Words], list[np.ndarray]]] = {
    "customers": _customers,
    "homes": _homes,
}


def write_example(name: str, folder: Path, say: Words) -> Path:
    *features, labels = EXAMPLES[name](np.random.default_rng(0), say)
    columns = [*map(pa.array, features), pa.array(labels, mask=np.arange(_ROWS) >= _ROWS - _UNLABELLED)]
    path = folder / say(f"example_{name}_file")
    spreadsheet.write(path, [dict(zip(say(f"example_{name}_columns").split("|"), columns))])
    return path
