"""Checking a notebook's parameters, which papermill would inject whatever their names."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from fruitlib.errors import UsageError

BUDGETS = ("quick", "full")
FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
WANTED = {bool: "true or false", int: "a whole number from 0 to 2³² − 1", float: "a number"}


def assignments(cell: str) -> dict[str, Any]:
    """The names and literal values that a cell of parameters sets."""
    lines = [line for line in ast.parse(cell).body if isinstance(line, ast.Assign)]
    return {ast.unparse(line.targets[0]): ast.literal_eval(line.value) for line in lines}


def check(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The `given` values, each as the type of its default. Refuses any other name or value."""
    checked: dict[str, Any] = {}
    for name, value in given.items():
        if name not in defaults:
            raise UsageError(f"No parameter is called '{name}'. Use {', '.join(defaults)}.")
        if name == "data" and isinstance(value, list):  # sets to join
            checked[name] = value
            continue
        kind, text = type(defaults[name]), str(value)
        try:
            checked[name] = FLAGS[text.lower()] if kind is bool else kind(text)
            if kind is int and not 0 <= checked[name] < 2**32:
                raise ValueError
        except KeyError, ValueError:
            raise UsageError(f"The parameter {name} is {WANTED[kind]}, not '{text}'.") from None
        if name == "budget" and text not in BUDGETS:
            raise UsageError(f"The budget is {' or '.join(BUDGETS)}, not '{text}'.")
    return checked


def check_injected(cells: Sequence[str]) -> dict[str, Any]:
    """From inside a kernel that has run `cells`, check what plain papermill injected, if anything.

    The injected cell and the cell of defaults are the two before the one that is running.
    """
    if len(cells) < 3 or not cells[-2].startswith("# Parameters\n"):
        return {}
    return check(assignments(cells[-2]), assignments(cells[-3]))
