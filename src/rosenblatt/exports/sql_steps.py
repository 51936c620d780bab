"""Named SQL expressions that build on each other, written as a chain of SELECTs that work each out once."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from rosenblatt.exports.sql_syntax import INPUT, identifier

ROW = identifier("rosenblatt row")
_NAME = re.compile(r"\b[a-z][a-z0-9]*_\d+\b")


class Reading(NamedTuple):
    """The SQL for one parsed cell: its value, and the condition that parsing failed."""

    value: str  # the SQL of its value, which is NULL for a gap
    is_unread: str  # the SQL condition that the cell was not understood


class Steps:
    """Collects "steps": named SQL expressions, each of which may refer to earlier ones by name.

    SQL has no variables, so ``clauses`` writes them as a chain of SELECTs that computes each step once.
    """

    def __init__(self) -> None:
        self._sql: dict[str, str] = {}
        self._sources: set[str] = set()  # the steps that read the user's table

    def add(self, name: str, sql: str) -> str:
        """Add a step, whose name is a word and a number, such as ``text_3``. Return that name."""
        assert _NAME.fullmatch(name) and name not in self._sql
        self._sql[name] = sql
        return name

    def add_source(self, name: str, sql: str) -> str:
        """Add a step that reads the user's table, and no other step. Return its name."""
        self._sources.add(name)
        return self.add(name, sql)

    def of_column(self, number: int) -> "ColumnSteps":
        """Return a way to add steps whose names end in a column's ``number``."""
        return ColumnSteps(self, number)

    def _named_in(self, sql: str) -> set[str]:
        return {name for name in _NAME.findall(sql) if name in self._sql}

    def _selects(self, results: Mapping[str, str]) -> list[list[str]]:
        """Return the select list of each SELECT in the chain that computes the ``results``, first to last.

        A step is computed just before its first use, and passed on only until its last, since databases limit
        the number of columns. Steps that no result needs are left out.
        """
        names = list(self._sql)
        position_of = {name: n for n, name in enumerate(names)}
        # Both count SELECTs back from the last, which is 0.
        made_in = dict.fromkeys(self._named_in(" ".join(results.values())), 1)
        kept_until = dict(made_in)
        for name in reversed(names):
            if name in made_in and name not in self._sources:
                next_back = made_in[name] + 1
                for used in self._named_in(self._sql[name]):
                    if position_of[used] < position_of[name]:  # any other is part of a user's text
                        made_in[used] = max(made_in.get(used, 0), next_back)
                        kept_until[used] = min(kept_until.get(used, next_back), next_back)
        first = max(made_in.values(), default=0)
        selects: list[list[str]] = [[ROW] for _ in range(first + 1)]
        selects[0] += [f"{sql} AS {name}" for name, sql in results.items()]
        for name in filter(made_in.__contains__, names):
            made = first if name in self._sources else made_in[name]
            selects[made].append(f"{self._sql[name]} AS {name}")
            for carrying in selects[kept_until[name] : made]:
                carrying.append(name)
        return selects[::-1]

    def clauses(self, results: Mapping[str, str], last_name: str) -> list[str]:
        """Return the clauses of an SQL WITH that computes the ``results``, a dict from names to SQL.

        The last clause is called ``last_name``, and has the row number and a column for each result.
        """
        selects = self._selects(results)
        names = [identifier(f"rosenblatt step {n}") for n in range(1, len(selects))] + [last_name]
        queries = []
        for source, entries in zip([INPUT, *names], selects):
            listed = ",\n  ".join(entries)
            queries.append(f"SELECT\n  {listed}\n  FROM {source}")
        # This adds no row. Without it, SQLite 3.40 expects next to none, and joins them in quadratic time.
        queries[-1] += f"\n  UNION ALL SELECT {ROW}{', NULL' * len(results)} FROM {INPUT} WHERE {ROW} < 0"
        # Unless it is MATERIALIZED, a SELECT is merged into the next, which repeats a step at each use.
        return [f"{name} AS MATERIALIZED ({query})" for name, query in zip(names, queries)]


class ColumnSteps(NamedTuple):
    """Adds named SQL expressions for one column of the table, whose number ends each name.

    For column 3, ``step("text", sql)`` adds the expression and returns its name, ``text_3``.
    """

    steps: Steps
    number: int

    def __call__(self, word: str, sql: str) -> str:
        return self.steps.add(f"{word}_{self.number}", sql)

    def source(self, word: str, sql: str) -> str:
        """Add a step that reads the user's table, and return its name."""
        return self.steps.add_source(f"{word}_{self.number}", sql)
