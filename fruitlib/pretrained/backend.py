"""Keras, imported without TensorFlow's start-up messages, and what every network needs of it."""

import logging
import os
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np

from fruitlib.model import Classifier

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
logging.getLogger("tensorflow").addFilter(lambda record: record.levelno >= logging.ERROR)

import keras  # noqa: E402

MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])  # ImageNet's


def standardise(image: Any, white: float = 1) -> Any:
    """RGB from 0 to `white`, on the scale that the pretrained networks learnt from."""
    # Broadcasting a whole row is ten times faster than broadcasting three values.
    row = np.ones((image.shape[2], 1))
    return image * (row * (1 / DEVIATION / white)).astype("f4") - (row * MEAN / DEVIATION).astype("f4")


def apply(model: keras.Model, X: np.ndarray, batch: int = 16) -> np.ndarray:
    """A model's outputs, a few images at a time."""
    batches = (np.asarray(X[n : n + batch], np.float32) for n in range(0, len(X), batch))
    return np.concatenate([model.predict_on_batch(images) for images in batches])


def export(model: keras.Model, path: Path) -> None:
    """Write a model as ONNX, for batches of any size."""
    signature = [keras.InputSpec(shape=model.input_shape, dtype="float32")]
    with warnings.catch_warnings(action="ignore"):
        model.export(str(path), format="onnx", input_signature=signature, verbose=False)


class NetworkClassifier(Classifier):
    """A Classifier whose estimator is a Keras model."""

    @classmethod
    def of(cls, model: keras.Model, top: keras.Model | None = None) -> Self:
        """A network from images to scores: `model`, followed by `top` if there is one."""
        whole = keras.Model(model.input, top(model.output)) if top else model
        count, side = whole.output_shape[1], whole.input_shape[1]
        return cls(count, side, list(range(count)), lambda X: apply(whole, X), whole)

    def write(self, path: Path) -> None:
        export(self.estimator, path)
