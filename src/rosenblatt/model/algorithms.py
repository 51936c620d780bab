"""The one table of algorithms. Classes are named, not imported, so that reading it loads nothing heavy."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from rosenblatt import rule

if TYPE_CHECKING:
    from rosenblatt.tasks.task import Task

_PAIR_WORK = 10


@dataclass(frozen=True)
class Algorithm:
    name: str  # for --algorithm, and in model files
    learner: str
    estimators: dict[str, str]  # its public class as a "classifier", as a "regressor", or both
    # For compare, the names of sentences in wording/results.toml.
    title: str
    loss: str
    not_separable: str
    training: str = "on_mistakes"
    sweeps: int = 0  # about how often a fit goes over the rows, if that can be too slow
    linear: bool = True

    def work(self, sweep: int, rows: int, width: int) -> float:
        """Multiplications in a fit, where one pass over the rows takes ``sweep``."""
        if (
            not self.sweeps and not self.linear
        ):  # each row meets a share of the others, in quick matrix products
            return rows * rows * (_PAIR_WORK + min(width, sweep / rows * _PAIR_WORK) / _PAIR_WORK)
        return self.sweeps * sweep

    @property
    def learner_type(self) -> Any:
        return resolve_name(self.learner)

    def can_learn(self, task: "Task | type[Task]") -> bool:
        return task.estimator_kind in self.estimators

    def estimator_type(self, kind: str) -> Any:
        """Return the algorithm's public class of a kind, which is "classifier" or "regressor"."""
        return resolve_name(self.estimators[kind])

    def class_name_for(self, kind: str) -> str:
        """Return the name of the algorithm's public class of a kind, without importing the class."""
        return self.estimators[kind].rpartition(":")[2]

    @property
    def class_name(self) -> str:
        """The name by which messages call it."""
        return self.class_name_for(next(iter(self.estimators)))


_LEARNERS = "rosenblatt.engine.learners"
_ESTIMATORS = "rosenblatt.estimators"
_NEURONS = "rosenblatt.engine.neurons.learners"
# fmt: off
ALGORITHMS = [
    Algorithm("perceptron", f"{_LEARNERS}.plain:PlainLearner",
              {"classifier": f"{_ESTIMATORS}.perceptron:Perceptron"},
              "plain_perceptron", "perceptron_loss", "never_settles"),
    Algorithm("averaged", f"{_LEARNERS}.averaged:AveragedLearner",
              {"classifier": f"{_ESTIMATORS}.perceptron:AveragedPerceptron"},
              "averaged_perceptron", "margin_loss", "mean_settles"),
    Algorithm("pocket", f"{_LEARNERS}.pocket:PocketLearner",
              {"classifier": f"{_ESTIMATORS}.perceptron:PocketPerceptron"},
              "pocket_perceptron", "error_count", "keeps_best", sweeps=900),
    Algorithm("adaline", f"{_LEARNERS}.adaline:AdalineLearner",
              {"classifier": f"{_ESTIMATORS}.adaline:Adaline"},
              "adaline", "squared_error", "converges", "gradient_descent", sweeps=130),
    Algorithm("passive-aggressive", f"{_LEARNERS}.passive_aggressive:PassiveAggressiveLearner",
              {"classifier": f"{_ESTIMATORS}.passive_aggressive:PassiveAggressiveClassifier"},
              "passive_aggressive", "hinge_loss", "never_settles", "on_violations"),
    Algorithm("kernel", f"{_LEARNERS}.dual:KernelLearner",
              {"classifier": f"{_ESTIMATORS}.kernel:KernelPerceptron"},
              "kernel_perceptron", "margin_loss", "bends", "on_violations", linear=False),
    Algorithm("logistic", f"{_NEURONS}:LogisticLearner",
              {"classifier": f"{_ESTIMATORS}.neurons:LogisticNeuron"},
              "logistic_neuron", "log_loss", "converges", "lbfgs_jointly", sweeps=400),
    Algorithm("linear", f"{_NEURONS}:LinearNeuronLearner",
              {"regressor": f"{_ESTIMATORS}.neurons:LinearNeuron"},
              "linear_neuron", "squared_error", "one_best_fit", "lbfgs_jointly", sweeps=400),
    Algorithm("multilayer", "rosenblatt.engine.network.learner:MultilayerLearner",
              {"classifier": f"{_ESTIMATORS}.multilayer:MultilayerPerceptron",
               "regressor": f"{_ESTIMATORS}.multilayer:MultilayerRegressor"},
              "multilayer_perceptron", "either_loss", "bends", "backpropagation", sweeps=1_000, linear=False),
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
