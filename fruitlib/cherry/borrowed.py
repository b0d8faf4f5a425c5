"""The frozen networks that describe photos. Each process builds its own, when first asked."""

from dataclasses import dataclass
from functools import cache
from threading import Lock

import numpy as np

from fruitlib.pretrained import dino, mobilenet
from fruitlib.pretrained.backend import keras

_building = Lock()


def pooled_mobilenet(side: int) -> keras.Model:
    """MobileNetV3, with the mean and the highest value of each of its last maps."""
    image = keras.Input((side, side, 3))
    maps = mobilenet.stages(image)[-1]
    pooled = [
        keras.ops.mean(maps, (1, 2)),
        keras.ops.max(maps, (1, 2)),
    ]  # a mean hides small defects
    return keras.Model(image, keras.ops.concatenate(pooled, -1))


@cache
def _network(method: str, side: int) -> keras.Model:
    network = {"better": dino.tokens, "fast": pooled_mobilenet}[method](side)
    network.predict_on_batch(np.zeros((1, side, side, 3), "f4"))  # threads must not race to compile
    return network


@dataclass(frozen=True)
class Borrowed:
    """A method's network as a function. Unlike the network, it is small enough to send anywhere."""

    method: str
    side: int

    @property
    def network(self) -> keras.Model:
        with _building:
            return _network(self.method, self.side)

    def __call__(self, images: np.ndarray) -> np.ndarray:
        return self.network.predict_on_batch(images)
