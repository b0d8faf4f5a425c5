"""The model folder: ``model.json`` and ONNX files. It holds no code and no pickle."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from fruitlib.data.images import Source
from fruitlib.errors import InputError, UsageError
from fruitlib.files import read_json, remove, write_json
from fruitlib.outputs import Output, claim_folder
from fruitlib.studies import STUDIES, Study

# Raise this, and migrate, when the files change or a method's features change their meaning.
MODEL_FORMAT = 1


@dataclass(frozen=True)
class Classifier:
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
        from skl2onnx import to_onnx

        from fruitlib import converters  # noqa: F401  (importing registers them)

        row, opsets = np.zeros((1, self.width), np.float32), {"": 17, "ai.onnx.ml": 3}
        graph = to_onnx(self.estimator, row, options={"zipmap": False}, target_opset=opsets)
        path.write_bytes(graph.SerializeToString())

    @classmethod
    def load(cls, path: Path, settings: dict) -> Self:
        """The classifier that `save` wrote, on ONNX Runtime."""
        if len(settings["known"]) == 1:
            return cls(**settings, scores=None)
        run = open_onnx(path)
        return cls(**settings, scores=lambda X: run(X)[-1])


def open_onnx(path: Path) -> Callable[[np.ndarray], list[np.ndarray]]:
    """An ONNX file as a function from its one input to its outputs."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # files are already graded side by side
    session = onnxruntime.InferenceSession(path.read_bytes(), options)
    return lambda X: session.run(None, {session.get_inputs()[0].name: X})


@dataclass(frozen=True)
class Finding:
    """What a method makes of one file: `scores` (fruit, classes), and what there is to draw.

    That is a mask of `defects` over an `image`, or else the photo itself. A study that finds
    several fruit in a file gives their `boxes`, (fruit, 4) of x0, y0, x1, y1.
    """

    scores: np.ndarray
    image: np.ndarray | None = None
    defects: np.ndarray | None = None
    boxes: np.ndarray | None = None


def least_sound(scores: np.ndarray, sound: int) -> np.ndarray:
    """Of a fruit's views' `scores`, those of the view that looks least like the class `sound`."""
    return min(scores, key=lambda view: (view.argmax() == sound, view[sound]))


class Method(Protocol):
    """A trained method. Each study's module `inspector` has a `load` that undoes `save`."""

    def examine(self, path: Source) -> Finding: ...

    def save(self, folder: Path) -> dict: ...


@dataclass(frozen=True)
class Model:
    """A trained method, its classes in the order of its scores, and the one without defects.

    16-bit photos are scaled by the `bits` of those that it learnt from or, if 0, each by its own.
    """

    study: Study
    method: Method
    classes: list[str]
    sound: str | None
    bits: int = 0


def save_model(
    folder: Path,
    study: str,
    methods: Mapping[str, Method],
    best: str,
    classes: list[str],
    sound: str | None,
    bits: int = 0,
) -> None:
    """Write a model folder. It may replace an earlier model that is unchanged, nothing else."""
    with claim_folder(folder, "model", ["model.json"]) as work:
        draft = work / "draft"
        remove(draft)
        draft.mkdir()
        manifest = {"format": MODEL_FORMAT, "study": study, "classes": classes, "sound": sound}
        saved = {name: method.save(draft) for name, method in methods.items()}
        write_json(draft / "model.json", {**manifest, "bits": bits, "best": best, "methods": saved})
        Output(folder, ["model.json"], work / "hashes.json").publish(draft)
        remove(draft)


def model_folder(run: str | Path) -> Path:
    """The model's folder, given that or the run's."""
    return Path(run, "model") if Path(run, "model").is_dir() else Path(run)


def load_model(folder: str | Path, method: str | None = None, **settings: Any) -> Model:
    """Open the model of a run's folder, with the method named or the best on validation data.

    Any `settings` replace the method's saved ones.
    """
    folder = model_folder(folder)
    if not (folder / "model.json").is_file():
        raise InputError(f"{folder}: no model here. Give the folder that `fruitlib run` wrote.")
    try:
        manifest = read_json(folder / "model.json")
        if manifest["format"] != MODEL_FORMAT or manifest["study"] not in STUDIES:
            raise InputError(f"{folder}: made by a newer fruitlib. Upgrade to open it.")
        name, methods = method or manifest["best"], manifest["methods"]
        if name not in methods:
            raise UsageError(f"No method is called '{name}'. This model has {', '.join(methods)}.")
        if not name.isidentifier():  # it becomes part of a path
            raise ValueError(name)
        study = STUDIES[manifest["study"]]
        loaded = study.module("inspector").load(folder, name, methods[name] | settings)
        bits = int(manifest.get("bits", 0))
        return Model(study, loaded, manifest["classes"], manifest["sound"], bits)
    except InputError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        raise InputError(f"{folder}: the model is damaged. Copy it again, or rerun.") from error
