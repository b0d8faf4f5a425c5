"""The paper's head on ResNet50: trained on frozen features, then tuned with the last stage."""

from functools import cache

import numpy as np

from fruitlib.pretrained import resnet
from fruitlib.pretrained.backend import keras


def head(classes: int, seed: int) -> keras.Model:
    """The paper's layers: 256 units, ReLU, dropout of 0.4, and a softmax over the classes."""
    start = keras.initializers.GlorotUniform(seed)
    return keras.Sequential([
        keras.Input((2048,)),
        keras.layers.Dense(256, "relu", kernel_initializer=start),
        keras.layers.Dropout(0.4, seed=seed),
        keras.layers.Dense(classes, "softmax", kernel_initializer=start),
    ])  # fmt: skip


def descend(
    model: keras.Model, X: np.ndarray, y: np.ndarray, steps: int, batch: int, seed: int
) -> None:
    """Train a compiled model on random batches, in which every class is equally likely."""
    rng, odds = np.random.default_rng(seed), 1 / np.bincount(y)[y]
    for rows in rng.choice(len(y), (steps, batch), p=odds / odds.sum()):
        model.train_on_batch(X[rows], y[rows])


@cache
def _trainer(classes: int, seed: int) -> tuple[keras.Model, list]:
    """A compiled head and its untrained state. Compiling is the slow part, so do it once."""
    model = head(classes, seed)
    model.compile(keras.optimizers.Adam(1e-3), "sparse_categorical_crossentropy", jit_compile=False)
    model.optimizer.build(model.trainable_variables)
    return model, [(v, v.numpy()) for v in [*model.variables, *model.optimizer.variables]]


def train_head(
    features: np.ndarray, y: np.ndarray, classes: int, seed: int, steps: int = 200
) -> keras.Model:
    """A head trained on the frozen backbone's `features` (n, 2048)."""
    model, untrained = _trainer(classes, seed)
    for variable, value in untrained:
        variable.assign(value)
    descend(model, features, y, steps, 64, seed)
    trained = head(classes, seed)
    trained.set_weights(model.get_weights())
    return trained


def fine_tune(
    top: keras.Model, maps: np.ndarray, y: np.ndarray, epochs: int, seed: int
) -> keras.Model:
    """Train a head further, together with the last stage, on the frozen trunk's `maps`."""
    model = keras.Sequential(
        [keras.Input(maps.shape[1:]), resnet.last_stage(16 * maps.shape[1]), top]
    )
    steps = epochs * len(y) // 16
    rate = keras.optimizers.schedules.CosineDecay(2e-4, steps)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", jit_compile=False)
    descend(model, maps, y, steps, 16, seed)
    return model
