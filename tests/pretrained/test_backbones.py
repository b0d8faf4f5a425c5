"""Each network against its publisher's code, on one made-up image."""

import numpy as np
import pytest

from fruitlib.pretrained import dino, mobilenet
from fruitlib.pretrained.backend import apply, keras
from fruitlib.pretrained.weights import read_weights


def image(side):
    y, x = np.mgrid[:side, :side]
    return 255 * np.dstack([(np.sin(x / 5) + 1) / 2, y / 95, (x // 12 + y // 12) % 2])[None]


def test_mobilenet_gives_timms_logits():
    start, weights = keras.Input((96, 96, 3)), read_weights("mobilenetv3")
    pooled = apply(keras.Model(start, mobilenet.stages(start)[-1]), image(96)).mean(axis=(0, 1, 2))
    hidden = weights["conv_head.weight"][..., 0, 0] @ pooled + weights["conv_head.bias"]
    logits = weights["classifier.weight"] @ (hidden * np.clip(hidden + 3, 0, 6) / 6)
    timm = [-0.5440, 0.2307, 0.0476, -0.7350, -1.3748, -0.0299, -0.8625, 0.6164]
    assert (logits + weights["classifier.bias"])[::125] == pytest.approx(timm, abs=1e-3)


def test_dino_gives_the_tokens_of_transformers():
    tokens = apply(dino.tokens(98), image(98))[0, :, ::64]
    assert tokens[0] == pytest.approx([-2.4697, -1.7890, 1.9219, 2.1530, 0.8613, 1.8878], abs=1e-3)
    assert tokens[20] == pytest.approx([-2.1888, -3.202, 3.0327, 2.4658, -0.2375, 2.5067], abs=1e-3)
