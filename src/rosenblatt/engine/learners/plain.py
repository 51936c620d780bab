"""The plain perceptron, which predicts with its last weights, with or without a penalty."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rosenblatt import rule as conventions
from rosenblatt.engine.learner import EpochPlan
from rosenblatt.engine.learners.penalties import LEAST_DECAY, ClippedState, PenalisedRule, ShrunkState
from rosenblatt.engine.learners.perceptron import MistakeDriven, PerceptronRule
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.rows import Batch
from rosenblatt.messages import Message


@dataclass(frozen=True, kw_only=True)
class PlainLearner(MistakeDriven):
    """Rosenblatt's perceptron, which predicts with its last weights. It may have an L1 or L2 penalty."""

    state_types = (LinearState, ShrunkState, ClippedState)
    max_iter: int = 1000
    tol: float | None = 0.02
    penalty: conventions.Penalty | None = None
    alpha: float = 0.0001
    l1_ratio: float = 0.15

    def check(self) -> None:
        super().check()
        if self.tol is not None:
            conventions.check_number("tol", self.tol, zero=True, below=1)
        if self.penalty is not None:
            conventions.check_choice("penalty", self.penalty, conventions.Penalty)
        conventions.check_number("alpha", self.alpha, zero=True)
        conventions.check_probability("l1_ratio", self.l1_ratio)

    @property
    def state_type(self) -> type[LinearState]:
        if self.penalty is None:
            return LinearState
        return ShrunkState if self.penalty == "l2" else ClippedState

    @property
    def mixes(self) -> bool:
        return self.penalty is None

    def plan(self) -> EpochPlan:
        # A penalty goes on shrinking the weights after the last mistake.
        run_out = self.penalty is not None and self.tol is None
        tol = None if self.early_stopping else self.tol
        return replace(super().plan(), tol=tol, run_out=run_out)

    def rule(self, state: Any) -> PerceptronRule | PenalisedRule:
        """Return the perceptron's rule for the compiled steps, wrapped in a penalty if there is one."""
        plain = super().rule(state)
        if self.penalty is None:
            return plain
        l1_share = {"l2": 0.0, "l1": 1.0}.get(self.penalty, float(self.l1_ratio))
        return PenalisedRule(
            plain,
            plain.eta,
            decay=max(1 - (1 - l1_share) * plain.eta * float(self.alpha), LEAST_DECAY),
            charge=l1_share * plain.eta * float(self.alpha),
            scale=state.scale,
            owed=state.owed,
            paid=state.payments,
            no_bias=np.zeros_like(state.bias),
            no_margin=plain._replace(min_margin=0.0),
        )

    def advice(self, state: LinearState, batch: Batch | None) -> Message | None:
        if state.stop_reason not in ("stalled", "max_iter"):
            return None
        reason = state.stop_reason
        updates = state.history[-1]
        remedy = Message("no_stalling") if reason == "stalled" else Message("more_epochs")
        return Message("not_converged", reason=reason, epoch=state.passes, updates=updates, longer=remedy)
