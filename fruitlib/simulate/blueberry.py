"""Blueberry bushes, painted from the back to the front: a blur of foliage, leaves, then fruit."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from fruitlib.data.dataset import Dataset
from fruitlib.imaging import jpeg
from fruitlib.simulate.kit import Noise, expose, mix, ramp, unit
from fruitlib.simulate.store import stored

SPECIMENS = {"quick": 160, "full": 400}
CLASSES = ("ripe", "semi-ripe", "unripe")
RIPENESS = ((0.78, 1), (0.4, 0.68), (0, 0.3))  # of each class
# A berry's skin as it ripens. These colours are ours, not the paper's.
SKIN = np.array(
    [
        (0.5, 0.66, 0.3),
        (0.78, 0.8, 0.52),
        (0.76, 0.45, 0.47),
        (0.42, 0.25, 0.42),
        (0.15, 0.19, 0.36),
    ]
)
# Each condition's clusters, a berry's radius as a share of the photo, and leaves over each.
CONDITIONS = {
    "near": (1, 0.09, 0),
    "far": (5, 0.035, 0),
    "lightly occluded": (2, 0.065, 1),
    "heavily occluded": (2, 0.065, 4),
    "overexposed": (2, 0.065, 0),
    "backlit": (2, 0.065, 0),
    "plain": (2, 0.065, 0),
}
BARE = ("sky", "ground")


@dataclass(frozen=True)
class Scene:
    """An RGB image, its `boxes` (n, 5) in pixels, and a mask that holds each box's row + 1."""

    image: np.ndarray
    boxes: np.ndarray
    berries: np.ndarray


