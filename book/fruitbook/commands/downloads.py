"""A page's notebook as a reader downloads it: without the markup that only the book can render."""

import re
from functools import cache
from pathlib import Path

import nbformat
from myst_nb.ext.glue import GLUE_PREFIX
from pybtex.database import parse_file

from fruitlib.files import SOURCES

ROLE = re.compile(r"\{([a-z:]+)\}`([^`]+)`")


@cache
def citations() -> dict[str, tuple[str, str]]:
    """The authors and the year of each work in the bibliography."""
    found = {}
    for key, entry in parse_file(SOURCES / "book" / "references.bib").entries.items():
        names = [str(person.rich_last_names[-1]) for person in entry.persons.get("author", [])]
        authors = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
        found[key] = authors, entry.fields.get("year", "n.d.")
    return found


def plain(text: str, values: dict[str, str]) -> str:
    """Markdown with each role replaced by what it shows, and without labels and directives."""

    def shown(role: re.Match) -> str:
        name, content = role.groups()
        if name == "glue:text":
            return values[content]
        if name.startswith("cite"):
            works = [citations()[key.strip()] for key in content.split(",")]
            if name == "cite:t":
                return ", ".join(f"{authors} ({year})" for authors, year in works)
            return f"({'; '.join(', '.join(work) for work in works)})"
        return re.sub(r"\s*<.*>", "", content)

    text = re.sub(r"(?m)^(\(.+\)=|:::)$\n?", "", text)
    return ROLE.sub(shown, re.sub(r"(?m)^:::\{\w+\} (.*)", r"**\1.**", text))


def is_glue(output: nbformat.NotebookNode) -> bool:
    """Whether an output is a value for the prose, which the cell itself does not show."""
    return "scrapbook" in output.get("metadata", {})


def quoted(notebook: nbformat.NotebookNode) -> dict[str, str]:
    """The values that an executed notebook's cells offer to its prose."""
    return {
        output.metadata.scrapbook.name: output.data[f"{GLUE_PREFIX}text/plain"][1:-1]
        for cell in notebook.cells
        for output in filter(is_glue, cell.get("outputs", []))
    }


def make_plain(file: Path) -> None:
    """Rewrite an executed notebook's prose, and give its cells their ``%%needs`` again."""
    notebook = nbformat.read(file, 4)
    values = quoted(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = plain(cell.source, values)
        elif needs := cell.metadata.pop("needs", ""):
            cell.source = f"{needs}\n{cell.source}"
    nbformat.write(notebook, file)
