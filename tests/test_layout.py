"""What holds the layout beyond import-linter: private members, and the wording of every message."""

import ast
import graphlib
import inspect
import re
from collections import defaultdict
from pathlib import Path
from string import Formatter

import grimp
import pytest

import rosenblatt
from rosenblatt.model.algorithms import ALGORITHMS
from rosenblatt.tasks.registry import TASKS
from rosenblatt.wording.words import sentences

SOURCE = Path(rosenblatt.__file__).parent
TREES = {path.relative_to(SOURCE): ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}
PARTS = [path.stem for path in (SOURCE / "wording").glob("*.toml") if path.stem != "help"]
DOCUMENTED = {"_replace", "_asdict", "_fields", "_getvalue"}  # of named tuples, and of Numba


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in DOCUMENTED


def test_no_package_touches_anothers_private_member():
    defined, used = defaultdict(set), []
    for path, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                defined[path.parts[0]].add(node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                defined[path.parts[0]].add(node.id)
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
                defined[path.parts[0]].add(node.attr)
            elif isinstance(node, ast.Attribute):
                used.append((path, node.attr))
            elif isinstance(node, ast.ImportFrom):
                used += [(path, alias.name) for alias in node.names]
    foreign = [
        (path.as_posix(), name)
        for path, name in used
        if is_private(name) and name not in defined[path.parts[0]]
    ]
    # Numba has no public way to give a function another cache. test_caching.py checks that ours works.
    assert sorted(foreign) == [
        ("engine/caching/store.py", name) for name in ("_cache", "_rebuild", "_reduce")
    ]


def test_every_message_has_a_sentence():
    known = [name for part in PARTS for name in sentences(part)]
    assert len(known) == len(set(known))
    for path, tree in TREES.items():
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args):
            if re.fullmatch(r"Refusal|Message|(.*\.)?say|.*notes\.(add|warn|count)", ast.unparse(call.func)):
                first = call.args[0]
                kinds = [first.body, first.orelse] if isinstance(first, ast.IfExp) else [first]
                assert all(kind.value in known for kind in kinds if isinstance(kind, ast.Constant)), path


@pytest.mark.parametrize("part", PARTS)
def test_korean_asks_for_no_value_that_english_lacks(part):
    def fields(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name and not name.startswith("--")}

    given_to_both = {"along", "learner_name"}  # which only Korean sentences need
    for name, (english, korean) in sentences(part).items():
        assert fields(korean) <= fields(english) | given_to_both, name


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.name)
def test_an_estimator_has_its_learners_settings(algorithm):
    for task in algorithm.estimators:
        parameters = inspect.signature(algorithm.estimator_type(task)).parameters
        settings = algorithm.learner_type().settings()
        if task == "regressor":
            settings.pop("class_weight", None)
            settings["link"] = "identity"  # which is the task's
        assert {name: p.default for name, p in parameters.items()} == settings
        assert getattr(rosenblatt, algorithm.class_name_for(task)) is algorithm.estimator_type(task)


def test_no_circle_of_imports():
    """Imports inside functions count too. Those for type checkers alone do not."""
    graph = grimp.build_graph("rosenblatt", exclude_type_checking_imports=True, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()


def names_a_task(tree):
    """True if a module imports from a task's folder, or holds a task's name as a string that is no key."""
    names = [task.__module__.split(".")[2] for task in TASKS.values()]
    folders = tuple(f"rosenblatt.{layer}.{name}" for layer in ("tasks", "presenters") for name in names)
    keys = {key for node in ast.walk(tree) if isinstance(node, ast.Dict) for key in node.keys}
    keys |= {node.slice for node in ast.walk(tree) if isinstance(node, ast.Subscript)}
    return any(
        (isinstance(node, ast.ImportFrom) and node.module.startswith(folders))
        or (isinstance(node, ast.Constant) and node.value in TASKS and node not in keys)
        for node in ast.walk(tree)
    )


def test_few_files_outside_the_tasks_name_one():
    """The wings have no tasks, and mean something else by "labels" and "classes" alike."""
    outside = (path for path in TREES if path.parts[0] not in ("tasks", "presenters", "course", "tagging"))
    naming = [path.as_posix() for path in outside if names_a_task(TREES[path])]
    assert len(naming) <= 10, naming
