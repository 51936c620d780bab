"""What a saved model keeps of its pretrained encoder. Importing this needs no optional package."""

import re
from dataclasses import dataclass
from typing import ClassVar

# How the vectors of a text's pieces become one. With "model", the ONNX file does it itself.
POOLINGS = ("mean", "mean_sqrt_len", "cls", "max", "lasttoken", "weightedmean", "model")
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)  # owner/model
MOST_WIDTH = 8_192  # the most numbers in a vector
MOST_PIECES = 8_192  # the most word pieces that an encoder is given at once
FEWEST_PIECES = 8  # an encoder's files that state a shorter length are taken to be wrong
_COMMIT = re.compile("[0-9a-f]{40}")
_SHA256_DIGITS = 64


@dataclass(frozen=True)
class EncoderRecord:
    """Which pretrained encoder a model needs, and with which settings the model used it."""

    STORED: ClassVar = {
        "name": str,
        "revision": str | None,
        "sha256": str,
        "width": int,
        "pooling": str,
        "length": int,
        "lower_case": bool,
        "prompt": str,
        "pools_prompt": bool,
        "has_layers": bool,
        "extra_sha256": str,
    }
    name: str  # a model's name on the Hugging Face hub, or the full path of a folder
    revision: str | None  # the hub's commit, or None for a folder
    sha256: str  # of the ONNX file and the tokenizer
    width: int  # the count of numbers in a vector
    pooling: str  # one of POOLINGS
    length: int  # the most word pieces that it reads at once, its markers included
    lower_case: bool  # True if texts are put in lower case first
    prompt: str = ""  # goes before each text
    pools_prompt: bool = True  # False if the prompt's pieces are left out of the pooling
    has_layers: bool = False  # True if dense layers follow the pooling
    extra_sha256: str = ""  # of those layers and any other files of weights, or "" if none was recorded

    def is_sound(self) -> bool:
        """Return True if the fields that were read from a model file are valid."""
        if self.revision is not None and not (
            HUB_NAME.fullmatch(self.name) and _COMMIT.fullmatch(self.revision)
        ):
            return False
        return (
            self.name != ""
            and len(self.sha256) == _SHA256_DIGITS
            and len(self.extra_sha256) in (0, _SHA256_DIGITS)
            and 0 < self.width <= MOST_WIDTH
            and self.pooling in POOLINGS
            and FEWEST_PIECES <= self.length <= MOST_PIECES
        )
