import re
import zipfile
from functools import cache

import jupytext
import nbformat
import numpy as np
import pandas as pd
import pytest
from IPython.utils.capture import capture_output
from scipy import ndimage

from fruitbook.commands import labs
from fruitbook.labs import Lab, checking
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
# Read [Boxes](../blueberry/05_parts.ipynb).

# %% tags=["parameters"]
seed = 0

# %%
import numpy as np
from fruitbook.labs import Lab, boxes
from fruitlib import report

boxes.ALL = boxes.ALL[:1]
lab = Lab("boxes", seed)

# %% tags=["solution"]
@lab.task
def corners(labels, shape):
    """Boxes in pixels."""
    centres, halves = labels[:, :2], labels[:, 2:] / 2
    return np.hstack([centres - halves, centres + halves]) * np.tile(shape[::-1], 2)

# %% tags=["goal"]
lab.check(corners)
if lab.ready(corners):
    report.pictures([corners(np.ones((1, 4)), (2, 2))])
    report.show("One box.", "It has four edges.")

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
    """The source of each task's function, without its decorator."""
    cells = jupytext.read(SCRIPTS[name]).cells
    sources = [cell.source for cell in cells if "solution" in cell.metadata.get("tags", [])]
    assert all(source.startswith("@lab.task\n") for source in sources)
    return {re.search(r"def (\w+)", s)[1]: s.removeprefix("@lab.task\n") for s in sources}


def define(source):
    names = {"np": np, "pd": pd, "ndimage": ndimage, "Callable": object}
    if "keras" in source:
        from fruitlib.pretrained.backend import keras

        names["keras"] = keras
    exec(source, names)
    return names[re.match(r"def (\w+)", source)[1]]


def rewritten(name, task, old, new):
    """A solution with `old` replaced by `new`. If `old` is empty, `new` is the whole body."""
    source = solutions(name)[task]
    if not old:
        return define(source.rpartition('"""')[0] + f'"""\n    {new}')
    assert old in source
    return define(source.replace(old, new))


def reshaped(name, change):
    """Each solution that returns numbers, with its answers passed through `change`."""

    def wrap(function):
        def call(*given):
            answer = function(*given)
            return [*map(change, answer)] if isinstance(answer, tuple) else change(answer)

        call.__name__ = function.__name__
        return call

    return [wrap(define(source)) for source in solutions(name).values() if "keras" not in source]


def as_pandas(answer):
    table = {1: pd.Series, 2: pd.DataFrame}.get(np.ndim(answer))
    return table(answer) if table else answer


@every_lab
def test_the_students_copy_is_plain_unexecuted_and_empty_of_answers(name):
    copy = labs.student_copy(SCRIPTS[name])
    nbformat.validate(copy)
    text = "\n".join(cell.source for cell in copy.cells)
    assert not labs.leaks(SCRIPTS[name], copy)
    assert not any(cell.get("outputs") for cell in copy.cells)
    assert text.count("raise NotImplementedError") == text.count("(3 marks)") == 5
    assert text.count("*Your answer:*") == text.count("(2 marks)") + text.count("(7 marks)") == 5
    challenge = text.partition("## Challenge")[2]
    assert "Predict " in challenge.partition("*Your prediction")[0]
    assert "*Your prediction" in challenge
    assert all(f"**{part}:**" in copy.cells[0].source for part in ("Aims", "Prerequisites", "Time"))
    assert nbformat.writes(copy) == nbformat.writes(labs.student_copy(SCRIPTS[name]))
    cells = labs.hand_out(copy, "").cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert not re.search(r"\{[a-z:]+\}`|```\{|:::|\]\((?!http)", prose)
    assert "pip install" in prose


@every_lab
def test_a_lab_links_to_chapters_by_their_titles(name):
    links = labs.PAGE_LINK.findall(jupytext.read(SCRIPTS[name]).cells[0].source)
    assert len(links) >= 2
    for title, page in links:
        assert f"\n# # {title}\n" in (labs.NOTEBOOKS / f"{page}.py").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("", "“Boxes” (`blueberry/05_parts.html` in the book)"),
        ("https://example.org/book/", "[Boxes](https://example.org/book/blueberry/05_parts.html)"),
    ],
)
def test_a_hand_out_says_where_a_chapter_is(tmp_path, address, words):
    assert words in labs.hand_out(labs.student_copy(write(tmp_path)), address).cells[0].source


