"""Each heuristic has a file from which it drops something, and a near miss that it keeps whole."""

import warnings

import pytest
from samples import write

from rosenblatt import read_table, train
from rosenblatt.formats.tidy import header_rules, summary_rules
from rosenblatt.tables import identifiers

HEADER = "g,a,b,y\n"
BODY = "".join(f"{'EW'[n % 2]},{n * 7 % 11 + 1},{n * 5 % 13 + 0.5},{'pq'[n % 3 % 2]}\n" for n in range(12))
SUMS = [sum(float(line.split(",")[j]) for line in BODY.splitlines()) for j in (1, 2)]
TABLE, WORDS = HEADER + BODY, "red,small\nblue,large\ngreen,tiny\n"

# rule: (a file that has 12 rows once the rule has applied, a near miss, the rows of that)
ROWS = {
    "comment_above": ("# 1,2,3,4,5\n" + TABLE, "#,a,b,y\n" + BODY, 12),
    "short_title": ("2024\n" + BODY, "E,1,2,p\n" + BODY, 13),
    "padded_title": ("Sales,,,\n" + BODY, "7,,,\n" + "3,1,2,0\n" * 12, 13),
    "unlike_the_data": (TABLE, "W,3,4,q\n" + BODY, 13),
    "rising_figures_and_a_stranger": (
        "1,5,7,kind\n" + "2,1,3,0\n4,2,2,1\n" * 6,
        "1,5,7,0\n" + "2,1,3,0\n4,2,2,1\n" * 6,
        13,
    ),
    "words_above_words": ("colour,size\n" + "".join(f"c{n}x,s{n}x\n" for n in range(12)), WORDS * 4, 12),
    "words_over_figures": (
        HEADER + "region,metres a second,kilograms each,kind\n" + BODY,
        HEADER + "E,n.a.,3,p\n" + BODY,
        13,
    ),
    "spelled_as_units": (HEADER + ",(kg),,\n" + BODY, HEADER + "E,not measured,,p\n" + BODY, 13),
    "comment_line": (TABLE + "# checked\n" + "\n", TABLE + "#7,1,2,p\n", 13),
    "short_total": (TABLE + "Total,5\n", TABLE + "Totem,5,1,p\n", 13),
    "short_remark": (TABLE + "Source: our books\n", TABLE + "Source: our books,1,2,p\n", 13),
    "named_total": (TABLE + "Subtotal,1,2,\n", HEADER + "Total,1,2,p\n" + BODY, 13),
    "lone_summary_at_end": (TABLE + "Average,1,2,\n", TABLE + "Average,1,2,p\n", 13),
    "sums_the_rest": (TABLE + ",{},{},\n".format(*SUMS), TABLE + ",1,2,p\n", 13),
    "closing_remark": (TABLE + "* figures are rounded,,,\n", TABLE + "E,,,\n", 13),
}
# rule: (a first column that it leaves out, one that stays), each with its name first
COLUMNS = {
    "named_like_an_id": (["user_id", *range(900, 0, -30)], ["age", *range(900, 0, -30)]),
    "long_serial_number": (["", *range(90_000, 60_000, -1000)], ["", *range(900, 600, -10)]),
    "row_counter": (["n", *range(1, 31)], ["n", *range(2, 62, 2)]),
    "unique_words": (["ref", *(f"k{n}x" for n in range(30))], ["ref", *(f"k{n % 5}x" for n in range(30))]),
}
LISTS = [
    (header_rules, "TITLE_RULES"),
    (header_rules, "HEADER_RULES"),
    (header_rules, "UNIT_RULES"),
    (summary_rules, "RAGGED_RULES"),
    (summary_rules, "SUSPECT_RULES"),
    (identifiers, "ID_RULES"),
]


@pytest.fixture
def applied(monkeypatch):
    """The names of the rules that have applied."""
    names = set()

    def spy(rule):
        def spied(case):
            verdict = rule(case)
            if verdict is not None and verdict is not False:
                names.add(rule.__name__)
            return verdict

        return spied

    for module, name in LISTS:
        rules = getattr(module, name)
        spies = {spy(r): rules[r] for r in rules} if isinstance(rules, dict) else tuple(map(spy, rules))
        monkeypatch.setattr(module, name, spies)
    return names


def rows_of(text):
    write("t", text)
    with warnings.catch_warnings(action="ignore"):
        return len(read_table("t"))


def test_every_rule_has_its_cases():
    rules = {rule.__name__ for module, name in LISTS for rule in getattr(module, name)}
    assert rules == {*ROWS, *COLUMNS, "expected_names"}


@pytest.mark.parametrize("rule", ROWS)
def test_rules_for_rows(rule, applied):
    dropped, kept, rows = ROWS[rule]
    assert rows_of(kept) == rows and rule not in applied
    assert rows_of(dropped) == 12 and rule in applied


def test_a_named_label_finds_its_header(applied):
    write("t", "7,y\n" + "1,y1\n2,y2\n3,y3\n")
    assert train("t", label="2").scores["training_rows"] == 4 and "expected_names" not in applied
    assert train("t", label="y").scores["training_rows"] == 3 and "expected_names" in applied


@pytest.mark.parametrize("rule", COLUMNS)
def test_rules_for_ids(rule, applied):
    def is_left_out(cells):
        write(
            "t",
            f"{cells[0]},x,y\n" + "".join(f"{c},{n % 4},{'pq'[n % 2]}\n" for n, c in enumerate(cells[1:])),
        )
        return len(train("t").model.columns_) == 1

    dropped, kept = COLUMNS[rule]
    assert not is_left_out(kept) and rule not in applied
    assert is_left_out(dropped) and rule in applied
