"""What train, evaluate and inspect say. Each takes the facts that ``--json`` prints."""

from typing import TYPE_CHECKING

from rosenblatt.display.document import Document, Grid, Lines, Title, percent
from rosenblatt.tasks.registry import task_named
from rosenblatt.wording.words import Words

if TYPE_CHECKING:
    from rosenblatt.presenters.parts import Results

_LISTED_COLUMNS = 100
_LISTED_GROUPS = 50
_LISTED_DRIFTS = 20
_SMALL_EFFECT = 0.01  # three decimals would not tell smaller ones apart


def _of_task(facts: dict) -> "Results":
    """Return the part of the task's presenter that words its results."""
    return task_named(facts["task"]).presenter.results


def scores(facts: dict, say: Words) -> Document:
    task = _of_task(facts)
    lines = task.headline(facts, say)
    if facts["beats_guessing"] is False:
        lines.insert(1, say("no_better_line"))
    if facts["weighted"]:
        lines.append(say("weighted_line"))
    return [Lines(lines), *task.tables(facts, say)]


def groups(facts: dict, say: Words) -> Document:
    if "groups" not in facts:
        return []
    every = [{**group, "group": say("named", name=group["group"])} for group in facts["groups"]]
    document = [
        Title(say("by_group", facts["by"])),
        *_of_task(facts).groups(every[:_LISTED_GROUPS], facts, say),
    ]
    return (
        [*document, say("more_in_json", len(every) - _LISTED_GROUPS)]
        if len(every) > _LISTED_GROUPS
        else document
    )


def versus(facts: dict, say: Words) -> Document:
    if "against" not in facts:
        return []
    findings = _of_task(facts).versus(facts["against"], facts["rows"], say)
    return [Title(say("against_old")), *findings, say("fair_if_unseen")]


def drift(facts: dict, say: Words) -> Document:
    title = Title(say("drift"))
    entries = facts["drift"]
    if not entries:
        return [title, say("drift_unknown" if entries is None else "drift_of_text")]
    shown = entries[:_LISTED_DRIFTS]
    rows = [[entry["column"], percent(entry["distance"]), say.message(entry["change"])] for entry in shown]
    header = [say("head_column"), say("head_distance"), say("head_change")]
    drifted = [n for n, entry in enumerate(shown) if entry["drifted"]]
    text = say("drift_line", sum(entry["drifted"] for entry in entries), len(entries))
    if len(shown) < len(entries):
        text += " " + say("drift_cut", len(shown))
    shades = {(n, 1): -shown[n]["distance"] for n in drifted}
    return [title, text, Grid(header, rows, (0, 2), marked=drifted, shades=shades, wide=True)]


def evaluated(facts: dict, say: Words) -> Document:
    if "scored_on" not in facts:
        return [say("drift_alone", facts["rows"]), *drift(facts, say)]
    return [*scores(facts, say), *groups(facts, say), *versus(facts, say)]


def _kind(kind: str, say: Words) -> str:
    return say(f"kind_{kind.replace(' ', '_')}")


def _stop(facts: dict, say: Words) -> str:
    known = facts["stop_reason"] in (
        "converged",
        "stalled",
        "max_iter",
        "early_stopping",
        "solved",
        "unsolved",
    )
    return say(
        "stop_line", say(f"stop_{facts['stop_reason']}", facts["epochs"]) if known else facts["stop_reason"]
    )


def training(facts: dict, say: Words) -> list[str]:
    lines = [_of_task(facts).learned_from(facts, say)]
    for kind in dict.fromkeys(column["kind"] for column in facts["columns"]):
        names = [column["name"] for column in facts["columns"] if column["kind"] == kind]
        lines.append(say("columns_line", _kind(kind, say).capitalize(), names))
    if facts["terms"] != "linear":
        lines.append(say(f"terms_{facts['terms']}", len(facts["pairs"])))
    return [*lines, _stop(facts, say)]


def trained(facts: dict, say: Words) -> Document:
    document = [Lines(training(facts, say)), *scores(facts, say)]
    if facts["suggests_terms"] and not _of_task(facts).is_nearly_perfect(facts):
        document.append(say("try_terms"))
    return document


def effects(facts: dict, top: int, say: Words) -> Document:
    entries = facts["effects"][: top or None]
    if not entries:
        return []
    form = ",.3f" if entries[0]["mean_effect"] >= _SMALL_EFFECT else ".2e"
    rows = [[" & ".join(entry["columns"]), format(entry["mean_effect"], form)] for entry in entries]
    shades = {
        (n, 1): entry["mean_effect"] / (entries[0]["mean_effect"] or 1) for n, entry in enumerate(entries)
    }
    unit = say("in_" + facts["effects_in"].replace("-", "_"))
    grid = Grid([say("head_column"), say("head_effect")], rows, shades=shades)
    text = say("effects_line", unit)
    if len(entries) < len(facts["effects"]):
        text += " " + say("strongest_of", len(entries), len(facts["effects"]))
    return [text, grid]


def weights(table: dict, say: Words) -> Document:
    entries = table["weights"]
    header = [say("head_feature"), say("head_weight")]
    rows = [[say.feature(e["feature"], e["column"]), f"{e['weight']:+.4g}"] for e in entries]
    units = any(entry["per_unit"] is not None for entry in entries)
    if units:
        header.append(say("head_per_unit"))
        for row, entry in zip(rows, entries):
            row.append(" " if entry["per_unit"] is None else f"{entry['per_unit']:+.4g}")
    # Orange raises the score, as in the figures.
    shades = {(n, 1): -entry["weight"] / abs(entries[0]["weight"]) for n, entry in enumerate(entries)}
    return [
        say("weights_in_units" if units else "weights_line", len(entries), **table),
        Grid(header, rows, shades=shades),
    ]


def columns(facts: dict, most: int | None, say: Words) -> Document:
    rows = [
        [c["name"], _kind(c["kind"], say), f"{c['features']:,}", say.message(c["detail"])]
        for c in facts["columns"]
    ]
    header = list(map(say, ("head_column", "head_read_as", "head_features", "head_detail")))
    document: Document = [Grid(header, rows[:most], (0, 1, 3), wide=True)] if rows else []
    return [*document, say("more_in_json", len(rows) - most)] if most and len(rows) > most else document


def inspection(facts: dict, top: int, say: Words) -> Document:
    settings = ", ".join(f"{name}={value}" for name, value in facts["settings"].items())
    lines = [
        *_of_task(facts).about_model(facts, say),
        say("settings_line", settings),
        _stop(facts, say),
    ]
    if facts["index_base"] is not None:
        lines.append(say("index_base_line", facts["index_base"]))
    document = [Lines(lines), *columns(facts, _LISTED_COLUMNS, say), *effects(facts, top, say)]
    if facts["terms"] == "linear":  # the weight of one knot says nothing
        document += [block for table in facts["weights"] for block in weights(table, say)]
    return document
