"""One set of findings: the recorded ones, wherever a page of either edition comes to a conclusion.

The quick edition runs a cell that is tagged ``recorded``, and shows the full edition's output.
"""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path

import nbformat
from docutils.nodes import make_id
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_output
from PIL import Image

from fruitbook import records
from fruitbook.cards import data_name
from fruitbook.commands.downloads import is_glue
from fruitbook.commands.pages import Page
from fruitlib.commands.notebook import declared
from fruitlib.errors import BuildError
from fruitlib.files import read_json, remove, write_json
from fruitlib.studies import STUDIES

RECORDED = "recorded"
DEMONSTRATION = (
    '<p class="banner"><b>A demonstration:</b> this build ran every cell, on few specimens and '
    "with little training. It concludes nothing from them. Each output that is marked “on record” "
    "comes from the full edition, whose data is:</p>"
)


def outputs_file(page: Page) -> Path:
    return records.RECORDED / "outputs" / page.part / f"{page.script.stem}.json"


def tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def is_banner(output: NotebookNode) -> bool:
    return output.get("data", {}).get("text/html", "").startswith('<p class="banner')


def banner_cell(notebook: NotebookNode) -> NotebookNode:
    """The first cell that names the page's data."""
    return next(cell for cell in notebook.cells if any(map(is_banner, cell.get("outputs", []))))


def compact(output: NotebookNode) -> NotebookNode:
    """An output whose figure, if it is one, has 256 colours and a third of the bytes."""
    if not (text := output.get("data", {}).get("image/png")):
        return output
    png, figure = io.BytesIO(), Image.open(io.BytesIO(base64.b64decode(text))).convert("RGB")
    figure.quantize(method=Image.Quantize.MAXCOVERAGE).save(png, "png", optimize=True)
    data = {"image/png": base64.b64encode(png.getvalue()).decode()}
    return new_output("display_data", data, metadata=output.metadata)


def record_outputs(study: str, pages: Sequence[Page], stage: Path) -> None:
    """Record a study's tagged outputs. Its experiment's are those on public data, if it has any."""
    remove(records.RECORDED / "outputs" / study)
    if study in STUDIES and STUDIES[study].stand_ins:
        pages = [page for page in pages if page.name != "experiment"]
    for file, runs_of_one in groupby([p for p in pages if p.part == study], outputs_file):
        runs = []
        for page in runs_of_one:
            notebook = nbformat.read(page.executed(stage), 4)
            if cells := [list(map(compact, cell.outputs)) for cell in tagged(notebook, RECORDED)]:
                banners = list(filter(is_banner, banner_cell(notebook).outputs))
                runs.append({"data": page.values.get("data"), "banners": banners, "cells": cells})
        if runs:
            write_json(file, runs)


def recorded_runs(page: Page) -> list[NotebookNode]:
    """The full edition's runs of a page's script: each one's `data`, `banners` and `cells`."""
    file = outputs_file(page)
    return nbformat.from_dict(read_json(file)) if file.exists() else []


def show_recorded(notebook: NotebookNode, page: Page) -> None:
    """Give a quick page's tagged cells their recorded outputs, and say so."""
    cells, runs = tagged(notebook, RECORDED), recorded_runs(page)
    if not runs:
        return
    if len(cells) != len(runs[0].cells):
        raise BuildError(
            f"{page.part}/{page.script.name} has {len(cells)} cells tagged “{RECORDED}”, and its "
            f"record {len(runs[0].cells)}. Renew that with `RECORD=1 make replication`."
        )
    banner_cell(notebook).outputs += [_html(DEMONSTRATION), *(b for r in runs for b in r.banners)]
    for number, cell in enumerate(cells):
        cell.outputs = []
        cell.metadata.tags = [tag for tag in cell.metadata.tags if tag != "real-only"]
        for run in runs:
            if not all(map(is_glue, run.cells[number])):
                data = f": {data_name(run.data)}" if run.data else ""
                cell.outputs.append(_html(f'<p class="on-record">On record{data}</p>'))
            cell.outputs += run.cells[number]


def label_results(notebook: NotebookNode, page: Page) -> None:
    """Label an experiment's result as ``result-DATA`` for each data set that it shows."""
    shown = (
        [run.data for run in recorded_runs(page)] if page.values.get("budget") == "quick" else []
    )
    for cell in tagged(notebook, "answer"):
        own = page.values.get("data") or declared(page.script)["data"]
        labels = "".join(f"(result-{data or own})=\n" for data in shown or [own])
        cell.source = labels + cell.source


def end_sections(notebook: NotebookNode, endings: Mapping[str, str]) -> None:
    """Put some HTML at the end of each section whose anchor is among the `endings`."""
    cells, ending = [], ""
    for cell in notebook.cells:
        if cell.cell_type != "markdown":
            cells.append(cell)
            continue
        for text in re.split(r"\n\n(?=## )", cell.source):
            if heading := re.search("(?m)^## (.*)", text):
                cells += [new_markdown_cell(ending)] * bool(ending)
                ending = endings.get(make_id(heading[1]), "")
            cells.append(new_markdown_cell(text, metadata=cell.metadata))
    notebook.cells = cells + [new_markdown_cell(ending)] * bool(ending)


def _html(text: str) -> NotebookNode:
    return new_output("display_data", {"text/html": text})
