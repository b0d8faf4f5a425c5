"""Keras, imported without TensorFlow's start-up messages, and what every network needs of it."""

import logging
import os
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnx

from fruitlib.model import Predictor
from fruitlib.pretrained.weights import DEVIATION, MEAN

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# On a GPU: leave memory for the notebooks that run alongside, and compute in full float32, as the
# exported model does.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("NVIDIA_TF32_OVERRIDE", "0")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")
logging.getLogger("tensorflow").addFilter(lambda record: record.levelno >= logging.ERROR)


@contextmanager
def _silenced() -> Iterator[None]:
    """TensorFlow announces oneDNN from C++, before it has read its log level."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


with _silenced():
    import keras

# The book's trials can also train under JAX, which always compiles. TensorFlow is faster without.
JAX = keras.backend.backend() == "jax"


def standardise(image: Any, white: float = 1) -> Any:
    """RGB from 0 to `white`, on the scale that the pretrained networks learnt from."""
    # Broadcasting a whole row is ten times faster than broadcasting three values.
    row = np.ones((image.shape[2], 1))
    gain, offset = row * (1 / np.array(DEVIATION) / white), row * MEAN / DEVIATION
    return image * gain.astype("f4") - offset.astype("f4")


def apply(model: keras.Model, X: np.ndarray, batch: int = 16) -> np.ndarray:
    """A model's outputs, a few images at a time."""
    model.jit_compile = JAX  # on a GPU, TensorFlow would compile anew for each size of batch
    outputs = []
    for start in range(0, len(X), batch):
        images = np.asarray(X[start : start + batch], np.float32)
        # For a single image, oneDNN may take a kernel that is 300 times slower.
        padded = images.repeat(2, axis=0) if len(images) == 1 else images
        outputs.append(model.predict_on_batch(padded)[: len(images)])
    return np.concatenate(outputs)


def balanced_batches(y: np.ndarray, steps: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Random rows (steps, size), among which every class is equally likely."""
    odds = 1 / np.bincount(y)[y]
    return rng.choice(len(y), (steps, size), p=odds / odds.sum())


def initialise(model: keras.Model, seed: int) -> None:
    """Draw Glorot's uniform kernels with NumPy, so that they are the same under every backend."""
    rng = np.random.default_rng([seed, 1])
    for kernel in (weight for weight in model.weights if weight.name == "kernel"):
        fans = np.prod(kernel.shape[:-2]) * sum(kernel.shape[-2:])
        kernel.assign(rng.uniform(-1, 1, kernel.shape) * np.sqrt(6 / fans))


def export(model: keras.Model, path: Path) -> None:
    """Write a model as ONNX, for batches of any size."""
    signature = [keras.InputSpec(shape=model.input_shape, dtype="float32")]
    with warnings.catch_warnings(action="ignore"):
        model.export(str(path), format="onnx", input_signature=signature, verbose=False)
    exported = onnx.load(path)
    _join_hard_sigmoids(exported.graph)
    onnx.save(exported, path)


def _join_hard_sigmoids(graph: onnx.GraphProto) -> None:
    """Keras writes clip(x + 3, 0, 6) / 6 as three passes over memory, where ONNX has one."""
    makers = {node.output[0]: node for node in graph.node}
    uses = Counter(name for node in graph.node for name in node.input)
    fixed = {tensor.name: tensor for tensor in graph.initializer if np.prod(tensor.dims) == 1}

    def operand(name: str, kind: str, *numbers: float) -> str:
        """What goes into the step that makes `name`, if that is a `kind` with these `numbers`."""
        node = makers.get(name)
        if node is None or node.op_type != kind:
            return ""
        given = [onnx.numpy_helper.to_array(fixed[n]).item() for n in node.input[1:] if n in fixed]
        return node.input[0] if len(given) == len(numbers) and np.allclose(given, numbers) else ""

    for node in list(graph.node):
        clipped = operand(node.output[0], "Mul", 1 / 6)
        raised = operand(clipped, "Clip", 0, 6)
        if (x := operand(raised, "Add", 3)) and uses[clipped] == uses[raised] == 1:
            node.CopyFrom(onnx.helper.make_node("HardSigmoid", [x], node.output, alpha=1 / 6))
            graph.node.remove(makers[clipped])
            graph.node.remove(makers[raised])
    used = {name for node in graph.node for name in node.input}
    for name in fixed.keys() - used:  # ONNX Runtime would warn of them
        graph.initializer.remove(fixed[name])


class NetworkPredictor(Predictor):
    """A Predictor whose estimator is a Keras model."""

    @classmethod
    def of(cls, model: keras.Model, top: keras.Model) -> Self:
        """A network from images to scores: `model`, followed by `top`."""
        whole = keras.Model(model.input, top(model.output))
        count, side = whole.output_shape[1], whole.input_shape[1]
        # Calling `whole` would compile the shared `model` again for every new `top`.
        return cls(count, side, list(range(count)), lambda X: np.array(top(apply(model, X))), whole)

    def write(self, path: Path) -> None:
        export(self.estimator, path)
