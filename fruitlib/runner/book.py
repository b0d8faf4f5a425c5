"""``fruitlib book``: execute the notebooks that changed, then render the book."""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import nbformat
import yaml
from joblib import cpu_count
from nbformat import NotebookNode

from fruitlib.data import fetch
from fruitlib.errors import BuildError
from fruitlib.files import SOURCES, digest, read_json, remove, replacing, write_json
from fruitlib.pretrained.weights import fetch_weights
from fruitlib.report.results import RECORDED, recorded_file, take_results
from fruitlib.runner import recording
from fruitlib.runner.notebook import NOTEBOOKS, declared, execute, fingerprint
from fruitlib.runner.workspace import claim
from fruitlib.studies import STUDIES

SEED = 0


@dataclass(frozen=True)
class Page:
    """One execution of a script. The experiment has one for each data set."""

    script: Path
    name: str
    values: dict[str, Any]
    reads: tuple[Path, ...] = ()

    @property
    def study(self) -> str:
        return self.script.parent.name


def plan(study: str, edition: str) -> list[Page]:
    """A study's pages, apart from its verdicts. The ablation has a command of its own."""
    offered = {"budget": edition, "seed": SEED, "real": edition == "full"}
    pages = []
    for script in sorted((NOTEBOOKS / study).glob("*.py")):
        values = {name: offered[name] for name in declared(script) if name in offered}
        shows = tuple(RECORDED.glob("ablation.json")) if script.stem.endswith("_ablation") else ()
        if script.stem not in ("verdicts", "ablation"):
            pages.append(Page(script, script.stem, values, shows))
        if script.stem == "experiment" and edition == "full":
            stand_ins = STUDIES[study].stand_ins
            pages += [Page(script, f"experiment_{s}", values | {"data": s}) for s in stand_ins]
    return pages


def build(edition: str, studies: Sequence[str], out: Path) -> Path:
    """Build an edition, and return its folder of HTML. On failure the last good book stays."""
    with claim(out, "book"):
        stage = out.resolve() / edition
        stage.mkdir(exist_ok=True)
        for needs in map(STUDIES.__getitem__, studies):  # a missing download stops the build early
            for name in needs.weights:
                fetch_weights(name)
            for name in (*needs.stand_ins, *needs.shown) if edition == "full" else ():
                fetch(name)
        pages = [page for study in studies for page in plan(study, edition)]
        results = execute_all(pages, stage)

        parts, verdicts = {}, []
        for study in studies:
            parts[study] = {
                p.name: r for p, r in zip(pages, results, strict=True) if p.study == study
            }
            own = stage / "results" / f"{study}.json"
            write_json(own, {"edition": edition, "seed": SEED, "pages": parts[study]})
            reads = (
                own,
                SOURCES / "book" / "claims.yml",
                *RECORDED.glob(recorded_file(study).name),
            )
            values = {"results": own.relative_to(stage).as_posix()}
            verdicts.append(Page(NOTEBOOKS / study / "verdicts.py", "verdicts", values, reads))
        for page, judged in zip(verdicts, execute_all(verdicts, stage), strict=True):
            parts[page.study]["verdicts"] = judged

        render([*pages, *verdicts], edition, stage, out / "html")
        if edition == "full":
            for study, part in parts.items():
                recording.settle(study, part, SEED)
    return out / "html"


def ablate(out: Path) -> Path:
    """Run the detector's long comparisons, and return the executed notebook."""
    page = Page(NOTEBOOKS / "blueberry" / "ablation.py", "ablation", {"seed": SEED})
    with claim(out, "book"):
        stage = out.resolve() / "full"
        stage.mkdir(exist_ok=True)
        fetch("blueberry")
        recording.settle("ablation", {"ablation": execute_all([page], stage)[0]}, SEED)
    return executed_file(page, stage)


def executed_file(page: Page, stage: Path) -> Path:
    return stage / "executed" / page.study / f"{page.name}.ipynb"


