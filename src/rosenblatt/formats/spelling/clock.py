"""Reading times and durations as seconds: 20:31, 8:31 PM, 오후 8:31, 42:31:00 and "1 days 18:31:00"."""

import re
from datetime import timedelta
from functools import lru_cache

import numpy as np
import pyarrow as pa

from rosenblatt.formats.spelling import numbers

_CLOCK = re.compile(
    r"(?P<minus>-)?(?:(?P<days>\d{1,6}) days?,? )?(?:(?P<korean>오전|오후) ?)?"
    r"(?P<hours>\d{1,7}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d{1,9})?))? ?(?P<half>[ap]m)?",
    re.ASCII,
)


@lru_cache(2**14)
def seconds(cell: str) -> float | None:
    """Return a time of day or a duration as a number of seconds, or None if the cell is neither."""
    match = _CLOCK.fullmatch(cell.strip().lower())
    if not match:
        return None
    hours = int(match["hours"])
    half = match["half"] or match["korean"]
    if half:
        hours %= 12
        if half in ("pm", "오후"):
            hours += 12
    hours += 24 * int(match["days"] or 0)
    minutes = hours * 60 + int(match["minutes"])
    total = minutes * 60 + float(match["seconds"] or 0)
    return -total if match["minus"] else total


def spelled(duration: timedelta) -> str:
    """Return a duration as a spreadsheet shows it, such as 42:31:00."""
    minutes, rest = divmod(abs(duration).total_seconds(), 60)
    text = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:09.6f}".rstrip("0").removesuffix(".")
    return f"-{text}" if duration < timedelta(0) else text


def read(cells: pa.Array) -> np.ndarray:
    """Return a column of times or durations as seconds, with NaN for other text. Numbers stay as is."""
    if not pa.types.is_string(cells.type):
        return numbers.read(cells, ".")
    return np.array([seconds(cell or "") for cell in cells.to_pylist()], float)
