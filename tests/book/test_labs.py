import re
import zipfile
from functools import cache

import jupytext
import nbformat
import numpy as np
import pytest
from IPython.utils.capture import capture_output
from scipy import ndimage

from fruitbook.commands import labs
from fruitbook.labs import Lab
from fruitlib.errors import BuildError

SCRIPTS = {script.stem.partition("_")[2]: script for script in labs.scripts()}
every_lab = pytest.mark.parametrize("name", SCRIPTS)

TINY = '''\
# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # A lab that needs no TensorFlow

# %% tags=["parameters"]
seed = 0

# %%
import numpy as np
from fruitbook.labs import Lab, boxes

boxes.ALL = boxes.ALL[:1]
lab = Lab("boxes", seed)

# %% tags=["solution"]
def corners(labels, shape):
    """Boxes in pixels."""
    centres, halves = labels[:, :2], labels[:, 2:] / 2
    return np.hstack([centres - halves, centres + halves]) * np.tile(shape[::-1], 2)

# %%
lab.check(corners)
if lab.ready(corners):
    print(corners(np.ones((1, 4)), (2, 2)))

# %% [markdown] tags=["model-answer"]
# **Model answer.** A small berry is lost by an error
# that a large one would survive.

# %%
lab.summary(corners)
'''


def write(folder, text=TINY):
    (folder / "labs").mkdir(exist_ok=True)
    (folder / "labs" / "1_tiny.py").write_text(text, encoding="utf-8")
    return folder / "labs" / "1_tiny.py"


@cache
def solutions(name):
    """The source of each task's function, but for the one that needs TensorFlow."""
    cells = jupytext.read(SCRIPTS[name]).cells
    sources = [cell.source for cell in cells if "solution" in cell.metadata.get("tags", [])]
    return {re.match(r"def (\w+)", s)[1]: s for s in sources if "keras" not in s}


def define(source):
    names = {"np": np, "ndimage": ndimage, "Callable": object}
    exec(source, names)
    return names[re.match(r"def (\w+)", source)[1]]


@every_lab
def test_the_students_copy_is_plain_unexecuted_and_empty_of_answers(name):
    copy = labs.student_copy(SCRIPTS[name])
    nbformat.validate(copy)
    text = "\n".join(cell.source for cell in copy.cells)
    assert not labs.leaks(SCRIPTS[name], copy)
    assert not any(cell.get("outputs") for cell in copy.cells)
    assert text.count("raise NotImplementedError") == text.count("(3 marks)") == 5
    assert text.count("*Your answer:*") == text.count("(2 marks)") + text.count("(7 marks)") == 5
    assert all(f"**{part}:**" in copy.cells[0].source for part in ("Aims", "Prerequisites", "Time"))
    prose = "\n".join(cell.source for cell in copy.cells if cell.cell_type == "markdown")
    assert not re.search(r"\{[a-z:]+\}`|```\{|:::|\]\((?!http)", prose)
    assert nbformat.writes(copy) == nbformat.writes(labs.student_copy(SCRIPTS[name]))


@every_lab
def test_solutions_pass_with_any_seed(name):
    assert len(solutions(name)) >= 4
    for seed in (0, 1, 2, 999_999_999):
        for source in solutions(name).values():
            outcome = Lab(name, seed).judge(define(source))
            assert outcome.state == "passed", (seed, outcome)


@pytest.mark.parametrize(
    ("name", "task", "right", "wrong", "hint"),
    [
        ("thresholds", "luma", "np.rint", "", "Round first"),
        ("thresholds", "sharpen", ".astype(int)", "", "wraps around"),
        ("thresholds", "sharpen", '"edge"', '"constant"', "padded with zeros"),
        ("thresholds", "otsu", "between[t] =", "between[t + 1] =", "off by one"),
        ("thresholds", "find_shelf", "run - 2", "-1", "negative index"),
        ("thresholds", "find_shelf", "t - run + 1 : t + 1", "t - run : t", "off by one"),
        ("thresholds", "dice", "found.sum() + truth.sum()", "(found + truth).sum()", "boolean"),
        ("regions", "number_regions", "max(column - 1, 0)", "column - 1", "far edge"),
        ("regions", "eccentricity", "across, along", "along, across", "smaller eigenvalue"),
        ("regions", "standardise", "train.mean(axis=0), train.std(axis=0)",
         "np.r_[train, test].mean(0), np.r_[train, test].std(0)", "test rows helped"),
        ("regions", "standardise", "(test - mean) / deviation",
         "(test - test.mean(0)) / test.std(0)", "fitted on the test"),
        ("regions", "balanced_accuracy", "decided[truth ==", "truth[decided ==", "precision"),
        ("layers", "layer_size", "maps + 1", "maps", "bias"),
        ("layers", "convolve", "filters[i, j]", "filters[-1 - i, -1 - j]", "flipped"),
        ("layers", "max_pool", "(1, 3)", "(0, 2)", "across the blocks"),
        ("layers", "softmax", "axis=1", "axis=0", "Wrong axis"),
        ("layers", "softmax", " - logits.max(axis=1, keepdims=True)", "", "overflows"),
        ("layers", "gradient", "scores - targets", "targets - scores", "sign"),
        ("training", "split_by_fruit", "np.unique(fruit)",
         "fruit = np.arange(len(fruit))", "drew photos"),
        ("training", "augment", "turned[:, ::-1]", "turned[..., ::-1]", "colours"),
        ("training", "augment", "integers(4)", "integers(3)", "upper end"),
        ("training", "confusion", "np.add.at(counts, (truth, decided), 1)",
         "counts[truth, decided] += 1", "repeated pair"),
        ("retinex", "surround", ".astype(float)", "", "loses the fractions"),
        ("retinex", "retinex", "image + 1.0", "image + 1", "255 + 1"),
        ("retinex", "to_levels", "np.clip(offset + gain * values, 0, 255)",
         "(offset + gain * values).round().astype(int)", "wraps around"),
        ("boxes", "corners", "shape[::-1]", "shape", "swapped"),
        ("boxes", "iou", "np.clip(high - low, 0, None)", "(high - low)", "negative sides"),
        ("boxes", "suppress", "row, kept", "row, scores > scores[row]", "dropped cannot"),
        ("boxes", "match", "np.where(taken, -1, row)", "row", "only once"),
        ("boxes", "average_precision", "/ berries", "/ hits.sum()", "never found"),
        ("cubes", "unpack", "bands, samples).transpose(0, 2, 1)", "samples, bands)", "Reshaping"),
        ("cubes", "reflectance", "(raw - floor)", "(raw - floor.astype('u2'))", "wraps around"),
        ("cubes", "principal_axes", "vectors[:, order].T", "vectors[order]", "the columns"),
        ("cubes", "score_images", "- mean", "- cube.mean((0, 1))", "fitted a mean"),
        ("leaks", "mean_spectra", "1, pears.max() + 1", "pears.max()", "off by one"),
        ("leaks", "cross_validate", "[~held]", "", "fitted on test data"),
        ("leaks", "resample", "np.unique(pears, return_inverse=True)[1]",
         "np.arange(len(pears))", "resampled rows"),
    ],
)  # fmt: skip
def test_a_typical_mistake_is_named(name, task, right, wrong, hint):
    source = solutions(name)[task]
    assert right in source
    outcome = Lab(name).judge(define(source.replace(right, wrong)))
    assert outcome.state == "wrong"
    assert hint in outcome.hint


