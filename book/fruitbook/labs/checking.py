"""Trying a student's function, and turning whatever goes wrong into a hint.

A check takes the function and a random generator, and raises Mistake. Its docstring is the hint
for a student who has not begun, or whose mistake it does not recognise.
"""

import inspect
import sys
import traceback
import warnings
from collections.abc import Callable
from copy import deepcopy
from html import escape
from importlib import import_module
from typing import Any, Literal, NamedTuple

import numpy as np
from IPython.display import display

MARKS = 3  # for each task
Slips = dict[str, Any]  # from a cause to the wrong answer that it gives


class Mistake(Exception):
    """What a check saw, and the likely cause if it knows one."""

    def __init__(self, seen: str, cause: str = "") -> None:
        super().__init__(seen)
        self.seen, self.cause = seen, cause


class Outcome(NamedTuple):
    """How a task fared."""

    task: str
    state: Literal["passed", "unwritten", "wrong", "stopped"]
    seen: str = ""
    hint: str = ""


def require(condition: Any, seen: str, cause: str = "") -> None:
    """Raise a Mistake unless `condition` holds."""
    if not condition:
        raise Mistake(seen, cause)


def expect(
    got: Any, wanted: Any, case: str, slips: Slips | None = None, within: float = 1e-6
) -> None:
    """Compare an answer with the right one. If it is one of the `slips`, name the cause."""
    got, wanted = np.asarray(got), np.asarray(wanted)
    require(got.dtype.kind in "biuf", f"For {case}, the answer is not made of numbers.")

    def equals(other: Any) -> bool:
        return got.shape == np.shape(other) and np.allclose(
            got.astype(float), other, rtol=0, atol=within, equal_nan=True
        )

    if equals(wanted):
        return
    if got.shape != wanted.shape:
        seen = f"the answer should have shape {wanted.shape}, but has shape {got.shape}"
    elif got.size <= 12:
        seen = f"the answer should be {_short(wanted)}, but is {_short(got)}"
    else:
        close = np.isclose(got.astype(float), wanted, rtol=0, atol=within, equal_nan=True)
        at = tuple(np.argwhere(~close)[0])
        seen = f"element {_short(at)} should be {_short(wanted[at])}, but is {_short(got[at])}"
    causes = (cause for cause, wrong in (slips or {}).items() if equals(wrong))
    raise Mistake(f"For {case}, {seen}.", next(causes, ""))


def parts(got: Any, *names: str) -> tuple:
    """The values of a function that should return several."""
    several = isinstance(got, tuple | list) and len(got) == len(names)
    require(several, f"It should return {len(names)} things: {', '.join(names)}.")
    return tuple(got)


def _short(values: Any) -> str:
    array = np.asarray(values)
    return str((array.astype(float).round(4) if array.dtype.kind == "f" else array).tolist())


def _on_copies(function: Callable) -> Callable:
    """The function, kept from spoiling a check's inputs, and watched for two slips of any task."""

    def call(*given: Any) -> Any:
        copies = [deepcopy(value) if isinstance(value, np.ndarray) else value for value in given]
        answer = function(*copies)
        require(answer is not None, "It returns nothing.", "End the function with `return`.")
        for before, after in zip(given, copies, strict=True):
            require(
                not isinstance(before, np.ndarray) or np.array_equal(before, after),
                "It changes an array that it was given.",
                "Later cells need that array. Work on a copy, and beware of `-=` and `/=`.",
            )
        return answer

    return call


class Lab:
    """The checks of one lab. The `seed` draws their random cases."""

    def __init__(self, name: str, seed: int = 0) -> None:
        self.checks = {
            check.__name__: check for check in import_module(f"fruitbook.labs.{name}").ALL
        }
        self.seed = seed

    def judge(self, function: Callable) -> Outcome:
        """Try a function against the check of the same name."""
        task = function.__name__
        if task not in self.checks:
            return Outcome(
                task, "wrong", "No task has this name.", f"Use {', '.join(self.checks)}."
            )
        hint = " ".join((inspect.getdoc(self.checks[task]) or "").split())
        try:
            with warnings.catch_warnings(action="ignore"):
                self.checks[task](_on_copies(function), np.random.default_rng(self.seed))
        except NotImplementedError:
            return Outcome(task, "unwritten", "It is not written yet.", hint)
        except Mistake as mistake:
            return Outcome(task, "wrong", mistake.seen, mistake.cause or hint)
        except Exception as error:
            own = [f.line for f in traceback.extract_tb(error.__traceback__) if f.name == task]
            where = f" at `{own[-1]}`" if len(own) > 1 and own[-1] else ""  # the first is the check
            return Outcome(task, "stopped", f"{type(error).__name__}{where}: {error}", hint)
        return Outcome(task, "passed")

    def check(self, function: Callable) -> None:
        """Say whether a task passes, and give a hint if it does not."""
        outcome = self.judge(function)
        if outcome.state == "passed":
            _say(f"✓ {outcome.task} passes.", check=outcome._asdict())
        else:
            heading = f"✗ {outcome.task} does not pass."
            _say(heading, outcome.seen, f"Hint: {outcome.hint}", check=outcome._asdict())

    def ready(self, *functions: Callable) -> bool:
        """Whether these tasks all pass. If not, say which the cell is waiting for."""
        if waiting := self._failing(functions):
            _say(f"This cell is waiting for {', '.join(waiting)}.", waiting=waiting)
        return not waiting

    def summary(self, *functions: Callable) -> None:
        """Check every task afresh, and add up the marks."""
        passed = {function.__name__ for function in functions} - {*self._failing(functions)}
        left = [task for task in self.checks if task not in passed]
        earned, most = MARKS * len(passed), MARKS * len(self.checks)
        _say(
            f"Seed {self.seed}: {earned} of {most} marks for the tasks.",
            *([f"Still to do: {', '.join(left)}."] if left else []),
            summary={"tasks": list(self.checks), "tensorflow": "tensorflow" in sys.modules},
        )

    def _failing(self, functions: tuple[Callable, ...]) -> list[str]:
        return [outcome.task for outcome in map(self.judge, functions) if outcome.state != "passed"]


def _say(heading: str, *lines: str, **facts: Any) -> None:
    """Display a message. The `facts` go into the output's metadata, where the build reads them."""
    html = "<br>".join([f"<b>{escape(heading)}</b>", *map(_with_code, lines)])
    text = "\n".join([heading, *lines])
    display({"text/plain": text, "text/html": f"<p>{html}</p>"}, metadata={"lab": facts}, raw=True)


def _with_code(line: str) -> str:
    pieces = escape(line).split("`")
    return "".join(f"<code>{piece}</code>" if n % 2 else piece for n, piece in enumerate(pieces))
