"""ConvNeXt-tiny, a convolutional network, with timm's ImageNet-22k weights."""

from fruitlib.pretrained.graph import Graph, Pair
from fruitlib.pretrained.weights import read_weights

DEPTHS, WIDTHS = (3, 3, 9, 3), (96, 192, 384, 768)
CHANNELS_LAST, CHANNELS_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]


def _pair(name: str) -> Pair:
    weights = read_weights("convnext")
    return weights[f"{name}.weight"], weights[f"{name}.bias"]


def _normalise(g: Graph, x: str, name: str) -> str:
    return g.LayerNormalization(x, *_pair(name), epsilon=1e-6)


def _convolve(g: Graph, x: str, name: str, **options: object) -> str:
    maps = g.Conv(g.Transpose(x, perm=CHANNELS_FIRST), *_pair(name), **options)
    return g.Transpose(maps, perm=CHANNELS_LAST)


def _block(g: Graph, x: str, name: str) -> str:
    """Filter each channel by itself over 7×7 cells, and then mix the channels of each cell."""
    gain = read_weights("convnext")[f"{name}.gamma"]
    y = _convolve(g, x, f"{name}.conv_dw", group=len(gain), pads=[3] * 4)
    (widen, first), (narrow, second) = (_pair(f"{name}.mlp.fc{n}") for n in (1, 2))
    y = _normalise(g, y, f"{name}.norm")
    return g.Add(x, g.mlp(y, (widen.T, first), (narrow.T * gain, second * gain)))


def stages(g: Graph, square: str) -> list[str]:
    """The maps of the four stages, (1, H, W, channels): 4, 8, 16 and 32 times smaller."""
    x = g.Transpose(g.Conv(square, *_pair("stem.0"), strides=[4, 4]), perm=CHANNELS_LAST)
    x, outputs = _normalise(g, x, "stem.1"), []
    for stage, depth in enumerate(DEPTHS):
        if stage:
            name = f"stages.{stage}.downsample"
            x = _convolve(g, _normalise(g, x, f"{name}.0"), f"{name}.1", strides=[2, 2])
        for block in range(depth):
            x = _block(g, x, f"stages.{stage}.blocks.{block}")
        outputs.append(x)
    return outputs
