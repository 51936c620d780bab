"""The one table of algorithms. Classes are named, not imported, so that reading it loads nothing heavy."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from rosenblatt import rule


@dataclass(frozen=True)
class Algorithm:
    name: str  # for --algorithm, and in model files
    learner: str
    estimator: str
    # For compare, the names of sentences in views/wording/results.toml.
    title: str
    loss: str
    not_separable: str
    training: str = "on_mistakes"
    sweeps: int = 0  # about how often a fit goes over the rows, if that can be too slow
    linear: bool = True

    def work(self, sweep: int, rows: int, width: int) -> float:
        """Multiplications in a fit, where one pass over the rows takes ``sweep``."""
        return self.sweeps * sweep

    @property
    def learner_type(self) -> Any:
        return resolve_name(self.learner)

    @property
    def estimator_type(self) -> Any:
        return resolve_name(self.estimator)

    @property
    def class_name(self) -> str:
        return self.estimator.rpartition(":")[2]


_ENGINE, _SHELLS = "rosenblatt.engine", "rosenblatt.estimators"
# fmt: off
ALGORITHMS = [
    Algorithm("perceptron", f"{_ENGINE}.perceptron:PlainLearner", f"{_SHELLS}.perceptron:Perceptron",
              "plain_perceptron", "perceptron_loss", "never_settles"),
    Algorithm("averaged", f"{_ENGINE}.averaged:AveragedLearner", f"{_SHELLS}.perceptron:AveragedPerceptron",
              "averaged_perceptron", "margin_loss", "mean_settles"),
    Algorithm("pocket", f"{_ENGINE}.pocket:PocketLearner", f"{_SHELLS}.perceptron:PocketPerceptron",
              "pocket_perceptron", "error_count", "keeps_best", sweeps=900),
    Algorithm("adaline", f"{_ENGINE}.adaline:AdalineLearner", f"{_SHELLS}.adaline:Adaline",
              "adaline", "squared_error", "converges", "gradient_descent", sweeps=130),
]
# fmt: on


def by_name() -> dict[str, Algorithm]:
    return {algorithm.name: algorithm for algorithm in ALGORITHMS}


def named(name: str) -> Algorithm:
    rule.check_choice("--algorithm", name, by_name())
    return by_name()[name]


def of(learner: Any) -> Algorithm:
    path = f"{type(learner).__module__}:{type(learner).__name__}"
    for algorithm in ALGORITHMS:
        if algorithm.learner == path:
            return algorithm
    raise ValueError(f"{path} is not in the table of algorithms.")