@pytest.mark.parametrize(
    ("body", "seen"),
    [
        ("raise NotImplementedError", "not written yet"),
        ("pass", "returns nothing"),
        ("return 'grey'", "not made of numbers"),
        ("return image", "should have shape (1, 4)"),
        ("return image[9]", "IndexError"),
        ("image //= 2; return image", "changes an array"),
    ],
)
def test_a_broken_function_gets_a_hint_and_no_marks(body, seen):
    lab, luma = Lab("thresholds"), define(f"def luma(image): {body}")
    with capture_output() as shown:
        lab.check(luma)
        assert not lab.ready(luma)
        lab.summary(luma, define(solutions("thresholds")["dice"]))
    for words in (seen, "Hint: ", "waiting for luma", "3 of 15 marks"):
        assert words in shown.stdout


@pytest.mark.parametrize(
    ("old", "new", "leak"),
    [
        (' tags=["solution"]', "", "centres, halves ="),
        (' tags=["model-answer"]', "", "model answer a small berry"),
        ("seed = 0", "seed = 0  # centres,halves=labels[:,:2],labels[:,2:]/2", "centres, halves ="),
        ("TensorFlow", "TensorFlow\n# Is lost by an *error* that a large one.", "is lost by an"),
    ],
)
def test_a_leak_is_found(tmp_path, old, new, leak):
    script = write(tmp_path)
    assert not labs.leaks(script, labs.student_copy(script))
    write(tmp_path, TINY.replace(old, new))
    assert any(leak in line for line in labs.leaks(script, labs.student_copy(script)))


def test_a_hint_that_quotes_the_solution_is_a_leak(tmp_path):
    script = write(tmp_path)
    copy = labs.student_copy(script)
    hint = "Try np.hstack([centres - halves, centres + halves]) * np.tile(shape[::-1], 2)"
    copy.cells[-1].outputs = [nbformat.v4.new_output("display_data", {"text/plain": hint})]
    assert len(labs.leaks(script, copy)) == 1


def test_a_solution_without_a_docstring_is_refused(tmp_path):
    with pytest.raises(BuildError, match="docstring"):
        labs.student_copy(write(tmp_path, TINY.replace('    """Boxes in pixels."""\n', "")))


def test_build_packs_a_good_lab_and_keeps_it_when_the_lab_breaks(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(labs, "NOTEBOOKS", tmp_path)
    script = write(tmp_path)
    folder = labs.build(tmp_path / "out")
    with zipfile.ZipFile(folder / "student.zip") as student:
        assert student.namelist() == ["1_tiny.ipynb"]
        assert nbformat.reads(student.read("1_tiny.ipynb"), 4) == labs.student_copy(script)
    with zipfile.ZipFile(folder / "teacher.zip") as teacher:
        assert teacher.namelist() == ["1_tiny_solution.ipynb", "teaching.md"]
        assert b"corners passes" in teacher.read("1_tiny_solution.ipynb")

    # The two executed copies, swapped, are a solution that fails and a hand-out that passes.
    stage = tmp_path / "out" / ".fruitlib-book" / "labs" / "executed"
    ran, tried = (nbformat.read(stage / part / "1_tiny.ipynb", 4) for part in ("labs", "student"))
    found = "\n".join(labs.faults(script, tried, ran))
    for fault in ("solution fails corners", "should fail corners", "skips a cell", "gives away"):
        assert fault in found

    (folder / "marks.csv").write_text("mine")
    assert (labs.build(tmp_path / "out") / "marks.csv").read_text() == "mine"

    packed = (folder / "teacher.zip").read_bytes()
    write(tmp_path, TINY.replace("shape[::-1]", "shape"))
    capsys.readouterr()
    with pytest.raises(BuildError, match="1_tiny: the solution fails corners"):
        labs.build(tmp_path / "out")
    assert "ran student" not in capsys.readouterr().out  # that copy has not changed
    assert (folder / "teacher.zip").read_bytes() == packed
