"""The reference page has every public name, and its docstrings are whole and true."""

import doctest
import inspect
import re
from contextlib import chdir
from importlib import import_module
from pkgutil import resolve_name

import numpy as np
import pytest
from sklearn.base import BaseEstimator

import fruitlib
from fruitlib import blueberry, data, evaluation, pear, walnut
from fruitlib.files import SOURCES
from fruitlib.studies import STUDIES

PAGE = (SOURCES / "book/reference.md").read_text(encoding="utf-8")
# Each name on the page, with the members that it lists.
ENTRIES = dict(re.findall(r"(?m)^\.\. [\w:]+:: ([\w.]+).*(?:\n +:members: (.*))?", PAGE))
PACKAGES = ["fruitlib", "fruitlib.data", *(f"fruitlib.{study}" for study in STUDIES)]
NAMES = [f"{package}.{name}" for package in PACKAGES for name in import_module(package).__all__]
NAMES += [f"fruitlib.evaluation.{name}" for name in ("cross_validate", "Comparison", "Samples")]
PUBLIC = {name: value for name in NAMES if not inspect.ismodule(value := resolve_name(name))}
CALLABLES = [name for name, value in PUBLIC.items() if callable(value)]
FEW_SPECIMENS = {"walnut": 2, "pear": 2, "blueberry": 20}  # the examples use only the first rows


def members(name):
    return re.findall(r"\w+", ENTRIES.get(name, ""))


def is_estimator(value):
    return inspect.isclass(value) and issubclass(value, BaseEstimator)


def undocumented(function):
    """The parameters that a docstring lacks, and "Returns" if it says nothing of a result."""
    text, signature = inspect.getdoc(function) or "", inspect.signature(function)
    section = re.search(r"(?s)Parameters\n-+\n(.*?)(?:\n\n\w+\n-+\n|$)", text)
    heads = re.findall(r"(?m)^[*\w][*\w, ]*", section[1] if section else "")
    missing = set(signature.parameters) - {"self", *re.findall(r"\w+", " ".join(heads))}
    if signature.return_annotation is not None and "Returns\n---" not in text:
        missing.add("Returns")
    return missing


@pytest.fixture(scope="module")
def folder(tmp_path_factory, nut, save):
    """What the page says that the examples assume."""
    root = tmp_path_factory.mktemp("examples")
    for day, start in [("nuts", 0), ("tuesday", 20)]:
        for seed in range(4):
            save(root / day / f"good/{seed}.jpg", nut(start + seed).image)
            save(root / day / f"crack/{seed}.jpg", nut(50 + start + seed, "T-crack").image)
    with chdir(root):
        fruitlib.run("walnut", "nuts", "grader", budget="quick")
    return root


def test_every_public_name_is_on_the_page():
    assert len(PUBLIC) > 30
    assert set(PUBLIC) - set(ENTRIES) == set()


@pytest.mark.parametrize("name", CALLABLES)
def test_parameters_and_results_are_documented(name):
    value = PUBLIC[name]
    if is_estimator(value):
        verbs = {verb for verb in ("fit", "predict", "predict_proba") if hasattr(value, verb)}
        assert {*verbs, "save"} <= set(members(name))
    if is_estimator(value) or inspect.isfunction(value):
        assert undocumented(value) == set()
    assert inspect.getdoc(value)
    for member in (getattr(value, member) for member in members(name)):
        assert inspect.getdoc(member)
        assert not callable(member) or undocumented(member) == set(), member


def test_a_gap_in_a_docstring_is_found():
    def resize(image, width, height, order) -> np.ndarray:
        """Resize an image, in some order.

        Parameters
        ----------
        image : ndarray
            Of any order.
        width, height : int
        """

    assert undocumented(resize) == {"order", "Returns"}


@pytest.mark.parametrize("name", CALLABLES)
def test_the_example_runs(name, folder, monkeypatch, request):
    if name == "fruitlib.data.fetch":
        request.getfixturevalue("mirror")  # no test uses the network
    monkeypatch.chdir(folder)
    for study, count in FEW_SPECIMENS.items():
        monkeypatch.setitem(import_module(f"fruitlib.simulate.{study}").SPECIMENS, "quick", count)
    text, imports = PUBLIC[name].__doc__, {"fruitlib": fruitlib, "np": np}
    example = doctest.DocTestParser().get_doctest(text, imports, name, None, None)
    assert any(step.want for step in example.examples), "It has no example that shows a result."
    failures = []
    doctest.DocTestRunner(verbose=False).run(example, out=failures.append)
    assert not failures, "".join(failures)


IMAGE, SCAN = np.zeros((8, 8, 3), np.uint8), np.full((4, 4, 9), 0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: data.read_image(IMAGE), "path must be a photo's path, not of type ndarray"),
        (lambda: data.read_cube(None), "path must be a scan's path"),
        (lambda: list(data.find_images(["nuts"])), "folder must be a folder's path"),
        (lambda: data.load("simulated-pear", "fast"), "budget must be 'quick' or 'full'"),
        (lambda: data.fetch("apple"), "The public sets are hazelnut"),
        (lambda: data.sound_class(None), "classes must be a list"),
        (lambda: data.outline_kinds(["a.json"]), "from the column `annotation`"),
        (lambda: data.draw_outlines(None, [], 8), "size must be a height and a width"),
        (lambda: data.grouped_folds(["a", "b"], None, 2, 0), "of the same length"),
        (lambda: data.evaluation_folds("nuts"), "table must be a data set's table"),
        (lambda: data.halves(None, 2, 0), "groups must be a sequence"),
        (lambda: walnut.segment("a.jpg"), "RGB uint8 array.*not 'a.jpg'"),
        (lambda: walnut.segment(IMAGE, search={}), "search must be a fruitlib.walnut.Search"),
        (lambda: walnut.find_nut(IMAGE[..., 0]), r"RGB uint8 array.*shape \(8, 8\)"),
        (lambda: walnut.sharpen(IMAGE, shape="disc"), "shape must be 'cross' or 'box'"),
        (lambda: walnut.find_t1(IMAGE, 64), r"counts must be an array of shape \(256,\)"),
        (lambda: walnut.label_regions(IMAGE), "what `segment` returns"),
        (lambda: walnut.region_features(walnut.segment(IMAGE), None), "`label_regions` returns"),
        (lambda: blueberry.msrcr("a.jpg"), "image must be an RGB uint8 array"),
        (lambda: blueberry.msrcr(IMAGE, scales=15), "scales must be a sequence"),
        (lambda: pear.reflectance(SCAN, white=4095), "must be a path, a Cube or an array"),
        (lambda: pear.principal_images(SCAN, components=0.9), "components must be a whole"),
        (lambda: evaluation.Samples.of("nuts"), "what `fruitlib.data.load` returns"),
        (lambda: evaluation.cross_validate(walnut.Classifier(), None, []), "a dict of estimators"),
        (lambda: fruitlib.load_model(None), "A model is a folder"),
    ],
)
def test_a_wrong_argument_is_told_what_was_expected(call, message):
    with pytest.raises(fruitlib.InputError, match=message):
        call()
