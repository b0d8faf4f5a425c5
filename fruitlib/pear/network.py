"""The paper's head on ResNet50, and its training on frozen features."""

from functools import cache

import numpy as np

from fruitlib.pretrained import resnet
from fruitlib.pretrained.backend import NetworkPredictor, apply, balanced_batches, keras

frozen_backbone = cache(resnet.backbone)


def head(classes: int, seed: int) -> keras.Model:
    """The paper's layers: 256 units, ReLU, dropout of 0.4, and a softmax over the classes."""
    start = keras.initializers.GlorotUniform(seed)
    return keras.Sequential([
        keras.Input((2048,)),
        keras.layers.Dense(256, "relu", kernel_initializer=start),
        keras.layers.Dropout(0.4, seed=seed),
        keras.layers.Dense(classes, "softmax", kernel_initializer=start),
    ])  # fmt: skip


def fit(
    model: keras.Model, X: np.ndarray, y: np.ndarray, steps: int, batch: int, seed: int
) -> None:
    """Train a compiled model on random batches, in which every class is equally likely."""
    for rows in balanced_batches(y, steps, batch, np.random.default_rng(seed)):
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
    fit(model, features, y, steps, 64, seed)
    trained = head(classes, seed)
    trained.set_weights(model.get_weights())
    return trained


def train_network(images: np.ndarray, y: np.ndarray, classes: int, seed: int) -> NetworkPredictor:
    """The frozen ResNet50 under a head that is trained on some square `images`."""
    backbone = frozen_backbone(images.shape[1])
    return NetworkPredictor.of(backbone, train_head(apply(backbone, images), y, classes, seed))
