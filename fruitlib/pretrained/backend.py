"""Keras, imported without TensorFlow's start-up messages, and its export to ONNX."""

import logging
import os
import warnings
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
logging.getLogger("tensorflow").addFilter(lambda record: record.levelno >= logging.ERROR)

import keras  # noqa: E402


def export(model: keras.Model, path: Path) -> None:
    """Write a model as ONNX, for batches of any size."""
    signature = [keras.InputSpec(shape=model.input_shape, dtype="float32")]
    with warnings.catch_warnings(action="ignore"):
        model.export(str(path), format="onnx", input_signature=signature, verbose=False)
