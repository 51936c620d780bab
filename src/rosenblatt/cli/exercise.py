"""``rosenblatt exercise``."""

from itertools import islice
from pathlib import Path
from typing import Annotated

from rosenblatt import limits, rule
from rosenblatt.cli import conventions, flags, output
from rosenblatt.cli.flags import Text, option

_KINDS_HELP = "Some of score, labels, update, trace, order, average, separable, concepts. Default: all."


def exercise(
    folder: Annotated[
        str, option("-o", "--output", value="DIR", help="Gets the folders teacher and student.")
    ],
    count: Annotated[int, option(value="N", min=1, max=limits.SHEETS, help="How many different sheets.")] = 1,
    kinds: Annotated[Text, option(value="A,B", help=_KINDS_HELP)] = None,
    update: conventions.Update = "margin",
    tie: conventions.Tie = "positive",
    seed: flags.Seed = 0,
    lang: flags.Lang = None,
) -> None:
    """Write exercise sheets, with worked answers for the teacher.

    \b
    Example:
      rosenblatt exercise -o week3 --count 30 --lang ko
    """
    from rosenblatt.formats import files
    from rosenblatt.lessons import exercises
    from rosenblatt.lessons.rule import Rule
    from rosenblatt.views import sheets
    from rosenblatt.views.words import Words

    rule.check_choice("--update", update, rule.Update)
    rule.check_choice("--tie", tie, rule.Tie)
    say, wanted = Words(lang), conventions.items(kinds or "") or list(exercises.KINDS)
    for kind in wanted:
        rule.check_choice("--kinds", kind, exercises.KINDS)
    wanted += ["trace"] * bool({"order", "average"} & set(wanted))  # they ask about its rows
    chosen = [kind for kind in exercises.KINDS if kind in wanted]
    check_flags = " --update error" * (update == "error") + " --tie negative" * (tie == "negative")
    texts = {
        Path(folder, name): text
        for sheet in islice(exercises.sheets(seed, Rule(update=update, tie=tie)), count)
        for name, text in sheets.files(sheet, chosen, say, f"sheet-{sheet.number:02}", check_flags)
    }
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise ValueError(
                f"{path} exists and differs, and may hold someone's work. Choose another folder."
            )
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_text(path, text)
    output.tell(
        f"Wrote {count} sheet{'s' * (count > 1)}: with answers in {Path(folder, 'teacher')}, "
        f"without in {Path(folder, 'student')}."
    )
