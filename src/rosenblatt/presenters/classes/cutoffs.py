"""The tables and sentences that help to choose a classifier's cutoff.

A "budget" is a share of the rows that a user can afford to act on, such as the likeliest 5%. The "trial fit"
is the model that was trained without the held-out rows, and scored on them.

A line of ``facts["cutoffs"]`` or ``facts["budgets"]`` describes the rows that one cutoff flags as positive.
A line of ``facts["coverages"]`` describes the rows that are sure enough to answer at one probability.
"""

from math import log10

from rosenblatt.display.document import Document, Grid, number, percent
from rosenblatt.tasks.cutoff import goal_of
from rosenblatt.wording.words import Words

_NOTABLE_PRICE = 0.001  # a cutoff that costs less accuracy gets no remark
_ALL_ROWS = 0.999  # a cutoff that flags this share of the rows is useless
_SAME_BUDGET = 0.08  # two budgets that differ by less than this part of one are the same
_FEWEST_FLAGGED = 10  # two rows that are both right would promise a precision of 100%


def _probability_text(probability: float) -> str:
    """Return a probability with three digits, or more near 1, where cutoffs differ only in late digits."""
    leading_nines = int(-log10(max(1 - probability, 1e-12)))
    return number(probability, f".{max(3, leading_nines + 2)}g")


def _threshold_cell(line: dict, key: str, facts: dict, say: Words) -> str:
    """Return the table cell for a line's probability threshold, marked if it is the model's own.

    ``key`` is "cutoff" or "sure_from". The lines were measured on a model trained without the held-out rows,
    whose threshold may differ from the final model's. The marked line shows the final one, so that users see
    only one.
    """
    if not line.get("in_use"):
        return _probability_text(line[key])
    return say("in_use", number(facts[key] or line[key], ".6g"))


def _in_order(lines: list[dict], facts: dict) -> list[dict]:
    """Return the lines of a cutoff table without those that would appear out of order.

    The line in use was measured at one cutoff, but is printed with the final model's, which may differ. Lines
    whose cutoff lies between the two are dropped.
    """
    in_use = [line["cutoff"] for line in lines if line.get("in_use")]
    if not in_use or facts["cutoff"] is None:
        return lines
    low, high = sorted([in_use[0], facts["cutoff"]])
    return [line for line in lines if line.get("in_use") or not low <= line["cutoff"] <= high]


def _budgets_with_line_in_use(facts: dict) -> list[dict]:
    """Return the table lines for flagging the top 1%, 2% and so on, plus one for the model's own cutoff.

    That cutoff is 0.5 unless another was set. Its line replaces any that flags nearly the same share of rows.
    """
    cutoffs = facts["cutoffs"]
    in_use = [line for line in cutoffs if line["in_use"]] or [
        line for line in cutoffs if line["cutoff"] == 0.5
    ]
    if not in_use or not in_use[0]["flagged"]:
        return facts["budgets"]
    share = in_use[0]["share"]
    others = [line for line in facts["budgets"] if abs(line["share"] - share) > _SAME_BUDGET * share]
    lines = [*others, in_use[0] | {"in_use": True}]
    return _in_order(sorted(lines, key=lambda line: line["share"]), facts)


def file_rows(facts: dict) -> int:
    """Return the number of rows in the whole scored file, even if only its held-out rows were scored."""
    is_training_file = facts["scored_on"].kind not in ("on_test", "on_rows")
    return facts.get("training_rows", facts["rows"]) if is_training_file else facts["rows"]


def _whole_percent(share: float) -> str:
    """Format a share as a whole percentage, without rounding it to none or to all."""
    if 0 < share <= 0.005:
        return "<1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{share:.0%}"


