"""What a saved model keeps of its encoder. Importing this loads none of the packages of the extra."""

import re
from dataclasses import dataclass
from typing import ClassVar

# How the vectors of a text's pieces become one. With "model", the ONNX file does it itself.
POOLINGS = ("mean", "cls", "max", "lasttoken", "weightedmean", "model")
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
WIDTH = 8_192  # the most numbers in a vector
PIECES = 8_192  # the most word pieces that an encoder is given at once
FEWEST_PIECES = 8


@dataclass(frozen=True)
class EncoderRecord:
    """Which encoder a model needs, and how it was used."""

    STORED: ClassVar = {
        "name": str,
        "revision": str | None,
        "sha256": str,
        "width": int,
        "pooling": str,
        "length": int,
        "lower_case": bool,
    }
    name: str  # a model's name on the Hugging Face hub, or the full path of a folder
    revision: str | None  # the hub's commit, or None for a folder
    sha256: str  # of the ONNX file and the tokenizer
    width: int
    pooling: str
    length: int  # the most word pieces that it reads at once, its markers included
    lower_case: bool

    def is_sound(self) -> bool:
        located = self.revision is None or (
            HUB_NAME.fullmatch(self.name) and re.fullmatch("[0-9a-f]{40}", self.revision)
        )
        sized = 0 < self.width <= WIDTH and FEWEST_PIECES <= self.length <= PIECES
        return bool(self.name and located and sized and self.pooling in POOLINGS and len(self.sha256) == 64)
