"""Each part's first chapters on small folders with other class names and sizes than the book's."""

import cv2
import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from spectral import envi

from fruitbook.commands.render import without_skipped
from fruitbook.reader import PASSED_OVER
from fruitlib.commands.cli import main
from fruitlib.commands.notebook import NOTEBOOKS, declared, execute
from fruitlib.errors import BuildError
from fruitlib.simulate import blueberry, pear, walnut
from fruitlib.studies import STUDIES


def write(path, image, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), cv2.resize(image, size)[..., ::-1])


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    top, rng = tmp_path_factory.mktemp("own"), np.random.default_rng(1)
    for number in range(12):
        label, kinds = [("intact", []), ("split", ["I-crack"])][number % 2]
        photo = walnut.best_view(walnut.grow(rng, kinds), height=240)
        write(top / "photos" / label / f"{number}.jpg", photo.image, (300, 210))
    for number in range(20):
        scene = blueberry.photograph("near", rng, 128)
        write(top / "boxes" / "images" / f"{number}.jpg", scene.image, (200, 150))
        low, high = scene.boxes[:, :2] / 128, scene.boxes[:, 2:4] / 128
        (top / "boxes" / "labels").mkdir(exist_ok=True)
        rows = np.column_stack([scene.boxes[:, 4] == 0, (low + high) / 2, high - low])
        np.savetxt(top / "boxes" / "labels" / f"{number}.txt", rows, "%g")
    (top / "boxes" / "classes.txt").write_text("early\nlate\n")
    for tray, (label, stage) in enumerate([("fine", "sound"), ("dented", "24 h")] * 2):
        (top / "scans" / label).mkdir(parents=True, exist_ok=True)
        header = top / "scans" / label / f"{tray}.hdr"
        metadata = {"wavelength": pear.WAVELENGTHS[::5].tolist()}
        cube = pear.scan(tray, stage, pears=2).true[:90, :, ::5]
        envi.save_image(str(header), cube, interleave="bsq", metadata=metadata)
    return {"walnut": "photos", "cherry": "photos", "blueberry": "boxes", "pear": "scans"}, top


@pytest.mark.parametrize("script", sorted(NOTEBOOKS.glob("*/0*.py")), ids=lambda path: path.stem)
def test_every_chapter_takes_data(script):
    assert declared(script)["data"] == ""


@pytest.mark.parametrize("number", "123")
@pytest.mark.parametrize("study", STUDIES)
def test_a_chapter_draws_the_readers_files_without_a_warning(own, study, number):
    folders, top = own
    (script,) = NOTEBOOKS.glob(f"{study}/0{number}*.py")
    notebook = execute(script, {"data": str(top / folders[study])}, top, alone=False)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert f"Your own data:</b> {folders[study]}" in str(outputs)
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_a_cell_is_passed_over_only_for_a_lack_and_its_errors_stop_the_run(tmp_path):
    script = tmp_path / "chapter.py"
    script.write_text(
        '# %% tags=["parameters"]\ntrue_masks = False\n\n# %%\nimport fruitbook.reader\n\n'
        "# %%\n# %%needs true_masks\n1 / 0\n"
    )
    assert "for lack of true masks" in nbformat.writes(execute(script, {}, tmp_path, alone=False))
    with pytest.raises(BuildError, match="ZeroDivisionError"):
        execute(script, {"true_masks": True}, tmp_path, alone=False)


def test_a_page_drops_the_prose_about_a_cell_that_did_not_run():
    line = new_output("display_data", {"text/html": f'<p class="{PASSED_OVER}">'})
    cells = [new_code_cell("a", outputs=[line]), new_code_cell("b", outputs=[line])]
    prose = new_markdown_cell("It scores {glue:text}`a`.\n\n## Next")
    shown = without_skipped(new_notebook(cells=[*cells, prose, new_code_cell("c", outputs=[line])]))
    assert [cell.source for cell in shown] == ["a", "## Next", "c"]


def test_data_needs_a_study(capsys):
    assert main(["book", "--data", "nuts"]) == 2
    assert "--only" in capsys.readouterr().err
