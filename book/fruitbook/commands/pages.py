"""A page is one execution of a notebook. It is executed again only when its inputs change."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, Self

import nbformat
from joblib import cpu_count

from fruitbook.records import recorded_file
from fruitbook.trials import FRUITBOOK, recorded_files
from fruitlib.commands.notebook import declared, execute, fingerprint
from fruitlib.files import read_json, replacing
from fruitlib.report.results import take_results
from fruitlib.studies import STUDIES


@dataclass(frozen=True)
class Page:
    """A script, the `values` of its parameters, and the files of results that it `reads`."""

    script: Path
    name: str
    values: dict[str, Any]
    reads: tuple[Path, ...] = ()

    @classmethod
    def of(cls, script: Path, offered: dict[str, Any], reads: Iterable[Path] = ()) -> Self:
        """A script with those `offered` values that it declares, and the records that it reads."""
        source, about_one = script.read_text(encoding="utf-8"), script.parent.name in STUDIES
        named = re.findall(r'recorded\("(\w+)"\)', source)
        values = {name: offered[name] for name in declared(script) if name in offered}
        files = {*reads, *map(recorded_file, named)}
        if re.search(r"fruitbook.*(trials|[Ee]vidence)", source):
            files |= set(recorded_files([script.parent.name] if about_one else list(STUDIES)))
        return cls(script, script.stem, values, tuple(filter(Path.exists, files)))

    @property
    def part(self) -> str:
        return self.script.parent.name

    def book_code(self) -> list[Path]:
        """The files of fruitbook that can decide this page's outputs."""
        source = self.script.read_text(encoding="utf-8")
        if "fruitbook" not in source:
            return []
        unused = {"commands"}
        if "fruitbook.labs" not in source:
            unused.add("labs")
        if self.part in STUDIES:
            unused |= set(STUDIES) - {self.part}
        modules = [*FRUITBOOK.rglob("*.py"), *FRUITBOOK.rglob("*.pyi")]
        return [path for path in modules if path.relative_to(FRUITBOOK).parts[0] not in unused]

    def key(self) -> str:
        """A hash of all that decides this page's outputs."""
        return fingerprint(self.script, self.values, [*self.reads, *self.book_code()])

    def executed(self, stage: Path) -> Path:
        return stage / "executed" / self.part / f"{self.name}.ipynb"


def execute_all(pages: Sequence[Page], stage: Path) -> list[dict]:
    """Bring pages up to date, side by side, and return their results.

    A failure does not stop the others, so that the next build has only that page to redo.
    """

    def update(page: Page) -> dict:
        path, key = page.executed(stage), page.key()
        if not path.exists() or read_json(path)["metadata"]["fruitlib"]["key"] != key:
            start = time.monotonic()
            notebook = execute(page.script, page.values, stage, alone=len(pages) == 1)
            notebook.metadata["fruitlib"] = {"key": key, "results": take_results(notebook)}
            with replacing(path) as draft:
                nbformat.write(notebook, draft)
            print(f"ran {page.part}/{page.name} in {time.monotonic() - start:.0f} s", flush=True)
        return read_json(path)["metadata"]["fruitlib"]["results"]

    with ThreadPool(min(cpu_count(), 4)) as pool:  # its threads do not outlive a Ctrl-C
        return pool.map(update, pages, chunksize=1)
