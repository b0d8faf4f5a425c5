"""The single fits of an evaluation. Given a `folder`, each is kept there, and never repeated."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from fruitlib.data.splits import Split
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


def final_model(
    method: Estimator, samples: Samples, rows: np.ndarray, folder: Path | None
) -> tuple[Estimator, dict]:
    """A model to keep, with its `validation` score and the `seconds` that it took."""
    if folder and (folder / "model.done").exists():
        return load_model(folder / "model"), read_json(folder / "model.done")
    start = perf_counter()
    model = fit_rows(method, samples, rows, folder)
    facts = {"seconds": perf_counter() - start, "validation": model.validation_score_}
    if folder:
        remove(folder / "model")
        model.save(folder / "model")
        write_json(folder / "model.done", facts)
    return model, facts


def fit_folds(
    method: Estimator, samples: Samples, splits: Sequence[Split], folder: Path | None
) -> list[dict]:
    """Each fold's test `outcomes`, and the `validation` score that its model gave itself."""

    def fit_fold(number: int) -> dict:
        file, (train, test) = folder and folder / f"fold {number}.json", splits[number]
        if file and file.exists():
            return read_json(file)
        model = fit_rows(method, samples, train, folder)
        fold = {
            "outcomes": predict_rows(model, samples, test),
            "validation": model.validation_score_,
        }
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
