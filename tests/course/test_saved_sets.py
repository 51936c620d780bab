"""An exercise set that release 1.0 wrote, without its pages, is still marked and still drawn alike."""

import json
from pathlib import Path

from conftest import ROOT

SAVED = ROOT / "tests" / "cases" / "released-exercises"


def test_a_released_set_is_marked_by_its_own_rules(cli):
    keys = sorted(SAVED.glob("teacher/*key.csv"))
    assert len(keys) == 4
    for key in keys:
        result = cli.json("check", SAVED / "student" / key.name.replace("key", "data"), key)
        assert (result["correct"], result["rule_from"]) == (True, "sheet")


def test_a_seed_gives_the_sheets_that_it_gave_in_the_release(cli):
    cli("exercise -o again --kinds order,dual,logistic --update error --seed 3")
    for path in SAVED.glob("*/sheet-*"):
        assert Path("again", path.relative_to(SAVED)).read_text("utf-8") == path.read_text("utf-8")
    released = json.loads((SAVED / "teacher/rules.json").read_bytes())
    rules = json.loads(Path("again/teacher/rules.json").read_bytes())
    assert rules == {kind: released[kind] for kind in ("trace", "order", "dual", "logistic")}


def test_a_saved_set_marks_a_file_that_its_page_handed_in(cli):
    folder = ROOT / "tests" / "saved" / "version-4" / "exercises"
    problems = cli.json("check", folder, folder / "handed-in.json")["problems"]
    assert [(problem["problem"], problem["points"]) for problem in problems] == [("score", 2), ("batch", 0)]
