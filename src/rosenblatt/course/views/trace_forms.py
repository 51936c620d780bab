"""The forms in which ``rosenblatt trace`` can give a run: a document, one table, JSON and a page."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rosenblatt.course.runs import network_run
from rosenblatt.course.runs import neuron_run as tracing
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import Setup
from rosenblatt.course.views import trace_json
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.variants import view_of
from rosenblatt.display.document import Document, Grid
from rosenblatt.messages import Refusal
from rosenblatt.wording.words import Words


class Extras(NamedTuple):
    """What the user asked to see besides the steps. Each field is named after its flag."""

    explain: bool
    average: bool
    pocket: bool
    voted: bool
    all_orders: bool
    html: bool

    def first_of(self, *names: str) -> str | None:
        """Return the flag of the first of these that was asked for."""
        return next((f"--{name.replace('_', '-')}" for name in names if getattr(self, name)), None)


class Forms(NamedTuple):
    """Each form is made only if it is called for."""

    document: Callable[[], Document]
    grid: Callable[[], Grid]
    json: Callable[[], dict[str, Any]]
    page: Callable[[], str]


def of_neuron(setup: Setup, extras: Extras, say: Words) -> Forms:
    """Run the perceptron or one of its variants."""
    if not setup.is_perceptron and (flag := extras.first_of("all_orders", "html")):
        raise Refusal("for_the_perceptron", flag=flag)
    endings = tracing.all_orders(setup) if extras.all_orders else []
    view = view_of(tracing.train(setup), say)
    if flag := extras.first_of("voted", "pocket"):
        view.check_one_vector(flag)

    def document() -> Document:
        steps = view.document(extras.explain, extras.average, extras.pocket, extras.voted)
        return steps + (view.endings(endings) if endings else [])

    def grid() -> Grid:
        if endings:
            return view.endings(endings)[-1]
        if not view.run.steps:
            return view.scores(bool(setup.signs))
        return view.table(extras.average, extras.pocket, split=True)

    def json() -> dict[str, Any]:
        facts = trace_json.as_json(view.run, extras.pocket, extras.voted)
        return facts | ({"endings": [ending._asdict() for ending in endings]} if endings else {})

    def page() -> str:
        from rosenblatt.course.views import player

        return player.page(view, extras.average, extras.pocket)

    return Forms(document, grid, json, page)


def of_network(setup: NetworkSetup, extras: Extras, say: Words) -> Forms:
    """Run the logistic neuron or backpropagation."""
    if flag := extras.first_of("average", "pocket", "voted", "all_orders"):
        raise Refusal("not_for_networks", flag=flag)
    view = NetworkView(network_run.train(setup), say)

    def page() -> str:
        from rosenblatt.course.views import network_player

        return network_player.page(view)

    return Forms(
        lambda: view.document(extras.explain), view.table, lambda: trace_json.of_network(view.run), page
    )
