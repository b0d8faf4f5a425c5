"""The build, on a book of two tiny notebooks."""

import json
import shutil

import numpy as np
import pytest

from fruitbook import records
from fruitbook.commands import book, recording, render
from fruitlib.commands.cli import main
from fruitlib.files import SOURCES
from fruitlib.simulate.walnut import best_view, grow
from fruitlib.studies import SIMULATED, STUDIES, Study

STEP = """# %% [markdown]
# # A step

# %% tags=["parameters"]
seed = 5

# %%
from fruitlib.report.results import record
record(answer=41.0 + seed)
"""
VERDICTS = """# %% [markdown]
# # Verdicts

# %% tags=["parameters"]
results = ""

# %%
import json
print("The answer is", json.load(open(results))["pages"]["01_step"]["answer"])
"""
KERNEL = """# ---
# jupyter:
#   kernelspec: {name: python3, display_name: Python, language: python}
# ---

"""


@pytest.fixture
def step(tmp_path, monkeypatch):
    """Lays out the tiny book, beside a kernel called python3 that cannot start."""
    files = {
        "book/_toc.yml": "{format: jb-book, root: index, parts: [{chapters: [{glob: walnut/*}]}]}",
        "book/index.md": "# Tiny",
        "book/references.bib": "",
        "notebooks/walnut/01_step.py": KERNEL + STEP,
        "notebooks/walnut/verdicts.py": KERNEL + VERDICTS,
        "kernels/python3/kernel.json": json.dumps({"argv": ["false"], "display_name": "Other"}),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    shutil.copy(SOURCES / "_config.yml", tmp_path)
    for other in list(book.STUDIES)[:0:-1]:  # from the last, so that undoing keeps their order
        monkeypatch.delitem(book.STUDIES, other)
    monkeypatch.setattr(render, "NOTEBOOKS", tmp_path / "notebooks")
    monkeypatch.setattr(render, "SOURCES", tmp_path)
    monkeypatch.setattr(render.labs, "scripts", list)
    monkeypatch.setattr(book, "NOTEBOOKS", tmp_path / "notebooks")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "notebooks/walnut/01_step.py"


def test_builds_reuses_reruns_and_keeps_the_last_good_book(step, tmp_path, capsys):
    def build():
        status, said = main(["book"]), capsys.readouterr()
        page = (tmp_path / "_build/html/walnut/verdicts.html").read_text(encoding="utf-8")
        return status, said.out.count("ran walnut/"), page.split("The answer is ")[-1][:2], said.err

    assert build() == (0, 2, "41", "")
    assert build() == (0, 0, "41", "")
    (domain := tmp_path / "_build/html/CNAME").write_text("mine")
    step.write_text(KERNEL + STEP.replace("41", "42"))
    assert build() == (0, 2, "42", "")
    assert domain.read_text() == "mine"

    step.write_text(KERNEL + STEP.replace("41", "42").replace("A step", "Another title"))
    assert build() == (0, 0, "42", "")  # prose decides no output
    assert "Another title" in (tmp_path / "_build/html/walnut/01_step.html").read_text("utf-8")

    step.write_text(KERNEL + STEP + "\n# %%\nshare = 1 / 0\n")
    status, _, answer, message = build()
    assert (status, answer) == (1, "42")
    assert "01_step.py failed in cell In [4], which starts `share = 1 / 0`" in message

    step.write_text(KERNEL + STEP + "\n# %% [markdown]\n# A [broken link](nowhere.md).\n")
    status, _, answer, message = build()
    assert (status, answer, "nowhere" in message) == (1, "42", True)

    step.write_text(KERNEL + STEP)
    (tmp_path / "_build/html/index.html").write_text("mine")
    status, ran, answer, message = build()
    assert (status, ran, answer, "index.html has been changed" in message) == (1, 0, "42", True)


def test_a_new_study_gets_its_part_without_claims_record_or_simulator(step, tmp_path, monkeypatch):
    monkeypatch.setitem(STUDIES, "quince", Study("quince", stand_ins=("plum",)))
    (folder := tmp_path / "notebooks/quince").mkdir()
    shutil.copy(step, folder)
    shutil.copy(step.with_name("verdicts.py"), folder)
    (folder / "experiment.py").write_text(KERNEL + STEP.replace("seed = 5", 'data = "plum"'))
    (tmp_path / "book/fruitbook").mkdir()
    (tmp_path / "book/fruitbook/prose.py").touch()

    assert main(["book"]) == 0
    assert [page.name for page in tmp_path.glob("_build/html/quince/*")] == ["01_step.html"]
    first_page = (tmp_path / "_build/html/index.html").read_text(encoding="utf-8")
    assert first_page.index("walnut/01_step") < first_page.index("Quince")
    assert "report.css" in first_page
    assert not (tmp_path / "_build/quick/source/fruitbook").exists()
    assert [page.name for page in book.plan("quince", "full")] == ["01_step", "experiment_plum"]
    assert book.can_judge("quince", "full")


@pytest.mark.parametrize("study", [study.name for study in SIMULATED.values()])
def test_the_quick_edition_runs_the_experiment_of_a_study_with_a_simulator(study):
    assert book.plan(study, "quick")[-1].name == "experiment"


def test_a_part_on_the_readers_data_has_no_verdict_and_follows_their_files(step, tmp_path, save):
    def build():
        assert main(["book", "--only", "walnut", "--data", "nuts", "--out", "mine"]) == 0
        return (tmp_path / "mine/html/walnut/experiment.html").read_text(encoding="utf-8")

    counting = 'import fruitlib\nprint(len(fruitlib.data.load(data).table), "nuts here")'
    text = STEP.replace("seed = 5", 'data = ""').partition("from fruitlib")[0] + counting
    step.with_name("experiment.py").write_text(KERNEL + text)
    for name in ("glossary", "references"):
        (tmp_path / f"book/{name}.md").write_text(f"# {name}")
    rng = np.random.default_rng(0)
    for number in range(7):
        save(tmp_path / f"nuts/{number % 2}/{number}.jpg", best_view(grow(rng), height=120).image)
    assert "7 nuts here" in build()
    assert str(tmp_path) not in build()
    (tmp_path / "nuts/0/0.jpg").unlink()
    assert "6 nuts here" in build()
    assert not list(tmp_path.glob("mine/html/**/verdicts.html"))


def test_refuses_a_folder_with_other_things(step, tmp_path, capsys):
    assert main(["book", "--out", "notebooks"]) == 1
    assert "holds other things" in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "notebooks").iterdir()] == ["walnut"]


def test_says_how_a_rerun_differs_from_the_record(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "RECORDED", tmp_path)
    recording.write("walnut", {"page": {"near": 0.5, "far": [0.5], "gone": "x"}}, seed=0)
    assert recording.differences("walnut", {"page": {"near": 0.501, "far": [0.6]}})[1:] == [
        "  page/far/0: recorded 0.5, now 0.6",
        "  page/gone: recorded x, now nothing",
    ]