def budgets(facts: dict, say: Words) -> Document:
    """Return a table of what flagging the likeliest 1%, 2% and so on of the rows would find.

    Counts are scaled to the whole file. A sentence follows on the line of the model's own cutoff.
    """
    total = file_rows(facts)
    lines = _budgets_with_line_in_use(facts)
    header = [
        say("head_taken"),
        say("head_of_them", facts["positive"]),
        say("head_found"),
        say("head_cutoff"),
    ]
    rows = []
    for line in lines:
        taken = round(total * line["share"])
        right = round(taken * line["precision"])
        rows.append(
            [
                say("count_and_share", taken, percent(line["share"])),
                say("count_and_share", right, _whole_percent(line["precision"])),
                _whole_percent(line["recall"]),
                _threshold_cell(line, "cutoff", facts, say),
            ]
        )
    marked = [row for row, line in enumerate(lines) if line.get("in_use")]
    document: Document = [Grid(header, rows, left=(), marked=marked, wraps=True)]
    if marked:
        sentences = [say("budget_in_use", facts["positive"])]
        goal = goal_of(facts.get("goal"))
        if goal and not goal.is_fixed and not goal.marks_sure_rows:
            sentences.append(say(f"goal_{goal.kind}", goal.level, facts["positive"]))
        document.append(" ".join(sentences))
    return document


def _flagging_table(lines: list[dict], facts: dict, say: Words) -> Grid:
    """Return a table of cutoffs, each with its share of rows flagged, its precision, recall and lift."""
    header = [say("head_share"), say("head_cutoff"), say("head_right"), say("head_found"), say("head_lift")]
    rows = [
        [
            percent(line["share"]),
            _threshold_cell(line, "cutoff", facts, say),
            percent(line["precision"]),
            percent(line["recall"]),
            number(line["lift"], ".1f"),
        ]
        for line in lines
    ]
    marked = [row for row, line in enumerate(lines) if line.get("in_use")]
    return Grid(header, rows, left=(), marked=marked)


def round_cutoffs(facts: dict, say: Words) -> Document:
    """Return the table of precision and recall at cutoffs such as 0.3 and 0.5, and how to apply one.

    A cutoff that is not in use is left out if it flags few rows, all rows, or no more than the line above.
    """
    shown = []
    last_share = 0.0
    for line in _in_order(facts["cutoffs"], facts):
        is_informative = last_share < line["share"] < _ALL_ROWS and line["flagged"] >= _FEWEST_FLAGGED
        if is_informative or line["in_use"]:
            shown.append(line)
            last_share = line["share"]
    if not shown:
        return []
    later_half = shown[len(shown) // 2 :]
    example = next((line for line in later_half if not line["in_use"]), shown[0])
    advice = say("apply_cutoff", cutoff=_probability_text(example["cutoff"]), share=f"{example['share']:.2g}")
    return [say("cutoffs_for", facts["positive"]), _flagging_table(shown, facts, say), advice]


def coverages(facts: dict, say: Words) -> Document:
    """Return the table of how accurate the model is if it answers only the rows of which it is surest."""
    lines = facts["coverages"]
    if len(lines) < 2:
        return []
    header = [say("head_answered"), say("accuracy"), say("head_handed_on"), say("head_sure_from")]
    rows = [
        [
            percent(line["share"]),
            percent(line["accuracy"]),
            percent(1 - line["share"]),
            _threshold_cell(line, "sure_from", facts, say),
        ]
        for line in lines
    ]
    marked = [row for row, line in enumerate(lines) if line["in_use"]]
    return [say("coverages_mean"), Grid(header, rows, left=(), marked=marked), say("apply_coverage")]


def cutoff_price(facts: dict, say: Words) -> list[str]:
    """Return a sentence that the model's cutoff gives up accuracy on purpose, if it gives up any."""
    without_cutoff = facts["accuracy_without_cutoff"]
    if without_cutoff is None or without_cutoff - facts["accuracy"] < _NOTABLE_PRICE:
        return []
    return [say("cutoff_price", without_cutoff, facts["positive"])]


def sure_rows(facts: dict, say: Words) -> list[str]:
    """Return a sentence on the rows that the model marks as sure, if it was trained with an accuracy goal."""
    sentences = []
    for line in facts["coverages"]:
        if line["in_use"]:
            sentence = say("sure_rows", **line) if line["share"] else say("none_sure")
            sentences.append(sentence)
    if facts["unseen_labels"] and facts["unseen_sure"] is not None:
        share = facts["unseen_sure"] / facts["unseen_labels"]
        sentences.append(say("unseen_sure", rows=facts["unseen_labels"], share=share))
    return sentences
