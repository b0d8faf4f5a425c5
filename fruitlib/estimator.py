"""What every method has in common as a scikit-learn estimator: checks, saving and loading."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from fruitlib.data.images import Pixels, read_depth
from fruitlib.errors import InputError, UsageError
from fruitlib.features import FeatureCache, content_digest
from fruitlib.inputs import as_photos, describe
from fruitlib.migrations import MODEL_FORMAT
from fruitlib.model import open_model, write_model
from fruitlib.prediction import Method
from fruitlib.sorting import Sorter

DIGITS = 16  # of a training file's digest that a model keeps


class Between(NamedTuple):
    """A constraint on a parameter: a number from `low` to `high`, whole if `low` is."""

    low: float
    high: float = np.inf

    def __contains__(self, value: object) -> bool:
        kind = Integral if isinstance(self.low, int) else Real
        return isinstance(value, kind) and self.low <= value <= self.high  # type: ignore[operator]

    def __str__(self) -> str:
        number = "a whole number" if isinstance(self.low, int) else "a number"
        return f"{number} from {self.low:g} " + (
            "up" if self.high == np.inf else f"to {self.high:g}"
        )


class Estimator(BaseEstimator):
    """A method of one study. A subclass sets `method_` in `fit`, after `_start_fit`.

    Attributes
    ----------
    classes_ : ndarray
        The classes, in the order of the scores.
    method_ : Method
        All that prediction needs. It imports nothing that only training does.
    sorter_ : Sorter or None
        For a classifier: its calibration, its gates, and how it finds each fruit in a photo.
    trained_on_ : list of str or None
        The start of each training file's SHA-256; None for a model of format 1.
    """

    study: ClassVar[str]
    constraints: ClassVar[Mapping[str, Any]] = {}  # for each parameter, a Between or its choices
    recorded: ClassVar[Sequence[str]] = ()  # the fitted attributes that are saved, as JSON
    threadsafe: ClassVar[bool] = False  # whether several may be fitted side by side
    resumable: ClassVar[bool] = False  # whether `fit` takes a `checkpoint` folder
    random_state: int
    classes_: np.ndarray
    method_: Method
    sorter_: Sorter | None = None
    sound_: Any
    bits_: int
    trained_on_: list[str] | None
    _exported: tuple[dict, dict[str, bytes]] | None

    def outcomes(self, X: Sequence, **truth: Sequence) -> list[dict]:
        """For each sample, what an evaluation keeps of its prediction, in JSON's types."""
        raise NotImplementedError

    def save(self, folder: str | Path) -> None:
        """Write the folder that `fruitlib.load_model` and ``fruitlib predict`` read.

        Parameters
        ----------
        folder : path
            A new or empty folder, or that of an earlier model.
        """
        save_models(folder, [self])

    def _check_params(self) -> None:
        for name, allowed in {"random_state": Between(0, 2**32 - 1), **self.constraints}.items():
            if (value := getattr(self, name)) not in allowed:
                wanted = (
                    allowed if isinstance(allowed, Between) else " or ".join(map(repr, allowed))
                )
                raise UsageError(f"{name} must be {wanted}, not {describe(value)}.")

    def _start_fit(self, X: Any) -> list:
        """Check the parameters and X, and forget any earlier fit."""
        self._check_params()
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._exported, self.sound_, self.bits_ = None, None, 0
        X = self._as_samples(X)
        self.bits_ = self._bits(X)
        X = self._as_samples(X)
        self._note_trained_on(X)
        return X

    def _note_trained_on(self, X: list) -> None:
        self.trained_on_ = sorted({self._digest(sample)[:DIGITS] for sample in X})

    def _as_samples(self, X: Any) -> list:
        return as_photos(X, self.bits_)

    def _digest(self, sample: Any) -> str:
        return content_digest(sample)

    def _bits(self, X: list) -> int:
        """The one scale of the deep files among some photos."""
        files = [photo for photo in X if not isinstance(photo, Pixels)]
        return max((photo.bits for photo in files), default=0) or max(DEPTHS(files), default=0)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "method_")

    def _export(self) -> tuple[dict, dict[str, bytes]]:
        """Its entry in a manifest, and its files. Exporting is slow, so it is done once."""
        check_is_fitted(self)
        if self._exported is None:
            ours: Any = next(c for c in type(self).__mro__ if c.__module__.startswith("fruitlib."))
            with TemporaryDirectory() as folder:
                entry = {
                    "estimator": ours.__name__,
                    "params": {name: getattr(self, name) for name in ours._get_param_names()},
                    "fitted": {name: getattr(self, name) for name in self.recorded},
                    "settings": self.method_.save(Path(folder)),
                    "sorter": self.sorter_ and self.sorter_.save(Path(folder), self.method_.name),
                }
                self._exported = entry, {f.name: f.read_bytes() for f in Path(folder).iterdir()}
        return self._exported

    def __getstate__(self) -> dict:
        """A network cannot be pickled, but its export can."""
        if not hasattr(self, "method_"):
            return dict(vars(self))
        self._export()
        return vars(self) | {"method_": self.method_.name}

    def __setstate__(self, state: dict) -> None:
        self.__dict__.update(state)
        if "method_" in state:
            with TemporaryDirectory() as folder:
                _write(Path(folder), {state["method_"]: self})
                self.method_ = open_model(folder).method


