"""The figures of ``rosenblatt plot``: of an estimator's run, or of the very run that ``trace`` shows."""

import textwrap
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from rosenblatt import limits, rule
from rosenblatt.course.api import plots
from rosenblatt.course.api.options import RunOptions
from rosenblatt.course.conventions import ALGORITHMS
from rosenblatt.course.inputs import examples
from rosenblatt.course.inputs.examples import ExactRows
from rosenblatt.course.runs import from_data, network_run, neuron_run
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import NeuronSetup
from rosenblatt.course.views.drawn_runs import DrawnNetwork, DrawnNeuron, network_caption, neuron_caption
from rosenblatt.course.views.regions import FeaturePlane, animate
from rosenblatt.display import style
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.spelling import names
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.wording.words import Words

_KINDS = ("regions", "curve", "margins", "boundaries", "rates", "animation")
_KINDS_OF_A_TRACE = ("regions", "curve", "animation")
_KINDS_WITH_OWN_LEARNER = ("animation", "rates", "boundaries")  # on which --algorithm has no effect
_ESTIMATOR_OPTIONS = {"label", "ignore", "epochs", "algorithm"}  # any other option asks for a trace
_TRACE_ONLY_ALGORITHMS = ("adaline-batch", "dual", "backprop")
_SIZE = (6.4, 4.8)  # in inches
_CAPTION_WIDTH = 90  # in characters, which fit that size


@dataclass
class FigureRequest:
    """The figure that ``rosenblatt plot`` was asked for."""

    data: str
    path: str  # of the file to write
    kind: str
    features: str  # two names or numbers, as in "1,2"
    seed: int

    def check(self) -> None:
        """Refuse an unknown kind of figure, and a file ending that does not suit the kind."""
        rule.check_choice("--kind", self.kind, _KINDS)
        endings = (".gif",) if self.kind == "animation" else (".png", ".svg", ".pdf")
        rule.check_choice("The ending of -o", Path(self.path).suffix.lower(), endings)

    def shown_features(self, rows: ExactRows) -> list[int]:
        """Return the positions of the features that ``--features`` names. Refuse rows with only one."""
        if len(rows.names) < 2:
            raise Refusal("one_feature", file=self.data)
        columns = names.Names(rows.names)
        return [columns.column(name, self.data) for name in self.features.split(",")]

    def save(self, ax: Any, caption: str = "") -> None:
        """Write the figure that holds the axes ``ax`` to the requested file, with a caption if given."""
        if caption:
            lines = [textwrap.shorten(line, _CAPTION_WIDTH) for line in caption.splitlines()]
            style.caption(ax, "\n".join(lines))
        with destinations.replacing(self.path) as file:
            ax.figure.savefig(file, format=Path(self.path).suffix[1:].lower(), dpi=150)


def default_kind(path: str) -> str:
    """Return the kind of figure to draw when none is named: an animation for a GIF, and else regions."""
    if path.lower().endswith(".gif"):
        return "animation"
    return "regions"


def _needs_trace(options: RunOptions) -> bool:
    """Return whether the user gave an option that only an exact trace can follow, and no estimator."""
    if options.algorithm in _TRACE_ONLY_ALGORITHMS:
        return True
    return any(name not in _ESTIMATOR_OPTIONS for name in options.changed())


def _feature_plane(request: FigureRequest, rows: ExactRows, class_order: list[str]) -> FeaturePlane:
    """Return a file's rows in the plane of the requested features, with classes coloured in this order."""
    plane = FeaturePlane.of(rows.floats(), list(map(str, rows.y)), request.shown_features(rows), rows.names)
    plane.class_order = class_order
    return plane


def _draw_trace_regions(
    request: FigureRequest, rows: ExactRows, drawn: DrawnNeuron | DrawnNetwork, ax: Axes, say: Words
) -> None:
    """Draw a file's rows over the decision regions at the end of an exact run."""
    plane = _feature_plane(request, rows, drawn.classes)
    legend = plane.draw_regions(ax, drawn)
    plane.finish(ax, say("regions_title"), legend, say)


def _plot_neuron(request: FigureRequest, rows: ExactRows, setup: NeuronSetup, say: Words) -> None:
    """Run a perceptron or Adaline exactly, and write its regions, its learning curve or its animation."""
    ax = style.panel(*_SIZE)
    run = neuron_run.train(setup)
    drawn = DrawnNeuron(run)
    if request.kind == "animation":
        animate(_feature_plane(request, rows, drawn.classes), drawn.frames(), request.path, ax, say)
        return
    if request.kind == "curve":
        plots.learning_curve(run, ax=ax, lang=say.lang)
    else:
        _draw_trace_regions(request, rows, drawn, ax, say)
    request.save(ax, neuron_caption(run, say))


