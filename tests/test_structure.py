"""The shape of the package: which way imports point, names, tests of a game's kind, public signatures."""

import ast
import inspect
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import eqlearn as eq

PACKAGE = Path(eq.__file__).parent
NAMESPACES = eq, eq.plots, eq.catalog, eq.sets, eq.delays, eq.learners, eq.theory
MOST_KIND_TESTS = 20


@cache
def nodes(kind):
    """Every node of this kind in the package's source, with its file."""
    return [(file, node) for file, node in all_nodes() if isinstance(node, kind)]


@cache
def all_nodes():
    trees = {file.relative_to(PACKAGE): ast.parse(file.read_bytes()) for file in PACKAGE.rglob("*.py")}
    return [(file, node) for file, tree in trees.items() for node in ast.walk(tree)]


def words(source):
    return set(re.findall(r"\w+", source if isinstance(source, str) else ast.unparse(source)))


def game_classes():
    bases = {node.name: set().union(*map(words, node.bases)) for _, node in nodes(ast.ClassDef)}
    found = {"Game"}
    while more := {name for name, parents in bases.items() if parents & found} - found:
        found |= more
    return found


@cache
def exported():
    members = (
        (f"{space.__name__}.{name}", getattr(space, name)) for space in NAMESPACES for name in space.__all__
    )
    return {name: member for name, member in members if callable(member)}


def public_calls():
    """Exported functions, and the constructors and public methods of exported classes."""
    for name, member in exported().items():
        if not inspect.isclass(member):
            yield name, member
            continue
        for method_name, method in inspect.getmembers(member, inspect.isroutine):
            public = method_name in {"__init__", "__call__"} or not method_name.startswith("_")
            if public and (getattr(method, "__module__", None) or "").startswith("eqlearn"):
                yield f"{name}.{method_name}", method


def test_imports_point_down():
    pytest.importorskip("importlinter")
    lint = "import sys; from importlinter.cli import lint_imports; sys.exit(lint_imports(no_cache=True))"
    done = subprocess.run([sys.executable, "-c", lint], cwd=PACKAGE.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_few_places_test_the_kind_of_a_game():
    games = game_classes()
    assert {"FiniteGame", "SaddleGame", "StochasticBandit"} < games
    calls = [(file, call) for file, call in nodes(ast.Call) if getattr(call.func, "id", "") == "isinstance"]
    tests = [(file, call.args[1]) for file, call in calls]
    tests += [(file, pattern.cls) for file, pattern in nodes(ast.MatchClass)]
    places = [f"{file}:{classes.lineno}" for file, classes in tests if words(classes) & games]
    assert 0 < len(places) <= MOST_KIND_TESTS, places


def test_no_class_name_is_used_twice():
    counts = Counter(node.name for _, node in nodes(ast.ClassDef))
    assert [f"{file}: {node.name}" for file, node in nodes(ast.ClassDef) if counts[node.name] > 1] == []


def test_public_parameters_say_what_they_take():
    vague = [
        f"{name}({parameter.name})"
        for name, call in public_calls()
        for parameter in inspect.signature(call).parameters.values()
        if parameter.name != "self"
        and (
            parameter.annotation is parameter.empty
            or re.fullmatch(
                r"'?Any( \| None)?'?|Optional\[Any\]", inspect.formatannotation(parameter.annotation)
            )
        )
    ]
    assert vague == []


def test_the_types_that_public_functions_return_are_exported():
    hidden = {node.name for _, node in nodes(ast.ClassDef)} - {name.split(".")[-1] for name in exported()}
    returned = {
        name: words(inspect.formatannotation(inspect.signature(call).return_annotation))
        for name, call in exported().items()
        if inspect.isfunction(call)
    }
    assert {name: types & hidden for name, types in returned.items() if types & hidden} == {}
