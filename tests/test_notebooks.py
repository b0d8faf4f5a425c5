import subprocess
import sys

import jupytext
import nbformat
import pytest

from fruitlib.commands.notebook import NOTEBOOKS, declared, tagged
from fruitlib.errors import BuildError

SCRIPTS = sorted(NOTEBOOKS.glob("*/*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_the_twin_matches_its_script_and_has_no_outputs(script):
    def content(notebook):
        return [
            (c.cell_type, c.source, c.metadata.get("tags"), c.get("outputs"))
            for c in notebook.cells
        ]

    twin = nbformat.read(script.with_suffix(".ipynb"), 4)
    assert content(twin) == content(jupytext.read(script)), "Run `make sync`."
    assert declared(script)


@pytest.mark.parametrize(("options", "status"), [([], 0), (["-p", "result", "x"], 1)])
def test_plain_papermill_runs_a_notebook_and_checks_its_parameters(tmp_path, options, status):
    command = [sys.executable, "-m", "papermill", NOTEBOOKS / "walnut/verdicts.ipynb", "out.ipynb"]
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert ("No parameter is called 'result'" in done.stderr) == bool(status)


def test_a_missing_tag_is_named():
    with pytest.raises(BuildError, match="tagged “answer”"):
        tagged([], "answer")
