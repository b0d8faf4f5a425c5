"""The model folder: ``model.json`` and ONNX files. It holds no code and no pickle."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

from fruitlib.data.images import Source
from fruitlib.errors import InputError, UsageError
from fruitlib.files import read_json, remove, write_json
from fruitlib.migrations import MODEL_FORMAT, migrate
from fruitlib.outputs import Output, claim_folder
from fruitlib.prediction import Method, Prediction
from fruitlib.sorting import Sorter
from fruitlib.studies import STUDIES, Study


@dataclass(frozen=True)
class Predictor:
    """Scores for `count` classes, from an estimator that met only the classes `known`."""

    count: int
    width: int  # features in a row, or the side of a network's image
    known: list[int]
    scores: Callable[[np.ndarray], np.ndarray] | None  # None: there was nothing to tell apart
    estimator: Any = None

    @classmethod
    def fit(cls, estimator: Any, X: np.ndarray, y: np.ndarray, count: int) -> Self:
        """Fit a scikit-learn estimator on classes numbered from 0."""
        known = np.unique(y).tolist() or [0]
        if len(known) == 1:
            return cls(count, X.shape[1], known, None)
        estimator.fit(X.astype(np.float32), y)
        return cls(count, X.shape[1], known, estimator.predict_proba, estimator)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(X), self.count), np.float32)
        scores[:, self.known] = self.scores(X.astype(np.float32)) if self.scores and len(X) else 1
        return scores

    def save(self, path: Path) -> dict:
        """Write the estimator, and return the settings that `load` needs."""
        if self.estimator is not None:
            self.write(path)
        return {"count": self.count, "width": self.width, "known": self.known}

    def write(self, path: Path) -> None:
        """Write the estimator as ONNX."""
        from fruitlib.converters import to_onnx

        path.write_bytes(to_onnx(self.estimator, self.width))

    @classmethod
    def load(cls, path: Path, settings: dict) -> Self:
        """The classifier that `save` wrote, on ONNX Runtime."""
        if len(settings["known"]) == 1:
            return cls(**settings, scores=None)
        run = open_onnx(path)
        return cls(**settings, scores=lambda X: run(X)[-1])


def open_onnx(file: Path | bytes) -> Callable[[np.ndarray], list[np.ndarray]]:
    """An ONNX file, or its content, as a function from its one input to its outputs."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # files are already graded side by side
    if isinstance(file, Path) and not str(file).isprintable():
        file = file.read_bytes()  # slower, but ONNX Runtime takes no path that is not Unicode
    session = onnxruntime.InferenceSession(file, options)
    return lambda X: session.run(None, {session.get_inputs()[0].name: X})


@dataclass(frozen=True)
class Model:
    """A trained method, its classes in the order of its scores, and the one without defects.

    16-bit photos are scaled by the `bits` of those that it learnt from or, if 0, each by its own.
    """

    study: Study
    method: Method
    classes: list[str]
    sound: str | None
    bits: int
    folder: Path
    manifest: dict
    sorter: Sorter | None  # a detector has none, and neither has a model of format 1

    @property
    def one_class(self) -> bool:
        """Whether it learnt from sound fruit alone."""
        return getattr(self.method, "one_class", False)

    def examine(self, path: Source) -> Prediction:
        return self.sorter.examine(self.method, path) if self.sorter else self.method.examine(path)


def write_model(folder: Path, manifest: dict, files: Mapping[str, bytes]) -> None:
    """Write a model folder. It may replace an earlier model that is unchanged, nothing else."""
    with claim_folder(folder, "model", ["model.json"]) as work:
        draft = work / "draft"
        remove(draft)
        draft.mkdir()
        for name, content in files.items():
            (draft / name).write_bytes(content)
        write_json(draft / "model.json", manifest)
        Output(folder, ["model.json"], work / "hashes.json").publish(draft)
        remove(draft)


def model_folder(run: str | Path) -> Path:
    """The model's folder, given that or the run's."""
    if not isinstance(run, str | PathLike):
        raise InputError(f"A model is a folder or a fitted estimator, not a {type(run).__name__}.")
    folder = Path(run).expanduser()
    return folder / "model" if (folder / "model").is_dir() else folder


@contextmanager
def saved(model: Any) -> Iterator[Path]:
    """The folder of a model that is given by its folder, or as a fitted estimator."""
    if not hasattr(model, "save"):
        yield model_folder(model)
        return
    with TemporaryDirectory() as folder:
        model.save(folder)
        yield Path(folder)


def open_model(folder: str | Path, method: str | None = None, **settings: Any) -> Model:
    """Open the model of a run's folder, with the method named or the best on validation data.

    Any `settings` replace the method's saved ones.
    """
    folder = model_folder(folder)
    if not (folder / "model.json").is_file():
        raise InputError(f"{folder}: no model here. Give the folder that `fruitlib run` wrote.")
    try:
        manifest = read_json(folder / "model.json")
        if manifest["format"] > MODEL_FORMAT or manifest["study"] not in STUDIES:
            raise InputError(f"{folder}: made by a newer fruitlib. Upgrade to open it.")
        study = STUDIES[manifest["study"]]
        manifest = migrate(manifest, study.detects)
        name, methods = method or manifest["best"], manifest["methods"]
        if name not in methods:
            raise UsageError(f"No method is called '{name}'. This model has {', '.join(methods)}.")
        if not name.isidentifier():  # it becomes part of a path
            raise ValueError(name)
        loaded = study.module("inspector").load(folder, name, methods[name]["settings"] | settings)
        classes, bits = list(map(str, manifest["classes"])), int(manifest["bits"])
        sorter = methods[name].get("sorter") and Sorter.load(folder, name, methods[name]["sorter"])
        return Model(study, loaded, classes, manifest["sound"], bits, folder, manifest, sorter)
    except InputError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        raise InputError(f"{folder}: the model is damaged. Copy it again, or rerun.") from error
