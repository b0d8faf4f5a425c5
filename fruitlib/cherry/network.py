"""Our reading of the paper's six-layer network, and its training."""

from collections.abc import Iterator

import numpy as np

from fruitlib.cherry.photos import SIDE, augment, prepare
from fruitlib.pretrained.backend import JAX, balanced_batches, initialise, keras

BATCH = 50


def build(classes: int, side: int = SIDE, dropout: float = 0.5, seed: int = 0) -> keras.Model:
    """Six layers with weights: three convolutions, two dense layers and the softmax."""
    keras.utils.set_random_seed(seed)
    image = keras.Input((side, side, 3))
    x = keras.layers.Rescaling(1 / 64, -1)(image)
    for n, (filters, block) in enumerate([(16, 2), (32, 2), (64, side // 4)], 1):
        x = keras.layers.Conv2D(filters, 3, padding="same", activation="relu", name=f"conv{n}")(x)
        x = keras.layers.MaxPooling2D(block, name=f"pool{n}")(x)
    x = keras.layers.Dense(128, "relu", name="dense1")(keras.layers.Flatten(name="flatten")(x))
    x = keras.layers.Dense(128, "relu", name="dense2")(x)
    x = keras.layers.Dropout(dropout, name="dropout")(x)
    network = keras.Model(image, keras.layers.Dense(classes, "softmax", name="softmax")(x))
    initialise(network, seed)
    return network


def fit(
    network: keras.Model, X: np.ndarray, y: np.ndarray, steps: int, seed: int, vary: bool = True
) -> Iterator[float]:
    """Train as the paper does, and yield the loss of each step. Every class is equally likely.

    Images that are larger than the network's input are shrunk after they have been augmented.
    """
    network.compile(
        keras.optimizers.Adam(0.001), "sparse_categorical_crossentropy", jit_compile=JAX
    )
    rng = np.random.default_rng(seed)
    for rows in balanced_batches(y, steps, BATCH, rng):
        images = [augment(image, rng) for image in X[rows]] if vary else X[rows]
        images = [prepare(image, network.input_shape[1]) for image in images]
        network.reset_metrics()
        yield float(network.train_on_batch(np.array(images, np.float32), y[rows]))


def train(
    X: np.ndarray,
    y: np.ndarray,
    classes: int,
    steps: int,
    seed: int,
    dropout: float = 0.5,
    vary: bool = True,
    side: int = SIDE,
) -> keras.Model:
    """A new network, trained on prepared images `X` of classes numbered from 0."""
    network = build(classes, side, dropout, seed)
    list(fit(network, X, y, steps, seed, vary))
    return network
