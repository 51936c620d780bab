"""The marks of an answer table, in words and as JSON."""

from dataclasses import asdict
from typing import Any

from rosenblatt.lessons.marking import Marks, Wrong
from rosenblatt.views.document import Document, Grid, Lines
from rosenblatt.views.numbers import Numbers
from rosenblatt.views.words import Words

_LISTED = 20


def as_json(marks: Marks) -> dict[str, Any]:
    following = sum(wrong.follows for wrong in marks.wrong)
    return {
        "correct": not marks.wrong and not marks.missing_steps,
        "cells": marks.cells,
        "right": marks.cells - len(marks.wrong),
        "following": following,
        "credit": (marks.cells - len(marks.wrong) + following) / (marks.cells + marks.missing_cells),
        "first_wrong": asdict(marks.wrong[0]) if marks.wrong else None,
        "wrong": [asdict(wrong) for wrong in marks.wrong],
        "missing_steps": marks.missing_steps,
        "slips": marks.slips,
    }


def document(marks: Marks, say: Words, show: Numbers) -> Document:
    def value(cell: Any) -> str:
        if cell is None or isinstance(cell, bool):
            return say({None: "blank", True: "update", False: "keep"}[cell])
        return cell if isinstance(cell, str) else show(cell)

    def cells(wrong: Wrong) -> list[str]:
        name = " ".join(word if word[0] in "wb" else say(word) for word in wrong.column.split())
        return [
            str(wrong.line),
            str(wrong.epoch),
            str(wrong.row),
            name,
            value(wrong.given),
            value(wrong.expected),
        ]

    unfinished = [say("unfinished", marks.missing_steps)] * bool(marks.missing_steps)
    if not marks.wrong:
        return [Lines([*unfinished, say("right_so_far" if unfinished else "all_right", marks.cells)])]
    fresh, right = [wrong for wrong in marks.wrong if not wrong.follows], marks.cells - len(marks.wrong)
    lines = [
        say("first_wrong", *cells(marks.wrong[0])),
        say(
            "credit",
            marks.cells,
            right,
            len(marks.wrong) - len(fresh),
            len(fresh),
            f"{marks.cells - len(fresh)}/{marks.cells + marks.missing_cells}",
        ),
        *unfinished,
        *(say("slip", say(f"slip_{name}")) for name in marks.slips),
    ]
    header = list(map(say, ("line", "epoch", "row", "cell", "given", "expected")))
    return [Lines(lines), *[Grid(header, list(map(cells, fresh[:_LISTED])), (3,))] * (len(fresh) > 1)]
