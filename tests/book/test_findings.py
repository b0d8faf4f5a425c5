"""The quick edition's pages take their conclusions from the record."""

import base64
import io

import jupytext
import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image

from fruitbook import records
from fruitbook.commands import findings
from fruitbook.commands.pages import Page
from fruitlib.commands.notebook import NOTEBOOKS
from fruitlib.errors import BuildError

SCRIPT = NOTEBOOKS / "walnut/experiment.py"
TAGGED = [
    s for s in sorted(NOTEBOOKS.glob("*/*.py")) if findings.tagged(jupytext.read(s), "recorded")
]


def cell(html, *tags):
    outputs = [new_output("display_data", {"text/html": html})]
    return new_code_cell("code", outputs=outputs, metadata={"tags": list(tags)})


def run_on(data, score):
    banner = cell(f'<p class="banner">{data}</p>')
    return new_notebook(cells=[banner, cell(f"picture of {data}"), cell(score, "recorded")])


def shown(notebook):
    return [[output.data["text/html"] for output in cell.outputs] for cell in notebook.cells]


@pytest.fixture
def quick(tmp_path, monkeypatch):
    """A quick page, whose experiment is on record for simulated nuts and for two public sets."""
    monkeypatch.setattr(records, "RECORDED", tmp_path / "recorded")
    runs = {"simulated-walnut": "", "hazelnut": "_hazelnut", "chestnut": "_chestnut"}
    pages = [Page(SCRIPT, f"experiment{end}", {"data": data}) for data, end in runs.items()]
    for page, score in zip(pages, ["0.7", "0.8", "0.9"], strict=True):
        page.executed(tmp_path).parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(run_on(page.values["data"], score), page.executed(tmp_path))
    findings.record_outputs("walnut", pages, tmp_path)
    return pages[0]


def test_a_tagged_cell_shows_the_runs_on_public_data_and_no_other_cell_changes(quick):
    findings.show_recorded(notebook := run_on("few nuts", "0.1"), quick)
    banners, picture, scores = shown(notebook)
    assert picture == ["picture of few nuts"]
    assert scores[1::2] == ["0.8", "0.9"]
    assert ["real hazelnuts" in scores[0], "real chestnuts" in scores[2]] == [True, True]
    assert ["demonstration" in banner for banner in banners] == [False, True, False, False]


def test_a_record_of_other_cells_is_refused(quick):
    (notebook := run_on("few nuts", "0.1")).cells.append(cell("new", "recorded"))
    with pytest.raises(BuildError, match="RECORD=1 make replication"):
        findings.show_recorded(notebook, quick)


def test_a_section_ends_before_the_next_heading_wherever_that_stands():
    texts = ["# Title\n\n## One", "code", "More.\n\n## Two's\n\nText.", "## Three"]
    cells = [new_code_cell(t) if t == "code" else new_markdown_cell(t) for t in texts]
    findings.end_sections(notebook := new_notebook(cells=cells), {"one": "A", "three": "C"})
    assert "|".join(cell.source for cell in notebook.cells) == (
        "# Title|## One|code|More.|A|## Two's\n\nText.|## Three|C"
    )


def test_a_compact_figure_keeps_its_colours():
    pixels = np.random.default_rng(0).choice([0, 114, 255], (40, 60, 3)).astype("u1")
    Image.fromarray(pixels).save(png := io.BytesIO(), "png")
    output = new_output("display_data", {"image/png": base64.b64encode(png.getvalue()).decode()})
    small = Image.open(io.BytesIO(base64.b64decode(findings.compact(output).data["image/png"])))
    assert np.array_equal(small.convert("RGB"), pixels)


@pytest.mark.parametrize("script", TAGGED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_tagged_cell_is_on_record_and_shows_no_public_photo(script):
    runs = findings.recorded_runs(Page(script, script.stem, {}))
    assert {len(run.cells) for run in runs} == {
        len(findings.tagged(jupytext.read(script), "recorded"))
    }
    outputs = str([run.cells for run in runs])
    assert [mark for mark in ("Photo:", "Photos:", "image/jpeg") if mark in outputs] == []
