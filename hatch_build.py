"""Refuses too old a Python while the package is built.

The pip that comes with such a Python looks at the dependencies first, and blames one of them.
"""

import sys
from platform import python_version

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PythonCheck(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        if sys.version_info < (3, 11):  # noqa: UP036
            supported = self.metadata.core.requires_python
            sys.exit(f"fruitlib needs Python {supported}, not {python_version()}.")
