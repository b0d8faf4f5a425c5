"""The one evaluation of every study: methods compared on the same unseen fruit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.metrics import recall_score

from fruitlib.data.dataset import Dataset
from fruitlib.data.splits import Split, inner_folds, thinned
from fruitlib.errors import require_type
from fruitlib.estimator import DIGITS, Estimator, load_model, save_models
from fruitlib.files import read_json, remove, write_json
from fruitlib.samples import Samples

SHARES = (0.25, 0.5)  # of the training fruit, for a learning curve


@dataclass(frozen=True)
class Comparison:
    """Some methods' predictions for samples that they had not seen.

    Attributes
    ----------
    samples, splits
        As given to `cross_validate`.
    outcomes : dict of DataFrames
        For each method, a row for each tested sample, with its `fold`.
    validation : DataFrame
        Each method's score on validation data within each fold's training side. The last row is
        that of the `models`. It is empty where nothing was trained.
    models : dict of estimators
        Trained on every sample, or on the training side of a single split.
    seconds : dict
        How long each of those took to train.

    Examples
    --------
    >>> from fruitlib.evaluation import Samples, cross_validate
    >>> samples = Samples.of(fruitlib.data.load("nuts"))
    >>> methods = {"svm": fruitlib.walnut.PaperClassifier()}
    >>> comparison = cross_validate(methods, samples, samples.splits(folds=2, seed=0))
    >>> comparison.best, list(comparison.scores("svm"))
    ('svm', ['crack', 'good'])
    """

    samples: Samples
    splits: Sequence[Split]
    outcomes: dict[str, pd.DataFrame]
    validation: pd.DataFrame
    models: dict[str, Estimator]
    seconds: dict[str, float]
    seed: int = 0
    checkpoints: Path | None = None

    @property
    def tested(self) -> pd.DataFrame:
        """The samples' table, for the rows of the `outcomes`."""
        return self.samples.table.loc[self.outcomes[self.best].index]

    @property
    def ranked(self) -> list[str]:
        """The models, from the highest validation score down; of equals, the first comes first."""
        return _ranked(self.validation.iloc[-1]) if len(self.validation) else list(self.models)

    @property
    def best(self) -> str:
        """The name of the model with the highest validation score."""
        return self.ranked[0]

    @property
    def choices(self) -> list[str]:
        """The method that each fold chose, without a look at its test samples."""
        choices = self.validation.idxmax(axis=1).tolist() if len(self.validation) else [self.best]
        return choices[: len(self.splits)]

    @property
    def chosen(self) -> pd.DataFrame:
        """The outcomes of the `choices`. Their score is that of the whole procedure."""
        folds = (self.outcomes[name].query(f"fold == {n}") for n, name in enumerate(self.choices))
        return pd.concat(folds).sort_index()

    def scores(self, name: str) -> pd.DataFrame:
        """A classifier's score for each class.

        Parameters
        ----------
        name : str
            One of the methods.

        Returns
        -------
        DataFrame, (tested samples, classes)
        """
        found = pd.DataFrame(list(self.outcomes[name].scores), self.outcomes[name].index)
        return found.reindex(columns=sorted({*found, *self.samples.classes})).fillna(0)

    def learning_curve(
        self, name: str, shares: Sequence[float] = SHARES
    ) -> dict[int, pd.DataFrame]:
        """Train a method again on part of each fold's fruit, and test it as before.

    require_type(methods, Mapping, "methods", "a dict of estimators by name")
    for name, method in methods.items():
        require_type(method, Estimator, f"methods[{name!r}]", "one of fruitlib's estimators")
        method._check_params()  # not after the first has trained for an hour
    require_type(samples, Samples, "samples", "Samples, such as `Samples.of(data)`")
    require_type(splits, Sequence, "splits", "a list, such as `samples.splits(5, seed=0)`")
    checkpoints = Path(folder).with_name("checkpoints") if folder else None
    rows = splits[0][0] if len(splits) == 1 else np.arange(len(samples.X))

    def train(name: str) -> tuple[Estimator, dict]:
        return _train(methods[name], samples, rows, seed, checkpoints and checkpoints / name)

    threadsafe = all(method.threadsafe for method in methods.values())
    trained = dict(zip(methods, _map(train, methods, threadsafe), strict=True))
    models = {name: model for name, (model, _) in trained.items()}
    final = {name: facts["validation"] for name, (_, facts) in trained.items()}
    if folder:
        save_models(folder, [models[name] for name in _ranked(final)])

    outcomes, validation = {}, {}
    for name, model in models.items():
        if len(splits) == 1:
            folds = [
                {"outcomes": _predict(model, samples, splits[0][1]), "validation": final[name]}
            ]
        else:
            place = checkpoints and checkpoints / name
            folds = _test_folds(methods[name], samples, splits, seed, place)
        outcomes[name] = _outcomes(folds, splits)
        validation[name] = [*(fold["validation"] for fold in folds), final[name]]
    seconds = {name: facts["seconds"] for name, (_, facts) in trained.items()}
    return Comparison(
        samples, splits, outcomes, pd.DataFrame(validation), models, seconds, seed, checkpoints
    )


def score_model(model: Estimator, samples: Samples) -> Comparison:
    """Test a trained model on every sample."""
    name, rows = model.method_.name, np.arange(len(samples.X))
    splits = [(rows[:0], rows)]
    outcomes = _outcomes([{"outcomes": _predict(model, samples, rows)}], splits)
    return Comparison(samples, splits, {name: outcomes}, pd.DataFrame(), {name: model}, {})


def trained_on(model: Estimator, data: Dataset) -> pd.Series:
    """Which rows of a data set show a fruit that a model learnt from, as far as it records that."""
    known = data.table.digest.str[:DIGITS].isin(model.trained_on_ or [])
    return known.groupby(data.table.group).transform("any")


def _ranked(scores: Mapping[str, float]) -> list[str]:
    return sorted(scores.keys(), key=lambda name: -scores[name])


def _map(work: Callable, items: Iterable, threadsafe: bool) -> list:
    return Parallel(-1 if threadsafe else 1, prefer="threads")(map(delayed(work), items))


def _fit(method: Estimator, samples: Samples, rows: np.ndarray, folder: Path | None = None) -> Any:
    X, y, extras = samples.take(rows)
    options = {"checkpoint": folder / "training"} if folder and method.resumable else {}
    return clone(method).fit(X, y, groups=list(samples.table.group[rows]), **extras, **options)


def _predict(model: Estimator, samples: Samples, rows: np.ndarray) -> list[dict]:
    X, _, extras = samples.take(rows)
    return model.outcomes(X, **extras)


def _validation_score(model: Any, samples: Samples, rows: np.ndarray, seed: int) -> float:
    """The score that a model gave itself on inner folds, or else its balanced accuracy on some."""
    if hasattr(model, "validation_score_"):
        return float(model.validation_score_)
    table, truth, predicted = samples.table.loc[rows], [], []
    for train, check in inner_folds(table.label, table.group, 3, seed)[: model.validation_folds]:
        inner = _fit(model, samples, rows[train])
        truth += list(table.label.iloc[check])
        predicted += [outcome["predicted"] for outcome in _predict(inner, samples, rows[check])]
    return float(recall_score(truth, predicted, labels=np.unique(truth), average="macro"))


def _train(
    method: Estimator, samples: Samples, rows: np.ndarray, seed: int, folder: Path | None
) -> tuple[Estimator, dict]:
    """A model to keep, with its `validation` score and `seconds`. The `folder` may hold it."""
    if folder and (folder / "model.done").exists():
        return load_model(folder / "model"), read_json(folder / "model.done")
    start = perf_counter()
    model = _fit(method, samples, rows, folder)
    facts = {"seconds": perf_counter() - start}
    facts["validation"] = _validation_score(model, samples, rows, seed)
    if folder:
        remove(folder / "model")
        model.save(folder / "model")
        write_json(folder / "model.done", facts)
    return model, facts


def _test_folds(
    method: Estimator,
    samples: Samples,
    splits: Sequence[Split],
    seed: int | None,
    folder: Path | None,
) -> list[dict]:
    """Each fold's `outcomes` and, given a `seed` for inner folds, its `validation` score."""

    def test(number: int) -> dict:
        file, (train, rows) = folder and folder / f"fold {number}.json", splits[number]
        if file and file.exists():
            return read_json(file)
        model = _fit(method, samples, train, folder)
        fold: dict[str, Any] = {"outcomes": _predict(model, samples, rows)}
        if seed is not None:
            fold["validation"] = _validation_score(model, samples, train, seed)
        if file:
            write_json(file, fold)
        return fold

    return _map(test, range(len(splits)), method.threadsafe)


def _outcomes(folds: Sequence[dict], splits: Sequence[Split]) -> pd.DataFrame:
    frames = [
        pd.DataFrame(fold["outcomes"], test).assign(fold=number)
        for number, (fold, (_, test)) in enumerate(zip(folds, splits, strict=True))
    ]
    return pd.concat(frames).sort_index()


def _mean_size(splits: Sequence[Split], held: np.ndarray) -> int:
    return round(np.mean([len(np.setdiff1d(train, held)) for train, _ in splits]))