def _plot_network(request: FigureRequest, rows: ExactRows, setup: NetworkSetup, say: Words) -> None:
    """Run a network as ``trace`` does, and write its regions or its learning curve."""
    if request.kind == "animation":
        raise Refusal("not_for_networks", flag="--kind animation")
    ax = style.panel(*_SIZE)
    run = network_run.train(setup)
    if request.kind == "curve":
        plots.learning_curve(run, ax=ax, lang=say.lang)
    else:
        _draw_trace_regions(request, rows, DrawnNetwork(run, list(map(str, rows.y))), ax, say)
    request.save(ax, network_caption(run, say))


def _plot_trace(request: FigureRequest, options: RunOptions, reporter: Reporter) -> None:
    """Write a figure of the very run that ``rosenblatt trace`` shows for the same data and options."""
    if request.kind not in _KINDS_OF_A_TRACE:
        raise Refusal("not_of_a_trace", kind_name=request.kind, names=_KINDS_OF_A_TRACE)
    rule.check_choice("With trace's flags, --algorithm", options.algorithm, ALGORITHMS)
    rows = from_data.read_rows(request.data, None, Options.given_in(options), options, reporter.notes)
    reporter.show_notes()
    setup = from_data.set_up(rows, options)
    if isinstance(setup, NetworkSetup):
        _plot_network(request, rows, setup, reporter.say)
    else:
        _plot_neuron(request, rows, setup, reporter.say)


def _draw_estimator(
    request: FigureRequest, rows: ExactRows, model: Any, epochs: int | None, say: Words
) -> None:
    """Train on ``rows``, draw the requested kind of figure, and write its file.

    Regions, a learning curve and margins are those of ``model``. The other kinds train their own learners.
    """
    X = rows.floats()
    y = list(map(str, rows.y))
    ax = style.panel(*_SIZE)
    length: dict[str, Any] = {"max_iter": epochs} if epochs else {}  # each has its own default
    look: dict[str, Any] = {"ax": ax, "lang": say.lang}
    if request.kind in ("regions", "boundaries", "animation"):
        look.update(names=rows.names, features=request.shown_features(rows))

    if request.kind == "animation":
        plots.animation(X, y, request.path, **length, **look)
    elif request.kind == "rates":
        request.save(plots.adaline_rates(X, y, **length, **look))
    elif request.kind == "boundaries":
        request.save(plots.boundaries(X, y, random_state=request.seed, **length, **look))
    else:
        warnings.filterwarnings("ignore", "Perceptron did not converge")
        model.set_params(random_state=request.seed, **length).fit(X, y)
        if request.kind == "curve":
            plots.learning_curve(model, **look)
        elif request.kind == "margins":
            plots.margins(model, X, y, **look)
        else:
            plots.decision_regions(model, X, y, **look)
        request.save(ax, say("run_of_estimator", type(model).__name__, model.n_iter_, request.seed))


def _plot_estimator(request: FigureRequest, options: RunOptions, reporter: Reporter) -> None:
    """Read the data, and write a figure of the estimator that ``--algorithm`` names, trained on it."""
    model = algorithms.named(options.algorithm).estimator_type("classifier")()
    if options.epochs is not None:
        rule.check_count("--epochs", options.epochs)
    reporter.expect_compiling()
    rows = examples.read(
        request.data,
        Options.given_in(options),
        reporter.notes,
        options.label,
        options.ignore,
        cell_limit=limits.SEPARABILITY_CELLS,
        skip_gaps=True,
    )
    if request.kind in _KINDS_WITH_OWN_LEARNER and options.algorithm != "perceptron":
        reporter.notes.warn("own_algorithm", kind_name=request.kind)
    reporter.show_notes()
    _draw_estimator(request, rows, model, options.epochs, reporter.say)


def write_figure(request: FigureRequest, options: RunOptions, of_trace: bool) -> None:
    """Write the figure of ``rosenblatt plot``: of an exact run if asked for, and else of an estimator."""
    reporter = Reporter(options.lang, options.verbose)
    request.check()
    destinations.check_targets([request.path], [request.data])
    if of_trace or _needs_trace(options):
        _plot_trace(request, options, reporter)
    else:
        _plot_estimator(request, options, reporter)
