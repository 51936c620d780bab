"""What ``train``, ``evaluate`` and ``inspect`` print, given the ``facts`` that their ``--json`` prints."""

from typing import TYPE_CHECKING

from rosenblatt.display.document import Document, Grid, Lines, Title, factor, number, percent
from rosenblatt.model import algorithms
from rosenblatt.tasks.registry import task_named
from rosenblatt.wording.words import Words

if TYPE_CHECKING:
    from rosenblatt.presenters.parts import Results

# The most rows of each table. ``--json`` has the rest.
_LISTED_COLUMNS = 100
_LISTED_GROUPS = 50
_LISTED_DRIFTS = 20
_WIDE_LEAD = 0.1  # over a constant guess: in accuracy, or as a share of its error
_FEW_ROWS = 100
_SMALL_EFFECT = 0.01  # three decimals would not tell smaller ones apart
# A model from a later release may have another reason, which is then shown as it is.
_WORDED_STOP_REASONS = ("converged", "stalled", "max_iter", "early_stopping", "solved", "unsolved")


def _presenter(facts: dict) -> "Results":
    """Return the presenter's ``results`` module for the task (classes or amount) that ``facts`` names."""
    return task_named(facts["task"]).presenter.results


def is_no_better_than_guessing(facts: dict) -> bool:
    """Return True if the scores show the model to be no better than a constant guess.

    If they cannot tell, as on training rows, the answer is False.
    """
    return facts["beats_guessing"] is False


def may_be_luck(facts: dict) -> bool:
    """Return True if the model is far ahead of a constant guess, but on too few rows to rule out luck."""
    if facts["beats_guessing"] is None or facts.get("beats_baseline", facts["beats_guessing"]):
        return False
    if "baseline_mae" in facts:
        return facts["rows"] < _FEW_ROWS and facts["mae"] < (1 - _WIDE_LEAD) * facts["baseline_mae"]
    return facts["rows"] < _FEW_ROWS and facts.get("accuracy", 0) >= facts.get("baseline", 1) + _WIDE_LEAD


def backtest_line(facts: dict, say: Words) -> str:
    """Return the sentence on a model's backtest: from how many cut-off times it forecast, and how far."""
    if facts["scored_on"].kind == "on_later_groups":
        return say("backtest_groups_line", **facts)
    time = facts["time"]
    if not time or not time["tested_ahead"]:
        return say("backtest_line", **facts)
    return say("backtest_ahead_line", ahead=time["tested_ahead_in_words"], **facts)


def scores(facts: dict, say: Words) -> Document:
    """Return a model's scores on labelled rows: the headline figures, and then the task's tables."""
    presenter = _presenter(facts)
    lines = presenter.headline(facts, say)
    if may_be_luck(facts):
        lines.insert(1, say("verdict_too_few", facts["rows"]))
    elif is_no_better_than_guessing(facts):
        lines.insert(1, say("no_better_line"))
    if "origins" in facts:
        lines.append(backtest_line(facts, say))
    if facts["weighted"] and not facts.get("counted"):
        lines.append(say("weighted_line"))
    return [Lines(lines), *presenter.tables(facts, say)]


def groups(facts: dict, say: Words) -> Document:
    """Return the section of ``evaluate --by`` with each group's scores, or nothing without that flag."""
    if "groups" not in facts:
        return []
    shown = [
        {**group, "group": say("named", name=group["group"])} for group in facts["groups"][:_LISTED_GROUPS]
    ]
    document = [Title(say("by_group", facts["by"])), *_presenter(facts).groups(shown, facts, say)]
    if len(shown) < len(facts["groups"]):
        document.append(say("more_in_json", len(facts["groups"]) - len(shown)))
    return document


def versus(facts: dict, say: Words) -> Document:
    """Return the section of ``evaluate --against`` that compares two models, or nothing without that flag."""
    if "against" not in facts:
        return []
    findings = _presenter(facts).versus(facts["against"], facts["rows"], say)
    return [Title(say("against_old")), *findings, say("fair_if_unseen")]


def drift(facts: dict, say: Words) -> Document:
    """Return the section that says how far each column's values have moved from those of training."""
    title = Title(say("drift"))
    entries = facts["drift"]
    if entries is None:
        return [title, say("drift_unknown")]
    if not entries:
        return [title, say("drift_of_text")]
    shown = entries[:_LISTED_DRIFTS]
    drifted_count = len([entry for entry in entries if entry["drifted"]])
    text = say("drift_line", drifted_count, len(entries))
    if len(shown) < len(entries):
        text += " " + say("drift_cut", len(shown))
    header = [say("head_column"), say("head_distance"), say("head_change")]
    rows = [[entry["column"], percent(entry["distance"]), say.message(entry["change"])] for entry in shown]
    drifted_rows = [row for row, entry in enumerate(shown) if entry["drifted"]]
    shades = {(row, 1): -shown[row]["distance"] for row in drifted_rows}
    return [title, text, Grid(header, rows, left=(0, 2), marked=drifted_rows, shades=shades, wide=True)]


def evaluated(facts: dict, say: Words) -> Document:
    """Return all that ``evaluate`` prints: the scores, or for rows without labels the columns' drift."""
    if "scored_on" not in facts:
        return [say("drift_alone", facts["rows"]), *drift(facts, say)]
    return [*scores(facts, say), *groups(facts, say), *versus(facts, say)]


def _kind_name(kind: str, say: Words) -> str:
    """Return the reader's word for a kind of column, such as "number" or "category"."""
    return say(f"kind_{kind.replace(' ', '_')}")


