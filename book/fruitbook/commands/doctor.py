"""``fruitlib doctor``: try each thing that the book needs, without a network."""

from importlib import import_module
from importlib.metadata import distributions, version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fruitlib.commands.notebook import NOTEBOOKS, execute
from fruitlib.data.public import PUBLIC, hashes
from fruitlib.errors import BuildError
from fruitlib.files import cache_folder
from fruitlib.model import open_onnx
from fruitlib.pretrained.weights import FILE, WEIGHTS


def _cache() -> str:
    cache_folder().mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache_folder()):
        return f"{cache_folder()} can be written"


def _notebooks() -> str:
    with TemporaryDirectory() as folder:
        execute(NOTEBOOKS / "across" / "scoreboard.py", {}, Path(folder), alone=False)
    return f"one ran under papermill {version('papermill')}"


def _tensorflow() -> str:
    if {"tensorflow", "tensorflow-cpu"} <= {d.name.replace("_", "-") for d in distributions()}:
        raise BuildError(
            "tensorflow and tensorflow-cpu have overwritten each other's files. "
            "Run `pip uninstall tensorflow tensorflow-cpu`, and install fruitlib again."
        )
    import_module("fruitlib.pretrained.backend")  # first, since it silences TensorFlow
    import tensorflow as tf

    device = "a GPU" if tf.config.list_physical_devices("GPU") else "the CPU"
    return f"version {tf.__version__} trains on {device}"


def _networks() -> str:
    from fruitlib.pretrained.backend import apply, export, keras

    X = np.random.default_rng(0).random((2, 16, 16, 3), dtype=np.float32)
    images = keras.Input(X.shape[1:])
    features = keras.layers.Conv2D(4, 3, activation="relu")(images)
    features = keras.layers.GlobalAveragePooling2D()(features)
    network = keras.Model(images, keras.layers.Dense(2, activation="softmax")(features))
    network.compile("sgd", "sparse_categorical_crossentropy", jit_compile=False)
    network.train_on_batch(X, np.arange(2))
    with TemporaryDirectory() as folder:
        export(network, path := Path(folder, "trial.onnx"))
        np.testing.assert_allclose(open_onnx(path)(X)[0], apply(network, X), atol=1e-4)
    return f"one trained in Keras {version('keras')}, and gives the same answers as ONNX"


def _downloads() -> str:
    from huggingface_hub import try_to_load_from_cache

    absent = [
        name
        for name, own in WEIGHTS.items()
        if not isinstance(try_to_load_from_cache(own.repository, FILE, revision=own.commit), str)
    ]
    absent += [n for n in PUBLIC if not all((cache_folder() / n / f).exists() for f in hashes(n))]
    if absent:
        return f"to work offline, run `fruitlib fetch {' '.join(absent)}`"
    return "all the weights and public data are here"


def examine() -> list[str]:
    """Print a line for each trial, and return the names of those that failed."""
    failed = []
    for trial in (_cache, _notebooks, _tensorflow, _networks, _downloads):
        name = trial.__name__.strip("_")
        try:
            print(f"{name}: {trial()}", flush=True)
        except Exception as error:  # a broken installation can raise anything
            print(f"{name}: FAILED, {type(error).__name__}: {error}", flush=True)
            failed.append(name)
    return failed
