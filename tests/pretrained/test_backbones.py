"""Each network against its publisher's code, on one made-up image."""

import numpy as np
import pytest

from fruitlib.model import open_onnx
from fruitlib.pretrained import convnext, dino, mobilenet
from fruitlib.pretrained.backend import apply, initialise, keras
from fruitlib.pretrained.graph import Graph
from fruitlib.pretrained.weights import DEVIATION, MEAN, read_weights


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


def run(network, side, int8):
    g = Graph(int8)
    graph = g.serialise({"result": network(g, g.square(side))})
    return open_onnx(graph)(image(side).astype(np.uint8))[0][0]


def dino_tokens(int8):
    planes = ((image(98) / 255 - MEAN) / DEVIATION).transpose(0, 3, 1, 2)  # not rounded to bytes
    return run(lambda g, _: dino.tokens(g, g.Identity(planes), 98), 98, int8)


def convnext_maps(int8):
    return run(lambda g, square: convnext.stages(g, square)[-1], 96, int8)


def test_dino_gives_the_tokens_of_transformers():
    tokens = dino_tokens(int8=False)[:, ::64]
    assert tokens[0] == pytest.approx([-2.4697, -1.7890, 1.9219, 2.1530, 0.8613, 1.8878], abs=1e-3)
    assert tokens[20] == pytest.approx([-2.1888, -3.202, 3.0327, 2.4658, -0.2375, 2.5067], abs=1e-3)


def test_convnext_gives_timms_maps():
    timm = [-1.6712, -7.3893, 3.3457, -0.7082, -0.4236, -2.1793]
    assert convnext_maps(int8=False)[1, 2, ::128] == pytest.approx(timm, abs=2e-3)


@pytest.mark.parametrize("outputs", [dino_tokens, convnext_maps])
def test_eight_bits_give_nearly_what_floats_give(outputs):
    assert np.corrcoef(outputs(int8=True).ravel(), outputs(int8=False).ravel())[0, 1] > 0.97


def test_first_weights_span_what_keras_draws():
    layers = [keras.layers.Conv2D(64, 3), keras.layers.DepthwiseConv2D(5), keras.layers.Dense(40)]
    model = keras.Sequential([keras.Input((9, 9, 3)), *layers])
    theirs = model.get_weights()
    initialise(model, 0)
    for ours, drawn in zip(model.get_weights(), theirs, strict=True):
        assert [ours.max(), ours.std()] == pytest.approx([drawn.max(), drawn.std()], rel=0.06)
    assert not np.array_equal(model.get_weights()[0], theirs[0])
