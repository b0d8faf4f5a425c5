"""What pyproject.toml cannot say about building the package."""

import sys
from pathlib import Path
from platform import python_version

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        # The pip that comes with an old Python looks at the dependencies first, and blames one.
        if sys.version_info < (3, 11):  # noqa: UP036
            supported = self.metadata.core.requires_python
            sys.exit(f"fruitlib needs Python {supported}, not {python_version()}.")
        # force-include has no exceptions, and would pack fruitbook a second time.
        if self.target_name == "wheel":
            for path in Path(self.root, "book").iterdir():
                if path.name != "fruitbook":
                    build_data["force_include"][str(path)] = f"fruitlib/_sources/book/{path.name}"