DEPTHS = FeatureCache(read_depth, 2**17)


def save_models(folder: str | Path, models: Sequence[Estimator]) -> None:
    """Write methods that learnt from the same data into one model folder, the best first."""
    for model in models:
        check_is_fitted(model)
    by_name = dict[str, Estimator]()
    for model in models:  # of one method with several settings, the best
        by_name.setdefault(model.method_.name, model)
    _write(Path(folder).expanduser(), by_name)


def _write(folder: Path, models: Mapping[str, Estimator]) -> None:
    exports = {name: model._export() for name, model in models.items()}
    name, best = next(iter(models.items()))
    manifest = {
        "format": MODEL_FORMAT,
        "study": best.study,
        "classes": best.classes_,
        "sound": best.sound_,
        "bits": best.bits_,
        "best": name,
        "methods": {name: entry for name, (entry, _) in exports.items()},
        "trained_on": best.trained_on_,
    }
    files = {name: content for _, files in exports.values() for name, content in files.items()}
    write_model(folder, manifest, files)


def load_model(folder: str | Path, method: str | None = None) -> Estimator:
    """Open a saved model as a fitted estimator. It runs on ONNX Runtime, and no code in it runs.

    Parameters
    ----------
    folder : path
        What ``fruitlib run`` or an estimator's `save` wrote.
    method : str, optional
        One of a run's methods; by default, the best on validation data.

    Returns
    -------
    estimator
        Such as `fruitlib.walnut.Classifier`, with the settings that it was trained with.

    Examples
    --------
    >>> model = fruitlib.load_model("grader", "better")
    >>> model.predict(["nuts/good/0.jpg", "nuts/crack/0.jpg"]).tolist()
    ['good', 'crack']
    """
    model = open_model(folder, method)
    name, manifest = model.method.name, model.manifest
    entry = manifest["methods"][name]
    home = "one_class" if model.one_class else "estimators"
    kind = getattr(model.study.module(home), str(entry.get("estimator")), None)
    if not (isinstance(kind, type) and issubclass(kind, Estimator)):
        raise InputError(f"{folder}: made by a newer fruitlib. Upgrade to open it.")
    params = {
        key: tuple(value) if isinstance(value, list) else value  # JSON has no tuples
        for key, value in entry.get("params", {}).items()
        if key in kind._get_param_names()
    }
    estimator = kind(**params)
    for key in kind.recorded:
        setattr(estimator, key, entry.get("fitted", {}).get(key))
    estimator.classes_, estimator.sound_ = np.array(manifest["classes"]), model.sound
    estimator.bits_, estimator.trained_on_ = model.bits, manifest["trained_on"]
    files = [*model.folder.glob(f"{name}.*"), *model.folder.glob(f"{name}-*")]
    estimator._exported = entry, {file.name: file.read_bytes() for file in files}
    estimator.method_, estimator.sorter_ = model.method, model.sorter
    return estimator
