"""The frozen networks that describe photos. Each process builds its own, when first asked."""

from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any

import numpy as np

_building = Lock()


@cache
def _network(name: str, side: int) -> Any:
    from fruitlib.pretrained import dino, mobilenet  # and with them TensorFlow

    network = {"dinov2": dino.tokens, "mobilenet": mobilenet.pooled_features}[name](side)
    network.predict_on_batch(np.zeros((1, side, side, 3), "f4"))  # threads must not race to compile
    return network


@dataclass(frozen=True)
class FrozenBackbone:
    """A pretrained network as a function. Unlike the network, it can be sent anywhere."""

    name: str
    side: int

    @property
    def network(self) -> Any:
        with _building:
            return _network(self.name, self.side)

    def __call__(self, images: np.ndarray) -> np.ndarray:
        return self.network.predict_on_batch(images)