def execute_all(pages: Sequence[Page], stage: Path) -> list[dict]:
    """Bring pages up to date, side by side, and return their results.

    A failure does not stop the others, so that the next build has only that page to redo.
    """

    def update(page: Page) -> dict:
        path, key = executed_file(page, stage), fingerprint(page.script, page.values, page.reads)
        if not path.exists() or read_json(path)["metadata"]["fruitlib"]["key"] != key:
            start = time.monotonic()
            notebook = execute(page.script, page.values, stage, alone=page.name == "ablation")
            notebook.metadata["fruitlib"] = {"key": key, "results": take_results(notebook)}
            with replacing(path) as draft:
                nbformat.write(notebook, draft)
            print(f"ran {page.study}/{page.name} in {time.monotonic() - start:.0f} s", flush=True)
        return read_json(path)["metadata"]["fruitlib"]["results"]

    print(f"Bringing {len(pages)} notebook(s) up to date", flush=True)
    with ThreadPool(min(cpu_count(), 4)) as pool:  # its threads do not outlive a Ctrl-C
        return pool.map(update, pages, chunksize=1)


def publishable(notebook: NotebookNode, page: Page) -> NotebookNode:
    """An executed notebook, made ready to render."""
    notebook.metadata = {key: notebook.metadata[key] for key in ("kernelspec", "language_info")}
    if "data" in page.values:
        title, _, rest = notebook.cells[0].source.partition("\n")
        notebook.cells[0].source = f"{title}: {page.values['data']}s\n{rest}"
    unused = "real-only" if not page.values.get("real") else None
    notebook.cells = [
        cell for cell in notebook.cells if unused not in cell.metadata.get("tags", [])
    ]
    # Show the values of this run once, in the cell of defaults.
    tagged = {tag: cell for cell in notebook.cells for tag in cell.metadata.get("tags", [])}
    notebook.cells.remove(tagged["injected-parameters"])
    for name, value in page.values.items():
        cell, text = tagged["parameters"], repr(value).replace("'", '"')
        cell.source = re.sub(rf"(?m)^{name} = \S+", f"{name} = {text}", cell.source)
    for number, cell in enumerate(notebook.cells):
        # Without random ids and timings, an unchanged page stays the same bytes.
        cell.id, cell.metadata = f"cell-{number}", {"tags": cell.metadata.get("tags", [])}
        for output in cell.get("outputs", []):
            if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                cell.metadata["mystnb"] = {"image": {"alt": alt}}
    return notebook


def render(pages: Sequence[Page], edition: str, stage: Path, html: Path) -> None:
    """Render the prose and the executed notebooks with Jupyter Book. Any warning is an error."""
    source = stage / "source"
    remove(source)
    shutil.copytree(SOURCES / "book", source)
    config = yaml.safe_load((SOURCES / "_config.yml").read_bytes())
    config["html"]["extra_footer"] = f"This is the {edition} edition."
    toc = yaml.safe_load((source / "_toc.yml").read_bytes())
    absent = [{"glob": f"{study}/*"} for study in set(STUDIES) - {page.study for page in pages}]
    toc["parts"] = [part for part in toc["parts"] if part["chapters"][0] not in absent]
    if absent:  # the prose pages link to every study
        config["sphinx"]["config"]["suppress_warnings"] = ["myst.xref_missing"]
    for name, content in {"_config.yml": config, "_toc.yml": toc}.items():
        (source / name).write_text(yaml.safe_dump(content), encoding="utf-8")
    for page in pages:
        (source / page.study).mkdir(exist_ok=True)
        notebook = publishable(nbformat.read(executed_file(page, stage), 4), page)
        nbformat.write(notebook, source / page.study / f"{page.name}.ipynb")

    key = digest(edition, [path for path in source.rglob("*") if path.is_file()])
    if (html / f".{key}").exists():
        return
    print("Rendering", flush=True)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    done = subprocess.run(
        [*command, source, "--warningiserror", "--keep-going", "--quiet"],
        capture_output=True, text=True, errors="replace",
    )  # fmt: skip
    if done.returncode:
        raise BuildError(f"{done.stdout}{done.stderr}\nJupyter Book could not render {source}.")
    (source / "_build" / "html" / f".{key}").touch()
    with replacing(html) as draft:
        (source / "_build" / "html").rename(draft)