@every_lab
def test_solutions_pass_with_any_seed(name):
    assert len(solutions(name)) == 5
    for seed in (0, 1, 2, 999_999_999):
        for source in solutions(name).values():
            outcome = Lab(name, seed).judge(define(source))
            assert outcome.state == "passed", (seed, outcome)


FORMS = {
    "list": lambda answer: np.asarray(answer).tolist(),
    "tuple": lambda answer: tuple(answer) if np.ndim(answer) else answer,
    "generator": lambda answer: (row for row in answer) if np.ndim(answer) else answer,
    "pandas": as_pandas,
    "float32": lambda answer: np.asarray(answer, np.float32),
    "object": lambda answer: np.asarray(answer, object),
}
NONSENSE = {
    "text": str,
    "dict": lambda answer: {"answer": answer},
    "set": lambda answer: {*np.ravel(answer).tolist()},
    "function": lambda _: np.mean,
    "empty": lambda _: [],
    "number": lambda _: -7,
    "ragged": lambda answer: [answer, [[answer]]],
    "nan": lambda answer: np.full(np.shape(answer), np.nan),
    "fractions": lambda answer: np.add(answer, 0.5),
    "extra axis": lambda answer: np.asarray(answer)[..., None],
    "short": lambda answer: np.ravel(answer)[:-1],
}


@every_lab
@pytest.mark.parametrize("form", FORMS)
def test_a_right_answer_passes_in_any_form_unless_the_task_asks_for_uint8(name, form):
    for function in reshaped(name, FORMS[form]):
        outcome = Lab(name).judge(function)
        eight_bit = outcome.task in ("luma", "sharpen", "to_levels")
        assert outcome.state == "passed" or (eight_bit and "values are right" in outcome.seen)


@every_lab
@pytest.mark.parametrize("form", NONSENSE)
def test_nonsense_is_explained(name, form):
    for function in reshaped(name, NONSENSE[form]):
        outcome = Lab(name).judge(function)
        assert outcome.state == "wrong", outcome
        assert outcome.seen != checking.UNREADABLE, outcome


def test_later_cells_get_an_array_and_an_unfinished_answer_as_it_is():
    lab = Lab("boxes")
    match = lab.task(define("def match(overlaps, least): return overlaps"))
    assert match([1, 0], least=0.5).dtype == bool
    assert match("not yet", 0.5) == "not yet"
    assert "not made of numbers" in lab.judge(lab.task(define("def iou(a, b): return 'no'"))).seen


def test_a_name_that_no_longer_holds_a_function_is_explained():
    with capture_output() as shown:
        Lab("thresholds").check(0.5)
        Lab("thresholds").summary(np.ones(3))
    assert "This float does not pass" in shown.stdout
    assert "0 of 15 marks" in shown.stdout


