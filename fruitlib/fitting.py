"""The single fits of an evaluation. Given a `folder`, each is kept there, and never repeated."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.metrics import recall_score

from fruitlib.data.splits import Split, inner_folds
from fruitlib.estimator import Estimator, load_model
from fruitlib.files import digest, read_json, remove, write_json
from fruitlib.samples import Samples
from fruitlib.versions import code_version


def map_fits(work: Callable, items: Iterable, threadsafe: bool) -> list:
    return Parallel(-1 if threadsafe else 1, prefer="threads")(map(delayed(work), items))


def fit_rows(
    method: Estimator, samples: Samples, rows: np.ndarray, folder: Path | None = None
) -> Any:
    X, y, extras = samples.take(rows)
    options = {"checkpoint": folder / "training"} if folder and method.resumable else {}
    return clone(method).fit(X, y, groups=list(samples.table.group[rows]), **extras, **options)


def predict_rows(model: Estimator, samples: Samples, rows: np.ndarray) -> list[dict]:
    X, _, extras = samples.take(rows)
    return model.outcomes(X, **extras)


def validation_score(
    model: Any, samples: Samples, rows: np.ndarray, seed: int, to_beat: float
) -> float:
    """The score that a model gave itself on inner folds, or else its balanced accuracy on three.

    A `slow` model gets a further fold only while it is ahead, so it cannot win by one lucky fold.
    """
    if hasattr(model, "validation_score_"):
        return float(model.validation_score_)
    table, truth, predicted = samples.table.loc[rows], [], []
    for train, check in inner_folds(table.label, table.group, 3, seed):
        inner = fit_rows(model, samples, rows[train])
        truth += list(table.label.iloc[check])
        predicted += [outcome["predicted"] for outcome in predict_rows(inner, samples, rows[check])]
        score = recall_score(truth, predicted, labels=np.unique(truth), average="macro")
        if model.slow and score <= to_beat:
            break
    return float(score)


def final_model(
    method: Estimator,
    samples: Samples,
    rows: np.ndarray,
    seed: int,
    to_beat: float,
    folder: Path | None,
) -> tuple[Estimator, dict]:
    """A model to keep, with its `validation` score and the `seconds` that it took."""
    if folder and (folder / "model.done").exists():
        return load_model(folder / "model"), read_json(folder / "model.done")
    start = perf_counter()
    model = fit_rows(method, samples, rows, folder)
    facts = {"seconds": perf_counter() - start}
    facts["validation"] = validation_score(model, samples, rows, seed, to_beat)
    if folder:
        remove(folder / "model")
        model.save(folder / "model")
        write_json(folder / "model.done", facts)
    return model, facts


def fit_folds(
    method: Estimator,
    samples: Samples,
    splits: Sequence[Split],
    seed: int,
    to_beat: Sequence[float] | None,
    folder: Path | None,
) -> list[dict]:
    """Each fold's test `outcomes` and, given each one's score `to_beat`, its `validation` score."""

    def fit_fold(number: int) -> dict:
        file, (train, test) = folder and folder / f"fold {number}.json", splits[number]
        if file and file.exists():
            return read_json(file)
        model = fit_rows(method, samples, train, folder)
        fold: dict[str, Any] = {"outcomes": predict_rows(model, samples, test)}
        if to_beat is not None:
            fold["validation"] = validation_score(model, samples, train, seed, to_beat[number])
        if file:
            write_json(file, fold)
        return fold

    return map_fits(fit_fold, range(len(splits)), method.threadsafe)


def checkpoint_folder(
    model_folder: Path, methods: Mapping[str, Estimator], samples: Samples, plan: Any
) -> Path:
    """A hidden folder beside the model's, which only the same work will find again."""
    settings = {name: [type(one).__name__, one.get_params()] for name, one in methods.items()}
    rows = samples.table[["name", "label", "group"]].to_numpy().tolist()
    key = digest([settings, samples.data.digest(), rows, plan, code_version()])
    top = model_folder.with_name(f".{model_folder.name}.fruitlib-checkpoints")
    for stale in set(top.glob("*")) - {top / key}:
        remove(stale)
    return top / key
