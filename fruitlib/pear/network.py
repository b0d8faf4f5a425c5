"""The paper's head on ResNet50, its training on frozen features, and fine-tuning."""

from functools import cache

import numpy as np

from fruitlib.pretrained import resnet
from fruitlib.pretrained.backend import NetworkPredictor, apply, balanced_batches, keras

frozen_backbone, frozen_trunk = cache(resnet.backbone), cache(resnet.trunk)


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
) -> list[float]:
    """Train on batches in which every class is equally likely, and return their losses."""
    losses = []
    for rows in balanced_batches(y, steps, batch, np.random.default_rng(seed)):
        model.reset_metrics()
        losses.append(float(model.train_on_batch(X[rows], y[rows])))
    return losses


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


def fine_tune(
    maps: np.ndarray, y: np.ndarray, classes: int, seed: int, epochs: int
) -> tuple[keras.Model, list[float]]:
    """A head and then the last stage too, trained on the frozen trunk's `maps`; and the losses."""
    stage = resnet.last_stage(16 * maps.shape[1])
    top = train_head(apply(stage, maps), y, classes, seed)
    model = keras.Sequential([keras.Input(maps.shape[1:]), stage, top])
    steps = -(-epochs * len(y) // 16)
    rate = keras.optimizers.schedules.CosineDecay(2e-4, steps)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", jit_compile=False)
    return model, fit(model, maps, y, steps, 16, seed)


def train_network(
    images: np.ndarray, y: np.ndarray, classes: int, seed: int, epochs: int = 0
) -> tuple[NetworkPredictor, list[float]]:
    """ResNet50 under a head, trained on some square `images`; and any fine-tuning's losses."""
    frozen = (frozen_trunk if epochs else frozen_backbone)(images.shape[1])
    if epochs:
        top, losses = fine_tune(apply(frozen, images), y, classes, seed, epochs)
    else:
        top, losses = train_head(apply(frozen, images), y, classes, seed), []
    return NetworkPredictor.of(frozen, top), losses
