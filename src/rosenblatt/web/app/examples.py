"""Made-up tables to try the app with. Their last rows have no label, and are there to be predicted."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from rosenblatt.formats.writers import spreadsheet
from rosenblatt.wording.words import Words

_ROWS = 1_200
_UNLABELLED_ROWS = 200


def _translated_list(say: Words, key: str) -> list[str]:
    """Return the items of a list in the wording files, which is stored as one text with | between items."""
    return say(key).split("|")


def _customers(rng: np.random.Generator, say: Words) -> list[np.ndarray]:
    """Return the columns of a made-up table of customers. The last says whether each one cancelled."""
    contract_names = np.array(_translated_list(say, "example_contracts"))
    stayed, cancelled = _translated_list(say, "example_answers")
    contract = rng.choice(3, _ROWS, p=[0.5, 0.3, 0.2])
    months = rng.integers(1, 73, _ROWS)
    fee = rng.integers(20, 110, _ROWS)
    complaints = rng.poisson(1.0, _ROWS)
    risk = -1.4 - 1.3 * contract + 3 * np.exp(-months / 12) + (fee - 65) / 28 + 0.8 * (complaints - 1)
    has_left = rng.logistic(size=_ROWS) < 1.3 * risk + 0.8
    ids = np.array([f"C{n:04}" for n in range(1, _ROWS + 1)])
    if say.lang == "ko":  # in won
        fee *= 1_000
    return [ids, contract_names[contract], months, fee, complaints, np.where(has_left, cancelled, stayed)]


def _homes(rng: np.random.Generator, say: Words) -> list[np.ndarray]:
    """Return the columns of a made-up table of homes. The last is each one's price."""
    district_names = np.array(_translated_list(say, "example_districts"))
    district = rng.integers(3, size=_ROWS)
    area = rng.integers(30, 160, _ROWS)
    age = rng.integers(0, 40, _ROWS)
    minutes_to_station = rng.integers(1, 30, _ROWS)
    price_per_area = np.array([520, 400, 310])[district]
    price = area * price_per_area * (1 - age / 120) + 9_000 * np.exp(-minutes_to_station / 8)
    currency_factor = 1 if say.lang == "ko" else 10
    price *= rng.normal(1, 0.06, _ROWS) * currency_factor
    ids = np.array([f"H{n:04}" for n in range(1, _ROWS + 1)])
    return [ids, district_names[district], area, age, minutes_to_station, price.round(-2).astype(int)]


EXAMPLES: dict[str, Callable[[np.random.Generator, Words], list[np.ndarray]]] = {
    "customers": _customers,
    "homes": _homes,
}


def write_example(name: str, folder: Path, say: Words) -> Path:
    """Write the example table ``name`` as a translated workbook in ``folder``, and return its path."""
    *features, labels = EXAMPLES[name](np.random.default_rng(0), say)
    is_unlabelled = np.arange(_ROWS) >= _ROWS - _UNLABELLED_ROWS
    columns = [*map(pa.array, features), pa.array(labels, mask=is_unlabelled)]
    column_names = _translated_list(say, f"example_{name}_columns")
    path = folder / say(f"example_{name}_file")
    spreadsheet.write(path, [dict(zip(column_names, columns))])
    return path