def specimens(count: int, seed: int = 0, difficulty: float = 0.5) -> Dataset:
    """`count` photos with YOLO labels. Each photo's own label is its condition."""
    turns = [*CONDITIONS, BARE[0], *CONDITIONS, BARE[1]]

    def write(folder: Path, number: int) -> list[dict[str, str]]:
        condition, name = turns[number % len(turns)], f"bush{number:03}"
        scene = photograph(condition, np.random.default_rng([seed, number]), difficulty=difficulty)
        (folder / f"{name}.jpg").write_bytes(jpeg(scene.image))
        low, high = (scene.boxes[:, n : n + 2] / len(scene.image) for n in (0, 2))
        lines = np.column_stack([scene.boxes[:, 4], (low + high) / 2, high - low])
        np.savetxt(folder / f"{name}.txt", lines, "%.5g")
        if number == 0:
            (folder / "classes.txt").write_text("\n".join(CLASSES), encoding="utf-8")
        split = ("train", "val", "train", "test", "train")[number // len(turns) % 5]
        return [
            {
                "path": f"{name}.jpg",
                "boxes": f"{name}.txt",
                "label": condition,
                "group": name,
                "split": split,
            }
        ]

    return stored("blueberry", [seed, difficulty], count, write)


def photograph(
    condition: str, rng: np.random.Generator, side: int = 320, difficulty: float = 0.5
) -> Scene:
    """A bush under one of the CONDITIONS, or one of the BARE backgrounds.

    A higher `difficulty`, from 0 to 1, gives deeper shade and more sensor noise.
    """
    scene, owner = _backdrop(condition, rng, side), np.zeros((side, side), np.int16)
    clusters, size, covers = CONDITIONS.get(condition, (0, 0, 0))
    planted = []
    for _ in range(9 if condition == "backlit" else 22 * bool(clusters)):
        _leaf(scene, owner, rng.uniform(0, side, 2), size * side * rng.uniform(2, 3.2), rng)
    for middle in rng.uniform(0.22 * side, 0.78 * side, (clusters, 2)):
        root = middle + rng.normal([0, -0.3 * side], 0.12 * side)
        width = max(1, round(0.16 * size * side))
        cv2.line(
            scene, middle.astype(int).tolist(), root.astype(int).tolist(), (0.4, 0.36, 0.14), width
        )
        spots = _cluster(rng) * size * side + middle
        for spot in spots[::-1]:
            kind, radius = rng.integers(3), size * side * rng.uniform(0.85, 1.1)
            planted.append((kind, radius * (1, 0.94, 0.85)[kind]))
            _berry(
                scene, owner, len(planted), spot, planted[-1][1], rng.uniform(*RIPENESS[kind]), rng
            )
        for _ in range(covers):
            _leaf(scene, owner, middle + rng.normal(0, 1.9 * size * side, 2), 2 * size * side, rng)

    dapple = cv2.resize(
        rng.normal(size=(5, 5)).astype("f4"), (side, side), interpolation=cv2.INTER_CUBIC
    )
    light = np.exp(0.4 * difficulty * dapple) if clusters else np.ones_like(dapple)
    if condition == "overexposed":
        light = 1.9 * light
    if condition == "backlit":
        light = np.where(owner == 0, 1.2, 0.38 * light)
    scene *= light[..., None] * rng.normal(1, 0.03, 3).astype("f4")

    boxes, berries = [], np.zeros_like(owner)
    for number, (kind, radius) in enumerate(planted, 1):
        shown = owner == number
        if shown.sum() > 0.2 * np.pi * radius**2:  # nobody would box a sliver
            x, y, width, height = cv2.boundingRect(shown.view(np.uint8))
            boxes.append((x, y, x + width, y + height, kind))
            berries[shown] = len(boxes)
    return Scene(
        expose(scene, rng, 1 + 4 * difficulty), np.array(boxes, "f4").reshape(-1, 5), berries
    )


def _backdrop(condition: str, rng: np.random.Generator, side: int) -> np.ndarray:
    """What lies behind the bush, out of focus."""

    def clouds(cells: int) -> np.ndarray:
        return cv2.resize(
            rng.normal(size=(cells, cells)).astype("f4"),
            (side, side),
            interpolation=cv2.INTER_CUBIC,
        ).ravel()

    base, patches, grain = {
        "sky": ((0.45, 0.63, 0.9), (0.95, 0.95, 0.97), 0.01),
        "backlit": ((0.75, 0.85, 0.95), (0.98, 0.98, 0.95), 0.01),
        "ground": ((0.4, 0.3, 0.22), (0.56, 0.5, 0.38), 0.13),
    }.get(condition, ((0.07, 0.12, 0.06), (0.24, 0.36, 0.15), 0.04))
    colour = mix(
        np.array([base], np.float32), patches, ramp(clouds(5) + 0.6 * clouds(14), -0.8, 1.8)
    )
    return (colour * (1 + grain * clouds(70))[:, None]).reshape(side, side, 3)


def _cluster(rng: np.random.Generator) -> np.ndarray:
    """The middles of a cluster's berries, in radii. They spiral outward, and overlap a little."""
    order = np.arange(rng.integers(3, 8))
    turn = 2.4 * order + rng.uniform(0, 7)
    spiral = 1.3 * np.sqrt(order + 0.2)[:, None] * np.stack([np.cos(turn), np.sin(turn)], 1)
    return spiral + rng.normal(0, 0.12, spiral.shape)


def _window(side: int, middle: np.ndarray, reach: float) -> tuple[tuple, np.ndarray, np.ndarray]:
    """The part of the photo within `reach` of a point, and each of its pixels' offset from that."""
    (x0, y0), (x1, y1) = (np.clip(middle + end, 0, side).astype(int) for end in (-reach, reach + 1))
    x, y = np.meshgrid(np.arange(x0, x1) - middle[0], np.arange(y0, y1) - middle[1])
    return np.s_[y0:y1, x0:x1], x.astype("f4"), y.astype("f4")


def _leaf(
    scene: np.ndarray,
    owner: np.ndarray,
    middle: np.ndarray,
    length: float,
    rng: np.random.Generator,
) -> None:
    """Paint a pointed leaf, folded along its midrib. `length` is half of its own."""
    window, x, y = _window(len(scene), middle, length)
    turn = rng.uniform(0, 2 * np.pi)
    cos, sin = np.array([np.cos(turn), np.sin(turn)], np.float32) / length
    along = x * cos + y * sin
    across = y * cos - x * sin + rng.normal(0, 0.1) * along * along
    inside = np.abs(across) < rng.uniform(0.35, 0.5) * (1 - along * along)
    along, across = along[inside], across[inside]
    green = (
        np.array([0.27, 0.39, 0.16], np.float32) * rng.uniform(0.6, 1.4) * rng.normal(1, 0.08, 3)
    )
    fold = 1 + rng.normal(0, 0.13) * np.tanh(12 * across) + rng.normal(0, 0.12) * along
    ribs = 0.25 * ramp(np.cos(26 * (along - 1.1 * np.abs(across))), 0.85, 1)
    veins = np.maximum(ribs, 0.7 * np.exp(-((across / 0.016) ** 2)))
    scene[window][inside] = mix(green * fold[:, None], 1.6 * green, veins)
    owner[window][inside] = -1


def _berry(
    scene: np.ndarray,
    owner: np.ndarray,
    number: int,
    middle: np.ndarray,
    radius: float,
    ripeness: float,
    rng: np.random.Generator,
) -> None:
    """Paint a berry with its shadow, its waxy bloom, and the five-pointed calyx at its tip."""
    window, x, y = _window(len(scene), middle, 1.35 * radius)
    x, y = x / np.float32(radius), y / np.float32(radius)
    scene[window] *= (0.55 + 0.45 * ramp(np.hypot(x - 0.06, y - 0.1), 0.9, 1.22))[..., None]
    inside = x * x + y * y < 1
    x, y = x[inside], y[inside]
    points = np.stack([x, y, np.sqrt(np.maximum(1 - x * x - y * y, 0))], 1)
    tip = unit(rng.normal([0, 0.2, 0.8], 0.5))
    first = unit(np.cross(tip, rng.normal(size=3)))
    a, b, toward = (points @ np.stack([first, np.cross(tip, first), tip], 1)).T

    stage = ripeness + 0.07 * (toward - 0.5) + 0.02 * Noise.draw(rng, 4, count=6)(points)
    colour = np.stack([np.interp(stage, np.linspace(0, 1, 5), channel) for channel in SKIN.T], 1)
    bloom = (0.12 + 0.3 * ripeness) * ramp(Noise.draw(rng, 7, count=8)(points), -2.5, 0.5)
    colour = mix(colour, (0.62, 0.69, 0.82), bloom)
    star = np.hypot(a, b) / (0.27 + 0.045 * np.cos(5 * np.arctan2(b, a))) + 9 * (toward < 0)
    colour = mix(colour, 1.15 * colour, ramp(-star, -1.35, -1.1))
    colour = mix(colour, colour * (0.4, 0.25, 0.2), ramp(-star, -1.05, -0.85))
    sun = np.clip(points @ np.array([-0.45, -0.55, 0.7], np.float32), 0, None)
    scene[window][inside] = colour * (0.45 + 0.68 * sun)[:, None] + 0.12 * (sun**24)[:, None]
    owner[window][inside] = number
