"""An executed notebook as a report: one self-contained page without code."""

import shlex
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

from fruitlib.commands.notebook import tagged
from fruitlib.report.html import document, embedded


class Results(dict):
    """The content of ``results.json``. It prints as its summary, and notebooks show its `page`."""

    def __init__(self, content: Mapping, page: str = "") -> None:
        super().__init__(content)
        self.page = page

    def __str__(self) -> str:
        return self["summary"]

    def _repr_html_(self) -> str:
        return embedded(self.page)


def experiment_report(notebook: NotebookNode, study: str, data: str, out: Path) -> str:
    """It opens with the cell tagged "banner", and goes on from the one tagged "answer"."""
    title, *cells = [c for c in notebook.cells if "book-only" not in c.metadata.get("tags", [])]
    banner, answer = tagged(cells, "banner"), tagged(cells, "answer")
    methods = new_markdown_cell("## The methods\n" + title.source.partition("\n")[2])
    opening = (
        f"This compares the method of a published paper on {study} inspection with our own, "
        "called “better”. The methods are described below."
    )
    opened = [new_markdown_cell(opening)] if "paper" in title.source else []
    before = cells[:banner] + cells[banner + 1 : answer]
    body = _html([*opened, cells[banner], *cells[answer:], methods, *before])
    command = f"fruitlib predict {escape(shlex.quote(str(out)))} "
    heading = f"Inspection report: {data}"
    body = f"<h1>{escape(heading)}</h1>" + body.replace("fruitlib predict DIR ", command)
    return document(heading, body)


def evaluation_report(notebook: NotebookNode) -> str:
    return document("Evaluation report", _html(notebook.cells))


def _html(cells: Sequence[NotebookNode]) -> str:
    exporter = HTMLExporter(
        template_name="basic", exclude_input=True, exclude_output_prompt=True,
        exclude_input_prompt=True, exclude_anchor_links=True,
    )  # fmt: skip
    return exporter.from_notebook_node(new_notebook(cells=cells))[0]
