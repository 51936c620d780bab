"""The link of an amount: how a row's score becomes its prediction."""

from dataclasses import dataclass
from math import log
from typing import ClassVar

import numpy as np

from rosenblatt.engine.losses import Loss, SquaredLoss
from rosenblatt.engine.poisson import LARGEST_SCORE, PoissonLoss
from rosenblatt.options.groups import LINKS

HEADROOM = 2.0  # a bounded log link predicts at most this many times the largest amount in training


@dataclass(frozen=True)
class Link:
    """Under "identity" a score is the amount itself. Under "log" it is the amount's logarithm."""

    STORED: ClassVar[dict] = {"name": str, "scale": float, "is_bounded": bool}
    name: str = "identity"
    scale: float = 1.0  # the amount in units of which the log link's loss is measured
    # True keeps predictions within what training saw. The estimators on arrays are plain formulas instead.
    is_bounded: bool = False

    @property
    def is_log(self) -> bool:
        return self.name == "log"

    @property
    def loss(self) -> Loss:
        """The loss that training minimises. Its inverse link turns a score into an amount."""
        return PoissonLoss(self.scale) if self.is_log else SquaredLoss()

    def score_limits(self, lowest: float, highest: float) -> tuple[float, float]:
        """Return the least and the greatest score that count, given the extreme amounts of training.

        A line can go below 0, and an exponential can explode on one unusual row. Either may be infinite.
        """
        if not self.is_log:
            has_floor = self.is_bounded and lowest >= 0
            return (0.0 if has_floor else -np.inf), np.inf
        if self.is_bounded and highest > 0:
            return -LARGEST_SCORE, log(HEADROOM * highest)
        return -LARGEST_SCORE, LARGEST_SCORE

    def is_sound(self) -> bool:
        """Return whether a link that was read from a model file is valid."""
        return self.name in LINKS and self.scale > 0
