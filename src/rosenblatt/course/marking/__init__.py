"""Marking students' tables of steps against the true run.

A file goes through these modules in turn. Start at ``tables``.

1. ``classwork`` tells from a file's name whose it is, and ``problems`` loads the sheet that it answers.
2. ``answer_files`` finds the tables in the file, and ``matching`` finds the problem that each answers.
3. ``headings`` and ``answers`` read a table's cells, and ``placing`` finds the step of each line.
4. ``tables`` marks it, by ``exact_marking`` or ``rounded_marking``, and gives ``marks.Marks``.

The file that a sheet's page saves has every problem in it. ``homework`` reads it, and marks it by ``tables``
and ``short_problems``. For a practice sheet, ``expectations`` lists beforehand what those would accept.

The *key* is the true run's table. A cell *follows* if it differs from the key, but is what the rule gives
from the student's own earlier cells. It then earns its point. A *slip* is a common mistaken rule.
"""
