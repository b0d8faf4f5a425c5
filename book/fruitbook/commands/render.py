"""From prose and executed notebooks to HTML, with Jupyter Book."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import quote

import nbformat
import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from fruitbook.cards import data_name
from fruitbook.commands import findings, labs
from fruitbook.commands.downloads import make_plain, quoted
from fruitbook.commands.pages import LINE, Page
from fruitbook.reader import PASSED_OVER
from fruitbook.trials import FRUITBOOK
from fruitlib.commands.notebook import NOTEBOOKS, declared
from fruitlib.errors import BuildError, InputError
from fruitlib.files import PACKAGE, SOURCES, digest, remove
from fruitlib.outputs import Output
from fruitlib.report.html import STYLE
from fruitlib.studies import STUDIES

GLUED = re.compile(r"\{glue:text\}`(\w+)`")


def shown_values(page: Page) -> dict[str, str]:
    """A page's parameters as code, without the paths of this machine."""
    values = {name: value for name, value in page.values.items() if name != "results"}
    if "data" in values:
        values["data"] = Path(values["data"]).name
    return {
        name: json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
        for name, value in values.items()
    }


def without_skipped(notebook: NotebookNode) -> Iterator[NotebookNode]:
    """The cells, without those that were passed over and the prose that quotes their numbers.

    In each section, the line that says so stays once.
    """
    known, said = quoted(notebook), False
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            said &= not re.search("(?m)^## ", cell.source)
            paragraphs = cell.source.split("\n\n")
            kept = [text for text in paragraphs if set(GLUED.findall(text)) <= set(known)]
            yield new_markdown_cell("\n\n".join(kept), metadata=cell.metadata)
        elif PASSED_OVER not in str(cell.get("outputs")):
            yield cell
        elif not said:
            cell.metadata["tags"], said = ["remove-input"], True
            yield cell


def publishable(notebook: NotebookNode, page: Page) -> NotebookNode:
    """An executed notebook, made ready to render."""
    notebook.metadata = {key: notebook.metadata[key] for key in ("kernelspec", "language_info")}
    if page.name.startswith("experiment_"):
        title, _, rest = notebook.cells[0].source.partition("\n")
        notebook.cells[0].source = f"{title}: {data_name(page.values['data'])}\n{rest}"
    full = page.values.get("real") or page.values.get("budget") == "full"
    unused = None if full else "real-only"
    notebook.cells = [
        cell for cell in notebook.cells if unused not in cell.metadata.get("tags", [])
    ]
    if page.values.get("data"):
        notebook.cells = list(without_skipped(notebook))
    # Show the values of this run once, in the cell of defaults.
    for name, text in shown_values(page).items():
        (cell,) = findings.tagged(notebook, "parameters")
        line = f"{name} = {text}".replace("\\", "\\\\")
        cell.source = re.sub(rf"(?m)^{name} = \S+", line, cell.source)
    for number, cell in enumerate(notebook.cells):
        # Without random ids and timings, an unchanged page stays the same bytes.
        cell.id, cell.metadata = f"cell-{number}", {"tags": cell.metadata.get("tags", [])}
        if cell.source.startswith("%%needs"):  # it would stop the colouring; a download has it
            cell.metadata["needs"], _, cell.source = cell.source.partition("\n")
        for output in cell.get("outputs", []):
            if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                cell.metadata["mystnb"] = {"image": {"alt": alt}}
    return notebook


def repository(config: dict) -> tuple[str, str] | None:
    """The OWNER/NAME and the revision of the book's repository on GitHub, if it has one."""
    url = os.environ.get("FRUITLIB_REPOSITORY") or config["repository"]["url"]
    if not url:
        return None
    if not (found := re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+?)(\.git)?/?", url)):
        raise InputError(f"The repository's address is https://github.com/OWNER/NAME, not {url}.")
    return found[1], os.environ.get("FRUITLIB_REVISION") or config["repository"]["branch"]


def launchers(page: Page, name: str, revision: str) -> dict[str, str]:
    """The addresses that open a page's notebook from the repository, by service."""
    path = f"notebooks/{page.part}/{page.script.stem}.ipynb"
    return {
        "Binder": f"https://mybinder.org/v2/gh/{name}/{quote(revision, safe='')}"
        f"?urlpath=lab/tree/{path}",
        "Colab": f"https://colab.research.google.com/github/{name}/blob/{revision}/{path}",
    }


def how_to_run(page: Page, name: str, revision: str) -> NotebookNode:
    """A folded note: Colab lacks fruitlib, and the repository's notebook has the defaults."""
    defaults = declared(page.script)
    changes = [
        f"`{k} = {v}`" for k, v in shown_values(page).items() if page.values[k] != defaults[k]
    ]
    text = (
        ":::{dropdown} Before you run this page in Colab or Binder\n"
        "The rocket at the top opens it in either. In Colab, or with a downloaded copy, "
        "install fruitlib in a new first cell, and then restart the kernel:\n\n"
        f"```text\n%pip install git+https://github.com/{name}@{revision}\n```\n\n"
        "It keeps Colab's TensorFlow, so networks train on the GPU if your runtime has one.\n"
    )
    if changes:
        text += f"\nTo repeat this page in Binder or Colab, also set {', '.join(changes)}.\n"
    return new_markdown_cell(text + ":::", id="how-to-run")


