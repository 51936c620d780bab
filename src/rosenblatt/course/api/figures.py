"""The figures of ``rosenblatt plot``: of an estimator's run, or of the very run that ``trace`` shows."""

import textwrap
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rosenblatt import limits, rule
from rosenblatt.course import examples
from rosenblatt.course.api import plots
from rosenblatt.course.runs import from_data as conventions
from rosenblatt.course.runs import network_run
from rosenblatt.course.runs import neuron_run as tracing
from rosenblatt.course.runs import neuron_setup as variants
from rosenblatt.course.runs.from_data import Conventions
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.views import regions
from rosenblatt.course.views.runs import DrawnNetwork, DrawnRun, network_caption
from rosenblatt.display import style
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.spelling import names
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms

_KINDS = ("regions", "curve", "margins", "boundaries", "rates", "animation")
_OF_A_TRACE = ("regions", "curve", "animation")
_CAPTION_WIDTH = 90


@dataclass
class Figure:
    path: str
    kind: str
    features: str
    seed: int
    reporter: Reporter

    def check(self) -> None:
        rule.check_choice("--kind", self.kind, _KINDS)
        endings = (".gif",) if self.kind == "animation" else (".png", ".svg", ".pdf")
        rule.check_choice("The ending of -o", Path(self.path).suffix.lower(), endings)

    def plane(self, found: examples.Examples, data: str) -> dict[str, Any]:
        if len(found.names) < 2:
            raise Refusal("one_feature", file=data)
        shown = [names.Names(found.names).column(name, data) for name in self.features.split(",")]
        return {"names": found.names, "features": shown}

    def save(self, ax: Any, caption: str) -> None:
        if caption:
            lines = [textwrap.shorten(line, _CAPTION_WIDTH) for line in caption.splitlines()]
            style.caption(ax, "\n".join(lines))
        with destinations.replacing(self.path) as file:
            ax.figure.savefig(file, format=Path(self.path).suffix[1:].lower(), dpi=150)


def _asks_for_trace(given: Conventions) -> bool:
    """True if a flag was given that only a trace takes, and no estimator."""
    shared = replace(given, label=None, ignore=(), epochs=None, algorithm="perceptron")
    only_traced = given.algorithm in ("adaline-batch", "dual", "backprop")
    return only_traced or shared != Conventions(eta="1", min_margin="0")


def _of_trace(figure: Figure, data: str, options: Options, given: Conventions) -> None:
    if figure.kind not in _OF_A_TRACE:
        raise Refusal("not_of_a_trace", kind_name=figure.kind, names=_OF_A_TRACE)
    rule.check_choice("With trace's flags, --algorithm", given.algorithm, variants.ALGORITHMS)
    found = conventions.read(data, None, options, given, figure.reporter.notes)
    say = figure.reporter.say
    figure.reporter.show_notes()
    setup = conventions.set_up(found, given)
    ax = style.panel(6.4, 4.8)
    labels = list(map(str, found.y))
    if isinstance(setup, NetworkSetup) and figure.kind == "animation":
        raise Refusal("not_for_networks", flag="--kind animation")
    run = network_run.train(setup) if isinstance(setup, NetworkSetup) else tracing.train(setup)
    caption = DrawnRun(run).caption(say) if isinstance(run, tracing.Run) else network_caption(run, say)
    if figure.kind == "curve":
        return figure.save(plots.learning_curve(run, ax=ax, lang=say.lang), caption)
    drawn = DrawnRun(run) if isinstance(run, tracing.Run) else DrawnNetwork(run, labels)
    plane = regions.Plane.of(found.floats(), labels, **figure.plane(found, data))
    plane.order = list(map(str, drawn.classes))
    if isinstance(drawn, DrawnRun) and figure.kind == "animation":
        return regions.animate(plane, drawn.frames(), figure.path, ax, say)
    return figure.save(plane.finish(ax, say("regions_title"), plane.regions(ax, drawn), say), caption)


def _of_estimator(figure: Figure, data: str, options: Options, given: Conventions) -> None:
    reporter = figure.reporter
    kind = figure.kind
    model = algorithms.named(given.algorithm).estimator_type("classifier")()
    rule.check_count("--epochs", 1 if given.epochs is None else given.epochs)
    reporter.expect_compiling()
    length: dict[str, Any] = {"max_iter": given.epochs} if given.epochs else {}
    cells = limits.SEPARABILITY_CELLS
    found = examples.read(data, options, reporter.notes, given.label, given.ignore, cells, skip_gaps=True)
    if kind in ("animation", "rates", "boundaries") and given.algorithm != "perceptron":
        reporter.notes.warn("own_algorithm", kind_name=kind)
    reporter.show_notes()
    X = found.floats()
    y = list(map(str, found.y))
    ax = style.panel(6.4, 4.8)
    common: dict = {"ax": ax, "lang": reporter.say.lang}
    if kind in ("regions", "boundaries", "animation"):
        common |= figure.plane(found, data)
    if kind == "animation":
        plots.animation(X, y, figure.path, **length, **common)
    elif kind == "rates":
        figure.save(plots.adaline_rates(X, y, **length, **common), "")
    elif kind == "boundaries":
        figure.save(plots.boundaries(X, y, random_state=figure.seed, **length, **common), "")
    else:
        warnings.filterwarnings("ignore", "Perceptron did not converge")
        model.set_params(random_state=figure.seed, **length).fit(X, y)
        if kind == "curve":
            plots.learning_curve(model, **common)
        else:
            (plots.margins if kind == "margins" else plots.decision_regions)(model, X, y, **common)
        figure.save(ax, reporter.say("run_of_estimator", type(model).__name__, model.n_iter_, figure.seed))


def draw(figure: Figure, data: str, options: Options, given: Conventions, trace: bool) -> None:
    figure.check()
    destinations.check_targets([figure.path], [data])
    (_of_trace if trace or _asks_for_trace(given) else _of_estimator)(figure, data, options, given)