def _stop_line(facts: dict, say: Words) -> str:
    """Return the line that says why training ended, and after how many epochs."""
    reason = facts["stop_reason"]
    if reason in _WORDED_STOP_REASONS:
        reason = say(f"stop_{reason}", facts["epochs"])
    return say("stop_line", reason)


def _with_learner_name(facts: dict, say: Words) -> dict:
    """Return the facts with "learner_name": the algorithm in words, which Korean prefers to its class."""
    for algorithm in algorithms.ALGORITHMS:
        if facts["algorithm"] in map(algorithm.class_name_for, algorithm.estimators):
            return {**facts, "learner_name": say(algorithm.title)}
    return {**facts, "learner_name": facts["algorithm"]}


def about_model(facts: dict, say: Words) -> list[str]:
    """Return the lines that say what kind of model this is, and how it decides."""
    return _presenter(facts).about_model(_with_learner_name(facts, say), say)


def training(facts: dict, say: Words) -> list[str]:
    """Return the lines that describe a training run: its rows, its columns, its terms and why it ended."""
    lines = [_presenter(facts).learned_from(_with_learner_name(facts, say), say)]
    names_by_kind: dict[str, list[str]] = {}
    for column in facts["columns"]:
        names_by_kind.setdefault(column["kind"], []).append(column["name"])
    for kind, names in names_by_kind.items():
        lines.append(say("columns_line", _kind_name(kind, say).capitalize(), names))
    if facts["terms"] != "linear":
        lines.append(say(f"terms_{facts['terms']}", len(facts["pairs"])))
    for column in facts["columns"]:
        if column["detail"].kind == "detail_time":
            lines.append(say("time_line", **column))
    return [*lines, _stop_line(facts, say)]


def trained(facts: dict, say: Words) -> Document:
    """Return all that ``train`` prints: what was learned from, the scores, and perhaps advice on terms."""
    document = [Lines(training(facts, say)), *scores(facts, say)]
    if facts["suggests_terms"] and not _presenter(facts).is_nearly_perfect(facts):
        document.append(say("try_terms"))
    return document


def effects(facts: dict, top: int, say: Words) -> Document:
    """Return a table of the ``top`` columns and pairs by their mean effect on the score. 0 lists all."""
    entries = facts["effects"][: top or None]
    if not entries:
        return []
    text = say("effects_line", say("in_" + facts["effects_in"].replace("-", "_")))
    if len(entries) < len(facts["effects"]):
        text += " " + say("strongest_of", len(entries), len(facts["effects"]))
    strongest = entries[0]["mean_effect"]
    number_format = ",.3f" if strongest >= _SMALL_EFFECT else ".3g"
    rows = []
    for entry in entries:
        size = number(entry["mean_effect"], number_format)
        if facts["effects_in"] == "factor":
            size = factor(round(entry["mean_effect"], 4), 3)
        rows.append([" & ".join(entry["columns"]), size])
    shades = {(row, 1): entry["mean_effect"] / (strongest or 1) for row, entry in enumerate(entries)}
    return [text, Grid([say("head_column"), say("head_effect")], rows, shades=shades)]


def weights(output: dict, say: Words) -> Document:
    """Return a table of one output's strongest weights. ``output`` is an entry of ``facts["weights"]``."""
    entries = output["weights"]
    sentence = "weights_line"
    header = [say("head_feature"), say("head_weight")]
    rows = [
        [say.feature(entry["feature"], entry["column"]), number(entry["weight"], "+.4g")] for entry in entries
    ]
    if any(entry["per_unit"] is not None for entry in entries):  # some features are standardised numbers
        sentence = "weights_in_units"
        header.append(say("head_per_unit"))
        for cells, entry in zip(rows, entries):
            per_unit = " " if entry["per_unit"] is None else number(entry["per_unit"], "+.4g")
            cells.append(per_unit)
    # A negative shade is orange, which in the figures too means a higher score.
    shades = {(row, 1): -entry["weight"] / abs(entries[0]["weight"]) for row, entry in enumerate(entries)}
    return [say(sentence, len(entries), **output), Grid(header, rows, shades=shades)]


def columns(facts: dict, most: int | None, say: Words) -> Document:
    """Return a table of how each column was read, with up to ``most`` rows. None lists all."""
    if not facts["columns"]:
        return []
    header = [say("head_column"), say("head_read_as"), say("head_features"), say("head_detail")]
    rows = [
        [
            column["name"],
            _kind_name(column["kind"], say),
            f"{column['features']:,}",
            say.message(column["detail"]),
        ]
        for column in facts["columns"][:most]
    ]
    document: Document = [Grid(header, rows, left=(0, 1, 3), wide=True)]
    if len(rows) < len(facts["columns"]):
        document.append(say("more_in_json", len(facts["columns"]) - len(rows)))
    return document


def inspection(facts: dict, top: int, say: Words) -> Document:
    """Return what ``inspect`` prints before any scorecard: settings, columns, ``top`` effects and weights."""
    settings = ", ".join(f"{name}={value}" for name, value in facts["settings"].items())
    lines = [
        *about_model(facts, say),
        say("settings_line", settings),
        _stop_line(facts, say),
    ]
    if facts["index_base"] is not None:
        lines.append(say("index_base_line", facts["index_base"]))
    document = [Lines(lines), *columns(facts, _LISTED_COLUMNS, say), *effects(facts, top, say)]
    has_trend = any(column["detail"].kind == "detail_time" for column in facts["columns"])
    if facts["terms"] == "linear" and not has_trend:  # the weight of one knot of a curve says nothing
        for output in facts["weights"]:
            document += weights(output, say)
    return document
