"""Failures that the command line reports as a message, without a traceback."""

from types import UnionType


class InputError(ValueError):
    """A file or data set cannot be used. The message names it, the cause and the remedy.

    Examples
    --------
    >>> try:
    ...     fruitlib.data.read_image("lost.jpg")
    ... except fruitlib.InputError as error:
    ...     print(error)
    lost.jpg: no such file.
    """


class NoFruit(InputError):
    """A photo or scan shows only background."""


class UsageError(InputError):
    """An option or a notebook parameter is wrong."""


class BuildError(RuntimeError):
    """A notebook failed, or a step that builds on its outputs."""


def require_type(value: object, kind: type | UnionType, name: str, expected: str) -> None:
    """Refuse the argument `name` unless it is of a `kind`, which the message calls `expected`."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {expected}, not of type {type(value).__name__}.")
