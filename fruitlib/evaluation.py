"""The one evaluation of every study: methods compared on the same unseen fruit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

from fruitlib.data.dataset import Dataset
from fruitlib.data.splits import Split, thinned
from fruitlib.errors import require_type
from fruitlib.estimator import DIGITS, Estimator, save_models
from fruitlib.files import digest
from fruitlib.fitting import checkpoint_folder, final_model, fit_folds, map_fits, predict_rows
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
        that of the `models`. It is empty where nothing was trained, and NaN for a method without
        inner folds, which comes last.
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
        choices = [_ranked(row)[0] for _, row in self.validation.iterrows()] or [self.best]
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

        Samples that are marked for `validation` all stay, and are not counted.

        Parameters
        ----------
        name : str
            One of the methods.
        shares : sequence of float
            Of the training fruit, from 0 to 1.

        Returns
        -------
        dict of DataFrames
            The outcomes, by the mean number of training samples. The last are those with all.
        """
        table, method, curve = self.samples.table, clone(self.models[name]), {}
        if 0 in method.constraints.get("cv", ()):  # its inner folds would only calibrate it
            method.set_params(cv=0)
        held = np.flatnonzero(self.samples.extras.get("validation", []))

        def thin(train: np.ndarray, share: float) -> np.ndarray:
            rows = thinned(np.setdiff1d(train, held), table.label, table.group, share, self.seed)
            return np.union1d(rows, np.intersect1d(train, held))

        for share in shares:
            splits = [(thin(train, share), test) for train, test in self.splits]
            folder = self.checkpoints and self.checkpoints / digest([name, share])
            folds = fit_folds(method, self.samples, splits, folder)
            curve[_mean_size(splits, held)] = _outcomes(folds, splits)
        return curve | {_mean_size(self.splits, held): self.outcomes[name]}


def cross_validate(
    methods: Mapping[str, Estimator],
    samples: Samples,
    splits: Sequence[Split],
    seed: int = 0,
    folder: str | Path = "",
) -> Comparison:
    """Train and test some methods on the same splits, and choose among them on validation data.

    Parameters
    ----------
    methods : dict of estimators
        By name. They are cloned, and stay as they are.
    samples : Samples
    splits : sequence of (train, test)
        Arrays of row numbers, such as those of `Samples.splits`.
    seed : int
        Seeds any learning curve, and the intervals.
    folder : path, optional
        The models are saved there as soon as they are trained. Every finished fit is kept in a
        hidden folder beside it, so that an interrupted call goes on where it was.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from fruitlib.evaluation import Samples, cross_validate
    >>> samples = Samples.of(fruitlib.data.load("nuts"))
    >>> methods = {f"C = {C}": fruitlib.walnut.PaperClassifier(C) for C in (1, 10)}
    >>> comparison = cross_validate(methods, samples, samples.splits(folds=2, seed=0))
    >>> right = comparison.chosen.predicted == comparison.tested.label
    >>> len(right) == len(samples.X)
    True
    """
    require_type(methods, Mapping, "methods", "a dict of estimators by name")
    for name, method in methods.items():
        require_type(method, Estimator, f"methods[{name!r}]", "one of fruitlib's estimators")
        method._check_params()  # not after the first has trained for an hour
    require_type(samples, Samples, "samples", "Samples, such as `Samples.of(data)`")
    require_type(splits, Sequence, "splits", "a list, such as `samples.splits(5, seed=0)`")
    home = Path(folder).expanduser().absolute() if folder else None
    plan = [seed, [[side.tolist() for side in map(np.asarray, split)] for split in splits]]
    checkpoints = home and checkpoint_folder(home, methods, samples, plan)
    places = {name: checkpoints and checkpoints / digest(name) for name in methods}
    rows = splits[0][0] if len(splits) == 1 else np.arange(len(samples.X))

    def train(name: str) -> tuple[Estimator, dict]:
        return final_model(methods[name], samples, rows, places[name])

    threadsafe = all(method.threadsafe for method in methods.values())
    trained = dict(zip(methods, map_fits(train, methods, threadsafe), strict=True))
    models = {name: model for name, (model, _) in trained.items()}
    final = {name: facts["validation"] for name, (_, facts) in trained.items()}
    if home:
        save_models(home, [models[name] for name in _ranked(final)])

    outcomes = {}
    validation: dict[str, list] = {}
    for name, model in models.items():
        if len(splits) == 1:
            tested = predict_rows(model, samples, splits[0][1])
            folds = [{"outcomes": tested, "validation": final[name]}]
        else:
            folds = fit_folds(methods[name], samples, splits, places[name])
        outcomes[name] = _outcomes(folds, splits)
        validation[name] = [*(fold["validation"] for fold in folds), final[name]]
    seconds = {name: facts["seconds"] for name, (_, facts) in trained.items()}
    return Comparison(
        samples,
        splits,
        outcomes,
        pd.DataFrame(validation, dtype=float),
        models,
        seconds,
        seed,
        checkpoints,
    )


def score_model(model: Estimator, samples: Samples) -> Comparison:
    """Test a trained model on every sample."""
    name, rows = model.method_.name, np.arange(len(samples.X))
    splits = [(rows[:0], rows)]
    outcomes = _outcomes([{"outcomes": predict_rows(model, samples, rows)}], splits)
    return Comparison(samples, splits, {name: outcomes}, pd.DataFrame(), {name: model}, {})


def trained_on(model: Estimator, data: Dataset) -> pd.Series:
    """Which rows of a data set show a fruit that a model learnt from, as far as it records that."""
    known = data.table.digest.str[:DIGITS].isin(model.trained_on_ or [])
    return known.groupby(data.table.group).transform("any")


def _ranked(scores: Mapping[str, float]) -> list[str]:
    return list(pd.Series(scores, dtype=float).sort_values(ascending=False, kind="stable").index)


def _outcomes(folds: Sequence[dict], splits: Sequence[Split]) -> pd.DataFrame:
    frames = [
        pd.DataFrame(fold["outcomes"], test).assign(fold=number)
        for number, (fold, (_, test)) in enumerate(zip(folds, splits, strict=True))
    ]
    return pd.concat(frames).sort_index()


def _mean_size(splits: Sequence[Split], held: np.ndarray) -> int:
    return round(np.mean([len(np.setdiff1d(train, held)) for train, _ in splits]))
