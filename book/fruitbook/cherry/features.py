"""The network's rival: hand-made features, graded by a support vector machine."""

import cv2
import numpy as np
from skimage.feature import local_binary_pattern
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fruitlib.data.splits import inner_folds


def measure(image: np.ndarray) -> np.ndarray:
    """A fruit's colours, texture and outline, as one row of numbers."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2LAB)  # lightness, green to red, blue to yellow
    contrast = cv2.convertScaleAbs(np.linalg.norm(lab - np.median(lab[0], axis=0), axis=2))
    mask = cv2.threshold(contrast, 0, 1, cv2.THRESH_OTSU)[1]
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((5, 5)))  # drops the stem
    inside = mask > 0 if mask.any() else mask == 0
    colours = np.percentile(lab[inside], [0, 1, 5, 25, 50, 75, 95, 99, 100], axis=0)
    patterns = local_binary_pattern(lab[..., 0], 8, 1, "uniform")[inside].astype(int)
    texture = np.bincount(patterns, minlength=10) / inside.sum()
    outline = np.cbrt(cv2.HuMoments(cv2.moments(mask))[:4, 0])  # unchanged by turning and scaling
    return np.hstack([(colours - colours[4]).ravel(), colours[4], texture, outline])


def tuned_svm(X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> GridSearchCV:
    """An RBF SVM with the settings that are best on inner folds of the training fruit."""
    svm = make_pipeline(StandardScaler(), SVC(class_weight="balanced"))
    grid = {"svc__C": [0.3, 1, 3, 10, 30, 100, 300], "svc__gamma": [0.001, 0.003, 0.01, 0.03, 0.1]}
    folds = inner_folds(y, groups, 3, 0)
    return GridSearchCV(svm, grid, scoring="balanced_accuracy", cv=folds).fit(X, y)
