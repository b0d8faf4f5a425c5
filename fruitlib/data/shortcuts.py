"""Shortcuts: whatever tells a photo's class and is not the fruit."""

import re
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import cross_val_predict

from fruitlib.data.dataset import Dataset
from fruitlib.data.envi_header import acquired, header_text
from fruitlib.data.names import format_names
from fruitlib.data.splits import MIN_FRUIT, fruit_counts, grouped_folds
from fruitlib.imaging import resize

MOST = 2000  # files that are tried
# A class is given away if a cue ranks it this well above the rest, and hardly by luck.
LEAST_AUROC, LUCK = 0.85, 0.01
UNSEEN = 1.5  # levels of Lab, by which two backgrounds may differ and still be the same


def corners(image: np.ndarray) -> list[float]:
    """The colour and roughness of a photo's corners, and how far its middle differs from them."""
    lab = cv2.cvtColor(resize(image, 48, 48), cv2.COLOR_RGB2LAB).astype(float)
    ends = np.s_[:4], np.s_[-4:]
    four = np.array([lab[rows, columns].reshape(-1, 3) for rows in ends for columns in ends])
    colour = np.median(four.mean(axis=1), axis=0)
    contrast = np.linalg.norm(lab[16:32, 16:32].mean(axis=(0, 1)) - colour)
    return np.round([*colour, np.median(four[..., 0].std(axis=1)), contrast], 1).tolist()


def cues(data: Dataset, table: pd.DataFrame) -> dict[str, np.ndarray]:
    """What should not tell the class, each as features of some rows of a data set."""
    if data.cubes:
        texts = [header_text(Path(path)) for path in table.path]
        cameras = ["".join(re.findall(r"(?m)^sensor (?:type|id) *=(.*)", text)) for text in texts]
        days = [str(acquired(text))[:10] for text in texts]
        return {"the camera": _kinds(cameras), "the day": _kinds(days)}
    found = {
        "the photo's size": table[["width", "height"]].to_numpy(float),
        "the camera": _kinds(table.camera),
        "the day": _kinds(table.day),
    }
    *background, contrast = np.array(table.corners.tolist()).T
    if np.median(contrast) < 10:  # in a close-up, the corners show the fruit itself
        return found
    blur = np.random.default_rng(0).normal(0, UNSEEN, (len(table), len(background)))
    return {"the background": np.transpose(background) + blur} | found


def _kinds(names: list | pd.Series) -> np.ndarray:
    return pd.get_dummies(np.asarray(names)).to_numpy(float)


def given_away(X: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> list[str]:
    """The classes that some features pick out among unseen fruit."""
    if (X[0] == X).all():
        return []
    forest = ExtraTreesClassifier(20, min_samples_leaf=2, class_weight="balanced", random_state=0)
    folds = grouped_folds(labels, groups, 4, 0)
    scores = cross_val_predict(forest, X, labels, cv=folds, method="predict_proba")
    # A fruit's views count once.
    by_fruit = pd.DataFrame(scores, columns=np.unique(labels)).groupby([labels, groups]).mean()
    classes = []
    for label, score in by_fruit.items():
        own, others = score[label], score.drop(label)
        test = mannwhitneyu(own, others, alternative="greater")
        auroc = test.statistic / len(own) / len(others)
        if auroc >= LEAST_AUROC and test.pvalue < LUCK / by_fruit.shape[1]:
            classes.append(str(label))
    return classes


def shortcuts(data: Dataset) -> list[str]:
    """A sentence for each cue that gives some class away."""
    table = data.table.sample(min(len(data.table), MOST), random_state=0)
    counts = fruit_counts(table.label, table.group)
    table = table[table.label.map(counts) >= MIN_FRUIT]
    if data.origin == "simulated" or data.box_classes or table.label.nunique() < 2:
        return []
    return [
        f"{cue.capitalize()} is a shortcut: it alone picks out {format_names(classes)}, so a model "
        "may learn that and not the fruit."
        for cue, X in cues(data, table).items()
        if (classes := given_away(X, table.label.to_numpy(str), table.group.to_numpy(str)))
    ]
