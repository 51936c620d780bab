"""The table of algorithms that ``--algorithm``, ``compare`` and model files know.

Classes are given by their import paths, so that reading the table imports neither Numba nor scikit-learn.
"""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from rosenblatt import rule

if TYPE_CHECKING:
    from rosenblatt.tasks.task import Task

_PAIR_WORK = 10  # about what one kernel value costs, in multiplications, beside its dot product
_MATRIX_SPEEDUP = 10  # of a multiplication in a dense matrix product, over one in a loop


@dataclass(frozen=True)
class Algorithm:
    """One entry of the table of algorithms: where its classes are, and how to describe it."""

    name: str  # for --algorithm, and in model files
    learner: str  # the import path of its ``Learner``, as "module:Class"
    estimators: dict[str, str]  # the paths of its public classes, under "classifier" and "regressor"
    # The next four are keys of sentences in wording/results.toml, with which ``compare`` describes it.
    title: str
    loss: str
    not_separable: str  # what happens if no hyperplane separates the classes
    training: str = "on_mistakes"
    sweeps: int = 0  # about how often a fit goes over the rows, if that can be too slow
    linear: bool = True  # the score is linear in the features

    def work(self, sweep: int, rows: int, width: int) -> float:
        """Estimate the multiplications in one fit, so that ``compare`` can skip a learner that is too slow.

        ``sweep`` is the cost of one pass over the data, which has ``rows`` rows and ``width`` features.
        The estimate is 0 for an algorithm that is always quick.
        """
        if self.sweeps or self.linear:
            return self.sweeps * sweep
        # A kernel method compares pairs of rows, by a dense or a sparse product, whichever is cheaper.
        dot_product = min(width, sweep / rows * _MATRIX_SPEEDUP) / _MATRIX_SPEEDUP
        return rows * rows * (_PAIR_WORK + dot_product)

    @property
    def learner_type(self) -> Any:
        """The algorithm's ``Learner`` class, which is imported on first use."""
        return resolve_name(self.learner)

    def can_learn(self, task: "Task | type[Task]") -> bool:
        """Return whether the algorithm has the kind of estimator, classifier or regressor, for a task."""
        return task.estimator_kind in self.estimators

    def estimator_type(self, kind: str) -> Any:
        """Import and return the algorithm's public class of ``kind`` "classifier" or "regressor"."""
        return resolve_name(self.estimators[kind])

    def class_name_for(self, kind: str) -> str:
        """Return the name of the algorithm's "classifier" or "regressor" class, without importing it."""
        return self.estimators[kind].rpartition(":")[2]

    @property
    def class_name(self) -> str:
        """The name of the algorithm's first public class, by which messages refer to the algorithm."""
        return self.class_name_for(next(iter(self.estimators)))


_LEARNERS = "rosenblatt.engine.learners"
_ESTIMATORS = "rosenblatt.estimators"
_NEURONS = "rosenblatt.engine.neurons.learners"
ALGORITHMS = [
    Algorithm(
        name="perceptron",
        learner=f"{_LEARNERS}.plain:PlainLearner",
        estimators={"classifier": f"{_ESTIMATORS}.perceptron:Perceptron"},
        title="plain_perceptron",
        loss="perceptron_loss",
        not_separable="never_settles",
    ),
    Algorithm(
        name="averaged",
        learner=f"{_LEARNERS}.averaged:AveragedLearner",
        estimators={"classifier": f"{_ESTIMATORS}.perceptron:AveragedPerceptron"},
        title="averaged_perceptron",
        loss="margin_loss",
        not_separable="mean_settles",
    ),
    Algorithm(
        name="pocket",
        learner=f"{_LEARNERS}.pocket:PocketLearner",
        estimators={"classifier": f"{_ESTIMATORS}.perceptron:PocketPerceptron"},
        title="pocket_perceptron",
        loss="error_count",
        not_separable="keeps_best",
        sweeps=900,
    ),
    Algorithm(
        name="adaline",
        learner=f"{_LEARNERS}.adaline:AdalineLearner",
        estimators={"classifier": f"{_ESTIMATORS}.adaline:Adaline"},
        title="adaline",
        loss="squared_error",
        not_separable="converges",
        training="gradient_descent",
        sweeps=130,
    ),
    Algorithm(
        name="passive-aggressive",
        learner=f"{_LEARNERS}.passive_aggressive:PassiveAggressiveLearner",
        estimators={"classifier": f"{_ESTIMATORS}.passive_aggressive:PassiveAggressiveClassifier"},
        title="passive_aggressive",
        loss="hinge_loss",
        not_separable="never_settles",
        training="on_violations",
    ),
    Algorithm(
        name="kernel",
        learner=f"{_LEARNERS}.dual:KernelLearner",
        estimators={"classifier": f"{_ESTIMATORS}.kernel:KernelPerceptron"},
        title="kernel_perceptron",
        loss="margin_loss",
        not_separable="bends",
        training="on_violations",
        linear=False,
    ),
    Algorithm(
        name="logistic",
        learner=f"{_NEURONS}:LogisticLearner",
        estimators={"classifier": f"{_ESTIMATORS}.neurons:LogisticNeuron"},
        title="logistic_neuron",
        loss="log_loss",
        not_separable="converges",
        training="lbfgs_jointly",
        sweeps=400,
    ),
    Algorithm(
        name="linear",
        learner=f"{_NEURONS}:LinearNeuronLearner",
        estimators={"regressor": f"{_ESTIMATORS}.neurons:LinearNeuron"},
        title="linear_neuron",
        loss="squared_error",
        not_separable="one_best_fit",
        training="lbfgs_jointly",
        sweeps=400,
    ),
    Algorithm(
        name="multilayer",
        learner="rosenblatt.engine.network.learner:MultilayerLearner",
        estimators={
            "classifier": f"{_ESTIMATORS}.multilayer:MultilayerPerceptron",
            "regressor": f"{_ESTIMATORS}.multilayer:MultilayerRegressor",
        },
        title="multilayer_perceptron",
        loss="either_loss",
        not_separable="bends",
        training="backpropagation",
        sweeps=1_000,
        linear=False,
    ),
]


def by_name() -> dict[str, Algorithm]:
    """Return all algorithms, keyed by the names that ``--algorithm`` takes."""
    return {algorithm.name: algorithm for algorithm in ALGORITHMS}


def named(name: str) -> Algorithm:
    """Return the algorithm with a name such as "averaged". Refuse an unknown name."""
    rule.check_choice("--algorithm", name, by_name())
    return by_name()[name]


def of(learner: Any) -> Algorithm:
    """Return the entry in the table of algorithms to which a ``Learner`` instance belongs."""
    path = f"{type(learner).__module__}:{type(learner).__name__}"
    for algorithm in ALGORITHMS:
        if algorithm.learner == path:
            return algorithm
    raise ValueError(f"{path} is not in the table of algorithms.")
