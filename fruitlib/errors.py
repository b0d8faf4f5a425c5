"""Failures that the command line reports as a message, without a traceback."""


class InputError(ValueError):
    """A file or data set cannot be used. The message names it, the cause and the remedy."""


class UsageError(InputError):
    """An option or a notebook parameter is wrong."""


class BuildError(RuntimeError):
    """A notebook failed, or a step that builds on its outputs."""
