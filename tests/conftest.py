import os
import re
import shlex
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fruitlib.commands.cli import main
from fruitlib.files import SOURCES
from fruitlib.simulate.walnut import best_view, grow
from fruitlib.walnut import Classifier

os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # as in the notebooks that fruitlib runs


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FRUITLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def nut():
    """Makes a small simulated photo from a seed and some kinds of defect."""
    return lambda seed, *kinds, height=240: best_view(
        grow(np.random.default_rng(seed), kinds), seed, height
    )


@pytest.fixture(scope="session")
def save():
    def write(path, image, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path, **options)
        return path

    return write


@pytest.fixture(scope="session")
def envi():
    """Writes a cube by hand, with no ENVI library. A field set to None is left out."""
    codes = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13, "i8": 14, "u8": 15}
    axes = {"bil": (0, 2, 1), "bsq": (2, 0, 1)}

    def write(header, values, interleave="bil", **fields):
        fields = {
            **dict(zip(["lines", "samples", "bands"], values.shape, strict=True)),
            "data_type": codes[values.dtype.str[1:]],
            "byte_order": int(values.dtype.str[0] == ">"),
            "interleave": interleave,
            **fields,
        }
        lines = [f"{k.replace('_', ' ')} = {v}" for k, v in fields.items() if v is not None]
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text("\n".join(["ENVI", *lines, ""]), encoding="utf-8")
        stored = values.transpose(axes.get(interleave.lower(), (0, 1, 2))).tobytes()
        header.with_suffix(".raw").write_bytes(b"x" * fields.get("header_offset", 0) + stored)
        return header

    return write


@pytest.fixture(scope="session")
def mirror():
    """The folder of public files, where one is set."""
    folder = Path(os.environ.get("FRUITLIB_MIRROR", "unset"))
    if not (folder / "envi").is_dir():
        pytest.skip("FRUITLIB_MIRROR names no folder with other software's ENVI files")
    return folder


@pytest.fixture(scope="session")
def manual():
    """Runs the commands of a study's worked example in a folder. `more` is added to `run`."""
    chapter = (SOURCES / "book/own-data.md").read_text(encoding="utf-8")

    def follow(study, folder, *more):
        [block] = [b for b in re.findall(r"(?s)```sh\n(.*?)```", chapter) if f"run {study}" in b]
        with chdir(folder):
            for _, *words in map(shlex.split, block.splitlines()):
                assert main(words + list(more) * (words[0] == "run")) == 0, words

    return follow


@pytest.fixture(scope="session")
def save_method():
    """Writes a model folder around a hand-made method of the walnut study."""

    def write(folder, method, classes, sound=None, bits=0):
        model = Classifier()
        model.method_, model.classes_, model.sound_, model.bits_ = method, classes, sound, bits
        model.trained_on_ = model.validation_score_ = model.sorter_ = model._exported = None
        model.save(folder)

    return write
