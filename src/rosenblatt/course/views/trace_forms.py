"""The output formats of ``rosenblatt trace``: a text document, a CSV table, JSON and an HTML page."""

from typing import Any, NamedTuple

from rosenblatt.course.runs import network_run, neuron_run, orders
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import NeuronSetup
from rosenblatt.course.views import trace_json
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.variants import view_of
from rosenblatt.display.document import Document, Grid
from rosenblatt.messages import Refusal
from rosenblatt.wording.words import Words


class TraceExtras(NamedTuple):
    """What the user asked ``rosenblatt trace`` to show besides the steps. Each field is a flag's name."""

    explain: bool
    average: bool
    pocket: bool
    voted: bool
    all_orders: bool
    html: str | None  # the path of the page to write

    def first_flag(self, *names: str) -> str | None:
        """Return the flag, such as "--all-orders", of the first of the named fields that is set, or None."""
        for name in names:
            if getattr(self, name):
                return f"--{name.replace('_', '-')}"
        return None


class NeuronForms:
    """A run of the perceptron or a variant, with a method for each output format of ``rosenblatt trace``.

    Making one trains on ``setup``. Then ``document`` gives the steps for the terminal, Markdown or LaTeX,
    ``table`` for CSV, ``json`` as data, and ``page`` as HTML. ``extras`` holds the flags that add to the
    output, and one that does not suit the rule is refused.
    """

    def __init__(self, setup: NeuronSetup, extras: TraceExtras, say: Words) -> None:
        perceptron_flag = extras.first_flag("all_orders", "html")
        if perceptron_flag and not setup.is_perceptron:
            raise Refusal("for_the_perceptron", flag=perceptron_flag)
        self._extras = extras
        self._endings = orders.all_orders(setup) if extras.all_orders else []
        self._view = view_of(neuron_run.train(setup), say)
        one_vector_flag = extras.first_flag("voted", "pocket")
        if one_vector_flag:
            self._view.check_one_vector(one_vector_flag)

    def document(self) -> Document:
        """Return the whole trace, for the terminal, Markdown or LaTeX."""
        extras = self._extras
        document = self._view.document(extras.explain, extras.average, extras.pocket, extras.voted)
        if self._endings:
            document += self._view.endings_section(self._endings)
        return document

    def table(self) -> Grid:
        """Return the table for ``--csv``, which usually has a line for each step.

        With ``--all-orders`` it lists the final weights that the orders lead to, and with no steps the rows'
        scores.
        """
        view = self._view
        if self._endings:
            return view.endings_section(self._endings)[-1]
        if not view.run.steps:
            return view.score_table(labelled=bool(view.setup.signs))
        return view.table(self._extras.average, self._extras.pocket, split=True)

    def json(self) -> dict[str, Any]:
        """Return the run as the data that ``trace --json`` prints."""
        facts = trace_json.of_neuron(self._view.run, self._extras.pocket, self._extras.voted)
        if self._endings:
            facts["endings"] = [ending._asdict() for ending in self._endings]
        return facts

    def page(self) -> str:
        """Return the HTML page that plays the perceptron's run."""
        from rosenblatt.course.views import player  # only a page needs Jinja

        return player.page(self._view, self._extras.average, self._extras.pocket)


class NetworkForms:
    """A run of the logistic neuron or a network, with a method for each output format of ``trace``.

    Making one trains on ``setup``. Then ``document`` gives the steps for the terminal, Markdown or LaTeX,
    ``table`` for CSV, ``json`` as data, and ``page`` as HTML. Flags in ``extras`` that only a perceptron has
    are refused.
    """

    def __init__(self, setup: NetworkSetup, extras: TraceExtras, say: Words) -> None:
        perceptron_flag = extras.first_flag("average", "pocket", "voted", "all_orders")
        if perceptron_flag:
            raise Refusal("not_for_networks", flag=perceptron_flag)
        self._extras = extras
        self._view = NetworkView(network_run.train(setup), say)

    def document(self) -> Document:
        """Return the whole trace, for the terminal, Markdown or LaTeX."""
        return self._view.document(self._extras.explain)

    def table(self) -> Grid:
        """Return the table for ``--csv``, with a line for each step and a column for every number."""
        return self._view.table()

    def json(self) -> dict[str, Any]:
        """Return the run as the data that ``trace --json`` prints."""
        return trace_json.of_network(self._view.run)

    def page(self) -> str:
        """Return the HTML page that draws the network and plays its run."""
        from rosenblatt.course.views import network_player  # only a page needs Jinja

        return network_player.page(self._view)
