"""A linear classifier of borrowed features. It is one matrix, so it needs no library to apply."""

import numpy as np


def fit_head(X: np.ndarray, y: np.ndarray, classes: int, penalty: float) -> np.ndarray:
    """Weights (features + 1, classes) that predict 1 for a photo's class and 0 for the others.

    Every class weighs the same, however rare. The `penalty` on large weights keeps the fit from
    following noise.
    """
    from sklearn.linear_model import Ridge

    spread, weight = X.std(axis=0) + 1e-3, 1 / np.bincount(y)[y]
    ridge = Ridge(penalty * X.shape[1]).fit(
        np.float64(X / spread), np.eye(classes)[y], weight / weight.mean()
    )
    return np.vstack([(ridge.coef_ / spread).T, ridge.intercept_])


def evidence(X: np.ndarray, head: np.ndarray) -> np.ndarray:
    """Each class's logit."""
    return X @ head[:-1] + head[-1]


def softmax(logits: np.ndarray) -> np.ndarray:
    """Rows of logits as rows of scores that add up to one."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def sharpness(logits: np.ndarray, y: np.ndarray) -> float:
    """The factor on the `logits` of unseen photos that makes their scores most believable."""
    factors, weight, classes = np.geomspace(1, 30, 40), 1 / np.bincount(y)[y], logits.shape[1]
    doubt = 1 / (len(y) + 2)  # no error among a few photos does not justify certainty
    wanted = (1 - doubt) * np.eye(classes)[y] + doubt / classes
    fits = [
        weight @ (wanted * np.log(softmax(factor * logits) + 1e-30)).sum(axis=1)
        for factor in factors
    ]
    return float(factors[np.argmax(fits)])
