"""A page is one execution of a notebook. It is executed again only when its inputs change."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, Self

import jupytext
import nbformat
from joblib import cpu_count

from fruitbook.trials import FRUITBOOK, recorded_files
from fruitlib.commands.notebook import declared, execute, fingerprint
from fruitlib.files import replacing
from fruitlib.report.results import take_results
from fruitlib.studies import STUDIES

LINE = "line"  # the part of the book that is about no paper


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
        values = {name: offered[name] for name in declared(script) if name in offered}
        if "trials_banner(" in script.read_text(encoding="utf-8"):  # a page names what it shows
            reads = [*reads, *recorded_files([script.parent.name])]
        return cls(script, script.stem, values, tuple(filter(Path.exists, reads)))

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


def with_outputs(script: Path, executed: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """A script's prose and tags as they are now, with the outputs that its code gave earlier."""
    notebook = jupytext.read(script)
    ran = (
        cell
        for cell in executed.cells
        if cell.cell_type == "code" and "injected-parameters" not in cell.metadata.get("tags", [])
    )
    for cell in notebook.cells:
        if cell.cell_type == "code":
            earlier = next(ran)
            cell.outputs, cell.execution_count = earlier.outputs, earlier.execution_count
    notebook.metadata = executed.metadata
    return notebook


def execute_all(pages: Sequence[Page], stage: Path) -> list[dict]:
    """Bring pages up to date, side by side, and return their results.

    A failure does not stop the others, so that the next build has only that page to redo.
    """

    def update(page: Page) -> dict:
        path, key = page.executed(stage), page.key()
        notebook = nbformat.read(path, 4) if path.exists() else None
        if not notebook or notebook.metadata.fruitlib.key != key:
            start = time.monotonic()
            notebook = execute(page.script, page.values, stage, alone=len(pages) == 1)
            notebook.metadata["fruitlib"] = {"key": key, "results": take_results(notebook)}
            print(f"ran {page.part}/{page.name} in {time.monotonic() - start:.0f} s", flush=True)
        with replacing(path) as draft:
            nbformat.write(with_outputs(page.script, notebook), draft)
        return notebook.metadata.fruitlib.results

    # The experiments take longest, so they start first.
    queue = sorted(range(len(pages)), key=lambda n: not pages[n].name.startswith("experiment"))
    with ThreadPool(min(cpu_count(), 4)) as pool:  # its threads do not outlive a Ctrl-C
        results = pool.map(update, [pages[n] for n in queue], chunksize=1)
    return [results[queue.index(n)] for n in range(len(pages))]
