"""Trying a student's function, and turning whatever goes wrong into a hint.

A check takes the function and a random generator, and raises Mistake. Its docstring is the hint
for a student who has not begun, or whose mistake it does not recognise. It names a reader with
`returns`, and so sees each answer in one form, whatever container and type the student chose.
"""

import inspect
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence, ValuesView
from copy import deepcopy
from functools import wraps
from html import escape
from importlib import import_module
from typing import Any, Literal, NamedTuple

import numpy as np
from IPython.display import display

MARKS = 3  # for each task
TOLERANCE = 1e-4  # allows for float32, and for an epsilon that guards a division
UNREADABLE = "The answer is not of the form that the docstring describes."
Slips = dict[str, Any]  # from a cause to the wrong answer that it gives
Reader = Callable[[Any], Any]  # from an answer to its usual form; may raise Mistake
State = Literal["passed", "unwritten", "wrong", "stopped"]


class Mistake(Exception):
    """What a check saw, and the likely cause if it knows one."""

    def __init__(self, seen: str, cause: str = "", state: State = "wrong") -> None:
        super().__init__(seen)
        self.seen, self.cause, self.state = seen, cause, state


class Check(NamedTuple):
    """A task's check, and the reader of its answers."""

    run: Callable
    read: Reader


class Outcome(NamedTuple):
    """How a task fared."""

    task: str
    state: State
    seen: str = ""
    hint: str = ""


def returns(read: Reader) -> Callable[[Callable], Check]:
    """Make a function the check of a task, whose answers go through `read`."""
    return lambda run: Check(run, read)


def numbers(answer: Any) -> Any:
    """An answer as a NumPy array or scalar, of the type that it has."""
    seen = f"The answer, of type {type(answer).__name__}, is not made of numbers."
    if np.ma.is_masked(answer):
        answer = answer.astype(float).filled(np.nan)
    try:
        array = np.asarray(_unrolled(answer))
    except ValueError:
        cause = "Return one array, or one number, and nothing beside it."
        raise Mistake("The answer's parts differ in shape.", cause) from None
    if array.dtype == object:  # as from pandas, or of fractions
        try:
            array = array.astype(float)
        except TypeError, ValueError:
            raise Mistake(seen, "Return a number, an array or a list.") from None
    array = np.real_if_close(array)  # `np.linalg.eig` may answer in complex numbers
    require(array.dtype.kind in "biuf", seen)
    return array[()]


def floats(answer: Any) -> Any:
    """An answer as floats."""
    return numbers(answer).astype(float, copy=False)


def integers(answer: Any) -> Any:
    """An answer as integers, if it is whole numbers."""
    return _cast(numbers(answer), int)


def booleans(answer: Any) -> Any:
    """An answer as booleans, if it is zeros and ones."""
    return _cast(numbers(answer), bool)


def several(**readers: Reader) -> Reader:
    """The reader of a function that returns several things, in the order of `readers`."""

    def read(answer: Any) -> tuple:
        answer = _unrolled(answer)
        flat = isinstance(answer, tuple | list) or getattr(answer, "ndim", 0) == 1
        seen = f"It should return {len(readers)} things: {', '.join(readers)}."
        require(flat and len(answer) == len(readers), seen, "Put a comma between them.")
        return tuple(reader(part) for reader, part in zip(readers.values(), answer, strict=True))

    return read


def _unrolled(answer: Any) -> Any:
    return list(answer) if isinstance(answer, Iterator | ValuesView) else answer


def _cast(values: Any, dtype: type) -> Any:
    """Convert only where nothing is lost, so that the check can still explain a wrong value."""
    with np.errstate(invalid="ignore"):
        cast = np.rint(values).astype(dtype)
    return cast if np.allclose(cast, values, rtol=0, atol=TOLERANCE) else values


def require(condition: Any, seen: str, cause: str = "") -> None:
    """Raise a Mistake unless `condition` holds."""
    if not condition:
        raise Mistake(seen, cause)


def require_uint8(image: np.ndarray) -> None:
    """For the tasks of which converting to 8 bits is a part."""
    seen = f"The values are right, but are {image.dtype}, not uint8."
    require(image.dtype == np.uint8, seen, "Return a NumPy array, and end with `astype`.")


def require_seeded(draw: Callable[[np.random.Generator], Any]) -> None:
    """Require that what is drawn depends on the generator, and on nothing else."""
    first, again, other = (draw(np.random.default_rng(seed)) for seed in (1, 1, 2))
    cause = "Draw from the `rng` that you are given, and from no other."
    require(np.array_equal(first, again), "One seed gives two different answers.", cause)
    require(not np.array_equal(first, other), "Every seed gives the same answer.", cause)