def contents(toc: dict, pages: Sequence[Page]) -> dict:
    """A table of contents with a part for each study that has pages, in the registry's order.

    The studies' parts come first. One that `toc` does not caption takes its study's name.
    """
    given = {part["chapters"][0].get("glob"): part for part in toc["parts"]}
    built = {page.part for page in pages}
    parts, others = [], list(toc["parts"])
    for study in STUDIES:
        part = {"caption": study.capitalize(), "chapters": [{"glob": f"{study}/*"}]}
        if f"{study}/*" in given:
            part = given[f"{study}/*"]
            others.remove(part)
        if study in built:
            parts.append(part)
    if LINE not in built:
        others = [part for part in others if part is not given.get(f"{LINE}/*")]
    return toc | {"parts": parts + others}


def incomplete(pages: Sequence[Page]) -> bool:
    """Whether a study's chapter, experiment or verdicts are not among the pages."""
    patterns = ("[0-9]*.py", "experiment.py", "verdicts.py")
    scripts = {
        script
        for study in [*STUDIES, LINE]
        for pattern in patterns
        for script in (NOTEBOOKS / study).glob(pattern)
    }
    return not scripts <= {page.script for page in pages}


def own_contents(source: Path, study: str) -> dict:
    """Write the first page of a part on the reader's data, and return a table of contents."""
    (source / "index.md").write_text(
        f"# The {study} method on your data\n\nEach chapter takes your files through one step. "
        "The prose was written of the book's own fruit, so trust the figures and tables first. "
        "Nothing here judges the paper.\n\n```{tableofcontents}\n```\n",
        encoding="utf-8",
    )
    chapters = [{"glob": f"{study}/*"}, {"file": "glossary"}, {"file": "references"}]
    return {"format": "jb-book", "root": "index", "chapters": chapters}


def render(
    pages: Sequence[Page],
    edition: str,
    stage: Path,
    html: Path,
    endings: Mapping[str, Mapping[str, str]],
    own: bool = False,
) -> None:
    """Render the prose and the executed notebooks with Jupyter Book. Any warning is an error.

    `endings` has HTML to end some pages' sections with. A part on the reader's `own` data stands
    alone.
    """
    source = stage / "source"
    remove(source)
    shutil.copytree(
        SOURCES / "book", source, ignore=shutil.ignore_patterns(FRUITBOOK.name, "recorded")
    )
    (source / "_static").mkdir(exist_ok=True)
    shutil.copy(STYLE, source / "_static")
    config = yaml.safe_load((SOURCES / "_config.yml").read_bytes())
    config["html"]["extra_footer"] = f"This is the {edition} edition."
    toc = contents(yaml.safe_load((source / "_toc.yml").read_bytes()), pages)
    if own:
        toc = own_contents(source, pages[0].part)
    if incomplete(pages):  # the other pages may link to what is left out
        config["sphinx"]["config"]["suppress_warnings"] = ["myst.xref_missing"]
    home, buttons = repository(config), {}
    for page in pages:
        (source / page.part).mkdir(exist_ok=True)
        notebook = nbformat.read(page.executed(stage), 4)
        if edition == "quick" and not own:
            findings.show_recorded(notebook, page)
        if page.script.stem == "experiment" and not own:
            findings.label_results(notebook, page)
        if sections := endings.get(f"{page.part}/{page.name}"):
            findings.end_sections(notebook, sections)
        notebook = publishable(notebook, page)
        folder = source if page.name == "index" else source / page.part  # the book's first page
        if home:
            notebook.cells.insert(1, how_to_run(page, *home))
            buttons[(folder / page.name).relative_to(source).as_posix()] = launchers(page, *home)
        nbformat.write(notebook, folder / f"{page.name}.ipynb")
    # The labs get no buttons, since the repository holds their solutions.
    for script in () if own else labs.scripts():
        (source / "labs").mkdir(exist_ok=True)
        nbformat.write(labs.student_copy(script), source / "labs" / f"{script.stem}.ipynb")
    config["repository"]["url"] = f"https://github.com/{home[0]}" if home else ""
    config["html"]["use_repository_button"] = bool(home)
    config["sphinx"]["config"]["launchers"] = buttons
    for name, content in {"_config.yml": config, "_toc.yml": toc}.items():
        (source / name).write_text(yaml.safe_dump(content), encoding="utf-8")

    # The reference comes from fruitlib's docstrings, and the look from the installed theme.
    code = [*PACKAGE.rglob("*.py"), *FRUITBOOK.glob("commands/*.py")]
    files = [*filter(Path.is_file, source.rglob("*")), *code]
    key = digest(sorted(f"{one.name} {one.version}" for one in distributions()), files)
    output = Output(html, ["index.html"])
    if (html / f".{key}").exists() and output.whole:
        return
    print("Rendering", flush=True)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    done = subprocess.run(
        [*command, source, "--warningiserror", "--keep-going", "--quiet"],
        capture_output=True, text=True, errors="replace",
    )  # fmt: skip
    if done.returncode:
        raise BuildError(f"{done.stdout}{done.stderr}\nJupyter Book could not render {source}.")
    for download in source.glob("_build/html/_sources/**/*.ipynb"):
        make_plain(download)
    (source / "_build" / "html" / f".{key}").touch()
    output.publish(source / "_build" / "html")
