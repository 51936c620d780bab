"""``exercise`` and ``check``."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from rosenblatt import limits, rule
from rosenblatt.api import keywords
from rosenblatt.api.result import Result, Teller
from rosenblatt.formats import targets
from rosenblatt.formats.data import only_path, open_data
from rosenblatt.formats.table import Options, Table
from rosenblatt.lessons import answers as answer_table
from rosenblatt.lessons import conventions, exercises, marking
from rosenblatt.lessons.rule import Rule
from rosenblatt.messages import Message, Refusal
from rosenblatt.views import marks, pages, sheets
from rosenblatt.views.numbers import Numbers
from rosenblatt.views.words import Words


def exercise(
    folder: str | os.PathLike,
    *,
    count: int = 1,
    kinds: str | Sequence[str] | None = None,
    update: rule.Update = "margin",
    tie: rule.Tie = "positive",
    random_state: int = 0,
    lang: str | None = None,
) -> list[Path]:
    """Write exercise sheets into ``folder/student``, and with answers into ``folder/teacher``."""
    rule.check_choice("--update", update, rule.Update)
    rule.check_choice("--tie", tie, rule.Tie)
    rule.check_count("--count", count)
    rule.check_count("--seed", random_state, 0)
    limits.check(count, limits.SHEETS, Message("many_sheets"))
    wanted = set((conventions.items(kinds) if isinstance(kinds, str) else kinds) or exercises.KINDS)
    for kind in wanted:
        rule.check_choice("--kinds", kind, exercises.KINDS)
    if wanted & {"order", "average"}:  # they ask about its rows
        wanted.add("trace")
    say, chosen = Words(lang), [kind for kind in exercises.KINDS if kind in wanted]
    texts = {
        Path(folder, name): text
        for sheet in islice(exercises.sheets(int(random_state), Rule(update=update, tie=tie)), count)
        for name, text in sheets.files(sheet, chosen, say)
    }
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise Refusal("sheet_exists", file=str(path))
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        targets.write_text(path, text)
    return list(texts)


@keywords.spelled_out
def check(
    data: Any,
    answers: Any,
    *,
    weights: Any = None,
    bias: Any = None,
    threshold: Any = None,
    eta: Any = 1,
    update: rule.Update = "margin",
    tie: rule.Tie = "positive",
    order: Any = None,
    epochs: int | None = None,
    max_iter: int = 1000,
    label: str | int | None = None,
    positive: Any = None,
    ignore: keywords.Columns = (),
    lang: str | None = None,
    verbose: bool = False,
    **options: Unpack[keywords.Reading],
) -> Result:
    """Mark a table of steps, as ``rosenblatt check`` does. The rule is given as to ``trace``."""
    given = conventions.Conventions(
        **{name: value for name, value in locals().items() if name in _CONVENTIONS}
    )
    teller, reading = Teller(lang, verbose), Options(**keywords.for_reading(options))
    setup = conventions.set_up(only_path(data), None, reading, given, teller.notes)
    table = open_data(only_path(answers), replace(reading, header=True, missing=[""]), teller.notes)
    if not isinstance(table, Table):
        raise Refusal("no_table", file=table.name)
    marked = marking.mark(setup, answer_table.read(table, len(setup.weights)), table.where)
    teller.tell(but=("text_form",))
    scores = json.loads(json.dumps(marks.as_json(marked), default=str))
    document = marks.document(marked, teller.say, Numbers.of(setup))
    return teller.result(
        scores, document, lambda: pages.render(document, table.name, teller.say.lang), noted=False
    )


_CONVENTIONS = conventions.Conventions.__dataclass_fields__