@pytest.mark.parametrize(
    ("name", "task", "old", "new"),
    [
        ("thresholds", "luma", "", "return (image @ [0.299, 0.587, 0.114] + 0.5).astype('u1')"),
        ("thresholds", "sharpen", "astype(int)", "astype('f4')"),
        ("thresholds", "otsu", "int(between.argmax())", "255 - between[::-1].argmax()"),
        ("thresholds", "find_shelf", "", "return max((t for t in range(run - 1, start + 1) "
         "if max(z[t + 1 - run : t + 1]) < limit), default=0)"),
        ("thresholds", "dice", "", "return (2 * np.sum(found * truth) + 1e-7) "
         "/ (found.sum() + truth.sum() + 1e-7)"),
        ("regions", "number_regions", "mask.shape, int", "mask.shape"),
        ("regions", "eccentricity", "", "v = np.linalg.eigvals(np.cov(np.where(mask), bias=True)); "
         "return np.emath.sqrt(1 - min(v) / max(v) + 0j)"),
        ("regions", "standardise", "/ deviation", "/ (deviation + 1e-6)"),
        ("regions", "rbf_kernel", "",
         "return [[np.exp(-gamma * sum((p - q) ** 2)) for q in b] for p in a]"),
        ("regions", "balanced_accuracy", "",
         "return pd.Series(truth == decided).groupby(truth).mean().mean()"),
        ("layers", "layer_size", "", "return np.array([np.floor((side + 2 * padding - size) "
         "/ stride + 1), filters * maps * size**2 + filters])"),
        ("layers", "convolve", "", "return np.stack([ndimage.correlate(maps, f, mode='constant')"
         "[..., 1 if maps.shape[2] > 1 else 0] for f in np.moveaxis(filters, 3, 0)], -1)"),
        ("layers", "max_pool", ".max(axis=(1, 3))", ".max(3).max(1).astype('f4')"),
        ("layers", "softmax", "",
         "return np.exp(logits - np.logaddexp.reduce(logits, 1)[:, None])"),
        ("layers", "gradient", "", "return sum(np.outer(x, p - (np.arange(len(p)) == t)) "
         "for x, p, t in zip(rows, scores, truth)) / len(rows)"),
        ("training", "split_by_fruit", "", "ids = rng.permutation(sorted(set(fruit))); "
         "return [int(one in ids[: round(share * len(ids))]) for one in fruit]"),
        ("training", "augment", "turned[:, ::-1]", "np.flipud(turned)"),
        ("training", "build_network", 'Dense(classes, "softmax")',
         "Dense(classes), keras.layers.Softmax()"),
        ("training", "build_network", 'Dense(64, "relu")', "Dense(64), keras.layers.ReLU()"),
        ("training", "build_network", 'Dense(64, "relu")',
         'Dense(64), keras.layers.Activation("relu")'),
        ("training", "build_network", '"relu"', "keras.layers.ReLU()"),
        ("training", "confusion", "", "return pd.crosstab(truth, decided)"
         ".reindex(index=range(classes), columns=range(classes)).fillna(0)"),
        ("training", "least_sound", "", "return np.argmax(min(scores, key=lambda s: s[sound]))"),
        ("retinex", "surround", ", axis=", ", mode='mirror', axis="),
        ("retinex", "retinex", "", "return np.log1p(image) - np.log1p(surrounds).mean(axis=0)"),
        ("retinex", "restoration", "image + 1.0", "image.astype('f4') + 1"),
        ("retinex", "to_levels", "",
         "return [np.uint8(min(max(round(gain * v + offset), 0), 255)) for v in values]"),
        ("retinex", "separation", "", "means = pd.DataFrame(colours).groupby(kinds)"
         ".transform('mean'); return means.var().sum() / colours.var(0, ddof=1).sum()"),
        ("boxes", "corners", "", "H, W = shape; return [((x - w / 2) * W, (y - h / 2) * H, "
         "(x + w / 2) * W, (y + h / 2) * H) for x, y, w, h in labels]"),
        ("boxes", "iou", "- shared)", "- shared + 1e-6)"),
        ("boxes", "suppress", "return kept", "return np.array(kept)"),
        ("boxes", "match", "len(overlaps), bool", "len(overlaps)"),
        ("boxes", "average_precision", "", "p = hits.cumsum() / (1 + np.arange(len(hits))); "
         "return sum(max(p[n:]) for n in np.flatnonzero(hits)) / berries"),
        ("cubes", "unpack", "", "return np.dstack([stream.reshape(-1, samples)[b::bands] "
         "for b in range(bands)])"),
        ("cubes", "reflectance", "", "return (np.ma.masked_equal(raw, 4095) - dark.mean(0)) "
         "/ (white.mean(0) - dark.mean(0))"),
        ("cubes", "reflectance", "(raw - floor)", "(raw.astype(int) - floor)"),
        ("cubes", "principal_axes", "", "_, s, v = np.linalg.svd(pixels - pixels.mean(0)); "
         "return [list(-row) for row in v[:count]], (s**2 / sum(s**2))[:count]"),
        ("cubes", "score_images", "", "return np.einsum('lsb,cb->lsc', cube - mean, loadings)"),
        ("cubes", "contrast", "", "b, s = (np.ma.array(image, mask=~m) for m in (bruise, skin)); "
         "return abs(b.mean() - s.mean()) / np.hypot(b.std(), s.std()) * 2**0.5"),
        ("leaks", "mean_spectra", "", "return pd.DataFrame(cube.reshape(pears.size, -1))"
         ".groupby(pears.ravel()).mean().drop(0)"),
        ("leaks", "nearest", "np.array([np.bincount(row).argmax() for row in votes])",
         "pd.DataFrame(votes).mode(axis=1)[0]"),
        ("leaks", "deal_folds", "", "order = list(rng.permutation(np.unique(groups))); "
         "return [order.index(group) % count for group in groups]"),
        ("leaks", "cross_validate", "rows[~held], labels[~held], rows[held]",
         "known=rows[~held].tolist(), labels=list(labels[~held]), new=list(rows[held])"),
        ("leaks", "resample", "", "own = [right[pears == n] for n in set(pears)]; return ["
         "np.concatenate([own[n] for n in rng.choice(len(own), len(own))]).mean() "
         "for _ in range(draws)]"),
    ],
)  # fmt: skip
def test_another_right_method_passes(name, task, old, new):
    outcome = Lab(name).judge(rewritten(name, task, old, new))
    assert outcome.state == "passed", outcome


