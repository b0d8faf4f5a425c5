"""From prose and executed notebooks to HTML, with Jupyter Book."""

import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode

from fruitlib.errors import BuildError
from fruitlib.files import SOURCES, digest, remove, replacing
from fruitlib.runner.pages import Page
from fruitlib.studies import STUDIES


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
    absent = [{"glob": f"{study}/*"} for study in set(STUDIES) - {page.part for page in pages}]
    toc["parts"] = [part for part in toc["parts"] if part["chapters"][0] not in absent]
    if absent:  # the prose pages link to every study
        config["sphinx"]["config"]["suppress_warnings"] = ["myst.xref_missing"]
    for name, content in {"_config.yml": config, "_toc.yml": toc}.items():
        (source / name).write_text(yaml.safe_dump(content), encoding="utf-8")
    for page in pages:
        (source / page.part).mkdir(exist_ok=True)
        notebook = publishable(nbformat.read(page.executed(stage), 4), page)
        folder = source if page.name == "index" else source / page.part  # the book's first page
        nbformat.write(notebook, folder / f"{page.name}.ipynb")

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
