"""The link function of a regressor, as in a generalised linear model: how a score relates to an amount."""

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
    """A regressor's link function: a score is the amount under "identity", and its logarithm under "log"."""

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
        """Return the lower and upper bound to which scores are clipped, so that predictions stay plausible.

        ``lowest`` and ``highest`` are the extreme amounts in training. Under the identity link, a bounded
        model that saw no negative amount is clipped at 0, and every other bound is infinite. Under the log
        link both bounds are finite, so that exp cannot overflow, and a bounded model predicts at most
        ``HEADROOM`` times ``highest``.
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