@pytest.mark.parametrize(
    ("name", "task", "right", "wrong", "hint"),
    [
        ("thresholds", "luma", "np.rint", "", "Round first"),
        ("thresholds", "sharpen", ".astype(int)", "", "wraps around"),
        ("thresholds", "sharpen", '"edge"', '"constant"', "padded with zeros"),
        ("thresholds", "otsu", "between[t] =", "between[t + 1] =", "off by one"),
        ("thresholds", "otsu", "int(between.argmax())",
         "np.flatnonzero(between == between.max()).mean()", "one of them"),
        ("thresholds", "find_shelf", "np.all(z[", "np.all(abs(z)[", "absolute value"),
        ("thresholds", "find_shelf", "return 0", "pass", "every path"),
        ("thresholds", "find_shelf", "run - 2", "-1", "negative index"),
        ("thresholds", "find_shelf", "t - run + 1 : t + 1", "t - run : t", "off by one"),
        ("thresholds", "dice", "found.sum() + truth.sum()", "(found + truth).sum()", "boolean"),
        ("regions", "number_regions", "max(column - 1, 0)", "column - 1", "far edge"),
        ("regions", "eccentricity", "across, along", "along, across", "smaller eigenvalue"),
        ("regions", "standardise", "train.mean(axis=0), train.std(axis=0)",
         "np.r_[train, test].mean(0), np.r_[train, test].std(0)", "test rows helped"),
        ("regions", "standardise", "(test - mean) / deviation",
         "(test - test.mean(0)) / test.std(0)", "fitted on the test"),
        ("regions", "standardise", "std(axis=0)", "std(axis=0, ddof=1)", "not n − 1"),
        ("regions", "rbf_kernel", "sum(axis=2)", "mean(axis=2)", "do not average"),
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
        ("training", "split_by_fruit", "np.isin(", "~np.isin(", "marks the test side"),
        ("training", "split_by_fruit", "np.isin(fruit, ", "(", "True or False"),
        ("training", "split_by_fruit", "rng.choice", "np.random.choice", "`rng`"),
        ("training", "build_network", 'Dense(64, "relu")', "Dense(64)", "no activation"),
        ("training", "build_network", ' padding="same",', "", "does not pad"),
        ("training", "build_network", "[keras.Input((side, side, 3))]", "[]", "keras.Input"),
        ("training", "least_sound", "", "return scores.mean(0).argmax()", "outvoted"),
        ("training", "augment", "integers(4)", "integers(3)", "upper end"),
        ("training", "confusion", "np.add.at(counts, (truth, decided), 1)",
         "counts[truth, decided] += 1", "repeated pair"),
        ("retinex", "surround", ".astype(float)", "", "loses the fractions"),
        ("retinex", "surround", ", axis=", ", mode='nearest', axis=", "repeated the edge"),
        ("retinex", "surround", ", axis=", ", mode='constant', axis=", "Zeros darken"),
        ("retinex", "restoration", "3 * proportions", "proportions", "multiply them by 3"),
        ("retinex", "separation", "len(own) * ", "", "Weigh each class"),
        ("retinex", "retinex", "image + 1.0", "image + 1", "255 + 1"),
        ("retinex", "to_levels", "np.clip(offset + gain * values, 0, 255)",
         "(offset + gain * values).round().astype(int)", "wraps around"),
        ("boxes", "corners", "shape[::-1]", "shape", "swapped"),
        ("boxes", "iou", "np.clip(high - low, 0, None)", "(high - low)", "negative sides"),
        ("boxes", "suppress", "row, kept", "row, scores > scores[row]", "dropped cannot"),
        ("boxes", "suppress", "return kept", "return np.isin(range(3), kept)", "not a mask"),
        ("boxes", "match", "np.where(taken, -1, row)", "row", "only once"),
        ("boxes", "average_precision", "/ berries", "/ hits.sum()", "never found"),
        ("cubes", "unpack", "bands, samples).transpose(0, 2, 1)", "samples, bands)", "Reshaping"),
        ("cubes", "reflectance", "(raw - floor)", "(raw - floor.astype('u2'))", "wraps around"),
        ("cubes", "principal_axes", "vectors[:, order].T", "vectors[order]", "the columns"),
        ("cubes", "score_images", "- mean", "- cube.mean((0, 1))", "fitted a mean"),
        ("cubes", "contrast", "var()", "var(ddof=1)", "n − 1"),
        ("leaks", "nearest", "np.bincount(row).argmax()", "max(row, key=[*row].count)", "A tie"),
        ("leaks", "deal_folds", "(rng.permutation(len(distinct)) % count)[place]",
         "rng.permutation(len(groups)) % count", "dealt rows"),
        ("leaks", "deal_folds", "[place]", "", "each row"),
        ("leaks", "cross_validate", "rows[~held], labels[~held]", "labels[~held], rows[~held]",
         "a table of the known rows"),
        ("leaks", "mean_spectra", "1, pears.max() + 1", "pears.max()", "off by one"),
        ("leaks", "cross_validate", "[~held]", "", "fitted on test data"),
        ("leaks", "resample", "np.unique(pears, return_inverse=True)[1]",
         "np.arange(len(pears))", "resampled rows"),
    ],
)  # fmt: skip
def test_a_typical_mistake_is_named(name, task, right, wrong, hint):
    outcome = Lab(name).judge(rewritten(name, task, right, wrong))
    assert outcome.state == "wrong", outcome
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
        cells = nbformat.reads(student.read("1_tiny.ipynb"), 4).cells
    assert "“Boxes”" in cells[0].source
    assert re.search(
        r"!\[One box\.\]\(data:image/png;base64,\S+\).*four edges", cells[1].source, re.S
    )
    with zipfile.ZipFile(folder / "teacher.zip") as teacher:
        assert teacher.namelist() == ["1_tiny_solution.ipynb", "teaching.md"]
        assert b"corners passes" in teacher.read("1_tiny_solution.ipynb")

    # The two executed copies, swapped, are a solution that fails and a hand-out that passes.
    stage = tmp_path / "out" / ".fruitlib-book" / "labs" / "executed"
    ran, tried = (nbformat.read(stage / part / "1_tiny.ipynb", 4) for part in ("labs", "student"))
    found = "\n".join(labs.faults(script, tried, ran))
    for fault in ("solution fails", "should fail", "skips a cell", "tagged goal", "gives away"):
        assert fault in found

    (folder / "marks.csv").write_text("mine")
    capsys.readouterr()
    assert (labs.build(tmp_path / "out") / "marks.csv").read_text() == "mine"
    assert "ran " not in capsys.readouterr().out  # nothing has changed

    packed = (folder / "teacher.zip").read_bytes()
    write(tmp_path, TINY.replace("shape[::-1]", "shape"))
    with pytest.raises(BuildError, match="1_tiny: the solution fails corners"):
        labs.build(tmp_path / "out")
    assert (folder / "teacher.zip").read_bytes() == packed