def expect(
    got: Any,
    wanted: Any,
    case: str,
    slips: Slips | None = None,
    within: float = TOLERANCE,
    also: Sequence = (),
) -> None:
    """Compare an answer with the right one, and with those that are `also` right.

    If it is one of the `slips`, name the cause.
    """
    got, wanted = np.asarray(got), np.asarray(wanted)

    def close(other: Any) -> np.ndarray:
        return np.isclose(got.astype(float), other, rtol=0, atol=within, equal_nan=True)

    def equals(other: Any) -> bool:
        return got.shape == np.shape(other) and bool(close(other).all())

    # An empty list has no columns to count.
    if got.size == wanted.size == 0 or any(map(equals, [wanted, *also])):
        return
    if wanted.ndim == 0 and got.ndim:
        seen = f"the answer should be one number, but has shape {got.shape}"
    elif got.shape != wanted.shape:
        seen = f"the answer should have shape {wanted.shape}, but has shape {got.shape}"
    elif got.size <= 12:
        seen = f"the answer should be {_short(wanted)}, but is {_short(got)}"
    else:
        at = tuple(np.argwhere(~close(wanted))[0])
        seen = f"element {_short(at)} should be {_short(wanted[at])}, but is {_short(got[at])}"
    causes = (cause for cause, wrong in (slips or {}).items() if equals(wrong))
    raise Mistake(f"For {case}, {seen}.", next(causes, ""))


def _short(values: Any) -> str:
    array = np.asarray(values)
    return str((array.astype(float).round(4) if array.dtype.kind == "f" else array).tolist())


def _watched(function: Callable, read: Reader) -> Callable:
    """The function, kept from spoiling a check's inputs, and watched for the slips of any task."""

    def call(*given: Any) -> Any:
        copies = [deepcopy(v) if isinstance(v, np.ndarray | list) else v for v in given]
        try:
            answer = _unrolled(function(*copies))
        except Mistake:  # from a function that the check passed in
            raise
        except NotImplementedError:
            raise Mistake("It is not written yet.", state="unwritten") from None
        except Exception as error:
            raise Mistake(_describe(error), state="stopped") from None
        require(answer is not None, "It returns nothing.", "End every path with `return`.")
        for before, after in zip(given, copies, strict=True):
            require(
                before is after or np.array_equal(before, after),
                "It changes an array that it was given.",
                "Later cells need that array. Work on a copy, and beware of `-=` and `/=`.",
            )
        return read(answer)

    return call


def _describe(error: Exception) -> str:
    """An error, with the last line that ran in the student's cell."""
    frames = traceback.extract_tb(error.__traceback__)[1:]  # the first is `_watched`
    lines = [frame.line for frame in frames if frame.filename == frames[0].filename]
    where = f" at `{lines[-1]}`" if lines and lines[-1] else ""
    return f"{type(error).__name__}{where}: {error}"


class Lab:
    """The checks of one lab. The `seed` draws their random cases."""

    def __init__(self, name: str, seed: int = 0) -> None:
        self.checks: dict[str, Check] = {
            check.run.__name__: check for check in import_module(f"fruitbook.labs.{name}").ALL
        }
        self.seed = seed

    def task(self, function: Callable) -> Callable:
        """Decorate a task, so that later cells get its answer in the form that its check saw."""
        if function.__name__ not in self.checks:
            return function
        read = self.checks[function.__name__].read

        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            answer = function(*args, **kwargs)
            try:
                return read(answer)
            except Mistake:  # the student is still at work, and needs to see it as it is
                return answer

        return call

    def judge(self, function: Callable) -> Outcome:
        """Try a function against the check of the same name."""
        task = getattr(function, "__name__", f"This {type(function).__name__}")
        if task not in self.checks:
            hint = f"Pass one of {', '.join(self.checks)}, and give nothing else those names."
            return Outcome(task, "wrong", "It is not a task's function.", hint)
        run, read = self.checks[task]
        hint = " ".join((inspect.getdoc(run) or "").split())
        try:
            with warnings.catch_warnings(action="ignore"):
                run(_watched(inspect.unwrap(function), read), np.random.default_rng(self.seed))
        except Mistake as mistake:
            return Outcome(task, mistake.state, mistake.seen, mistake.cause or hint)
        except Exception:  # an answer so odd that the check itself tripped
            return Outcome(task, "wrong", UNREADABLE, hint)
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
        waiting = [one.task for one in map(self.judge, functions) if one.state != "passed"]
        if waiting:
            _say(f"This cell is waiting for {', '.join(waiting)}.", waiting=waiting)
        return not waiting

    def summary(self, *functions: Callable) -> None:
        """Check every task afresh, and add up the marks."""
        passed = {one.task for one in map(self.judge, functions) if one.state == "passed"}
        left = [task for task in self.checks if task not in passed]
        earned, most = MARKS * len(passed), MARKS * len(self.checks)
        _say(
            f"Seed {self.seed}: {earned} of {most} marks for the tasks.",
            *([f"Still to do: {', '.join(left)}."] if left else []),
            summary={"tasks": list(self.checks), "tensorflow": "tensorflow" in sys.modules},
        )


def _say(heading: str, *lines: str, **facts: Any) -> None:
    """Display a message. The `facts` go into the output's metadata, where the build reads them."""
    html = "<br>".join([f"<b>{escape(heading)}</b>", *map(_with_code, lines)])
    text = "\n".join([heading, *lines])
    display({"text/plain": text, "text/html": f"<p>{html}</p>"}, metadata={"lab": facts}, raw=True)


def _with_code(line: str) -> str:
    pieces = escape(line).split("`")
    return "".join(f"<code>{piece}</code>" if n % 2 else piece for n, piece in enumerate(pieces))
