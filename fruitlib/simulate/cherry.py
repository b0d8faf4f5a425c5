"""Cherries on dark cloth under a dome light, from six sides, in the paper's six classes.

A cherry's own axes: z runs from the nose to the stem, and the suture lies in the plane y = 0.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from fruitlib.data.dataset import Dataset
from fruitlib.imaging import jpeg
from fruitlib.simulate.kit import Noise, expose, mix, ramp, unit
from fruitlib.simulate.store import stored

SPECIMENS = {"quick": 48, "full": 72}
CLASSES = ("crack", "nose crack", "rot", "sound", "spur", "twin")
# The fruit lands anyhow, and is then seen along each of its six half axes.
VIEWS = Rotation.from_euler(
    "yx", [(0, 0), (90, 0), (180, 0), (270, 0), (0, 90), (0, 270)], degrees=True
)
BRIGHT, DARK = np.array([0.78, 0.08, 0.09]), np.array([0.4, 0.035, 0.08])
FLESH, BROWN, MOULD = (0.95, 0.5, 0.32), (0.36, 0.19, 0.1), (0.66, 0.64, 0.56)


@dataclass(frozen=True)
class Lobe:
    """A ball of flesh. A twin has two, and a spur is a stunted second one."""

    centre: np.ndarray
    radius: float
    axes: np.ndarray


@dataclass(frozen=True)
class Cherry:
    """One fruit: everything that stays the same from view to view."""

    kind: str
    colour: np.ndarray
    lobes: tuple[Lobe, ...]
    place: np.ndarray  # of a crack or of rot, as axes: along it, across it and outward
    size: float
    stem: np.ndarray  # points along it
    fields: dict[str, Noise]
    landing: Rotation
    difficulty: float


@dataclass(frozen=True)
class Photo:
    """An RGB image, the true masks of its fruit and its defect, and the class that it shows."""

    image: np.ndarray
    fruit: np.ndarray
    defect: np.ndarray
    label: str


def specimens(count: int, seed: int = 0, difficulty: float = 0.5) -> Dataset:
    """Six views of each of `count` cherries, which take the CLASSES in turn.

    A view is labelled by what it shows, so one that hides its fruit's defect is sound.
    """

    def write(folder: Path, number: int) -> list[dict[str, str]]:
        rng = np.random.default_rng([seed, number])
        cherry, rows = grow(rng, CLASSES[number % len(CLASSES)], difficulty), []
        for view in range(len(VIEWS)):
            photo, name = photograph(cherry, view, rng), f"cherry{number:04} view{view}.jpg"
            (folder / name).write_bytes(jpeg(photo.image))
            rows.append({"path": name, "label": photo.label, "group": f"cherry{number:04}"})
        return rows

    return stored("cherry", [seed, difficulty], count, write)


def grow(rng: np.random.Generator, kind: str = "sound", difficulty: float = 0.5) -> Cherry:
    """Make a cherry of one of the CLASSES. Its colour and size do not depend on the class.

    A higher `difficulty`, from 0 to 1, gives smaller defects and more sensor noise.
    """
    colour = (BRIGHT + rng.uniform() * (DARK - BRIGHT)) * rng.normal(1, 0.05, 3)
    radius, size = rng.uniform(0.84, 1.06), rng.uniform(0.8, 1.2) * (1.25 - 0.5 * difficulty)
    upright = np.eye(3, dtype="f4")
    lobes = [Lobe(np.zeros(3), radius, upright)]
    if kind == "twin":
        lean = Rotation.from_euler("y", rng.uniform(0.3, 0.55)).as_matrix().astype("f4")
        apart = np.array([0.47 * radius, 0, 0])
        lobes = [
            Lobe(-apart, 0.8 * radius, lean),
            Lobe(apart, rng.uniform(0.68, 0.8) * radius, lean.T),
        ]
    if kind == "spur":
        root = unit(np.array([1, rng.normal(0, 0.1), rng.uniform(0.3, 0.9)]))
        lobes.append(Lobe(1.04 * radius * root, 0.36 * size * radius, upright))

    outward = np.array([0, 0, -1.0]) if kind == "nose crack" else None
    if outward is None:
        z, turn = rng.uniform(-0.35, 0.65), rng.uniform(0, 2 * np.pi)
        outward = np.array([*np.sqrt(1 - z * z) * np.array([np.cos(turn), np.sin(turn)]), z])
    along = unit(np.cross(outward, rng.normal(size=3)))
    place = np.stack([along, np.cross(outward, along), outward], axis=1).astype("f4")

    share = np.linspace(0, 1, 14)[:, None]
    bend = share**2 * [*rng.normal(0, 0.3, 2), 0]
    stem = [0, 0, 0.66 * lobes[0].radius] + share * [0, 0, rng.uniform(0.9, 1.5)] + bend
    fields = {
        "blush": Noise.draw(rng, 2.2, count=8),
        "ragged": Noise.draw(rng, 11, count=12),
        "specks": Noise.draw(rng, 42, count=12),
    }
    landing = Rotation.from_quat(rng.normal(size=4))
    return Cherry(
        kind, colour.astype("f4"), tuple(lobes), place, size, stem, fields, landing, difficulty
    )


def photograph(cherry: Cherry, view: int, rng: np.random.Generator, side: int = 192) -> Photo:
    """Photograph a cherry from one of the six VIEWS, in a square frame."""
    roll = Rotation.from_euler("z", rng.uniform(0, 2 * np.pi))
    pose = (roll * VIEWS[view] * cherry.landing).as_matrix().astype("f4")
    scale, middle = 0.33 * side, side * rng.normal(0.5, 0.015, 2)
    x, y = np.meshgrid(*((np.arange(side, dtype="f4") - np.float32(m)) / scale for m in middle))
    scene = np.full((side, side, 3), [0.075, 0.075, 0.085], "f4")
    scene *= (1 + 0.06 * np.sin(110 * x) * np.sin(110 * y) - 0.08 * (x * x + y * y))[..., None]
    depth, defect = np.full((side, side), -9, "f4"), np.zeros((side, side), bool)
    owner = np.zeros((side, side), np.uint8)

    for number, lobe in enumerate(cherry.lobes, 1):
        centre, axes = (pose @ lobe.centre).astype("f4"), pose @ lobe.axes
        across, down = (x - centre[0]) / lobe.radius, (y - centre[1]) / lobe.radius
        near = np.flatnonzero(across * across + down * down < 1.1)
        height, points = _surface(across.ravel()[near], down.ravel()[near], axes)
        z = centre[2] + lobe.radius * height
        front = (height > 0) & (z > depth.ravel()[near])
        near, points, z = near[front], points[front], z[front]
        colour, gloss, tilt, cover = _skin(cherry, points)
        facing = points @ axes.T
        seam = _seam(cherry, lobe, points)
        lit = _light(colour, gloss, _normals(points) @ axes.T, tilt) * seam[:, None]
        scene.reshape(-1, 3)[near], depth.ravel()[near], owner.ravel()[near] = lit, z, number
        defect.ravel()[near] = (cover > 0.5) & (facing[:, 2] > 0.15)

    fruit = owner > 0
    if len(cherry.lobes) > 1:  # the defect is whichever lobe shows less
        defect = owner == 1 + np.bincount(owner.ravel(), minlength=3)[1:].argmin()
    defect &= ~_draw_stem(scene, depth, cherry.stem @ pose.T, middle, scale)
    sliver = {"twin": 0.08, "spur": 0.025}.get(cherry.kind, 0.01)
    label = cherry.kind if defect.sum() > sliver * fruit.sum() else "sound"
    image = expose(scene * np.float32(rng.normal(1, 0.04)), rng, 1 + 3 * cherry.difficulty)
    return Photo(image, fruit, defect, label)


def best_view(cherry: Cherry, seed: int = 0, side: int = 192) -> Photo:
    """The view that shows most of the defect."""
    views = [photograph(cherry, n, np.random.default_rng(seed), side) for n in range(len(VIEWS))]
    return max(views, key=lambda photo: photo.defect.sum())


def _reach(points: np.ndarray) -> np.ndarray:
    """The distance of the skin from a lobe's middle: broad shoulders, and a cup for the stem."""
    y, z = points[:, 1], points[:, 2]
    return 1 - 0.07 * y * y + 0.13 * z * (1 - z * z) - 0.2 * np.exp(9 * (z - 1))


def _surface(x: np.ndarray, y: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A lobe's height toward the camera, 0 outside it, and the direction of each point seen."""
    flat, reach = x * x + y * y, np.ones_like(x)
    for _ in range(3):  # the height decides the direction, which corrects the height
        height = np.sqrt(np.maximum(reach * reach - flat, 0))
        points = np.stack([x, y, height], 1) @ axes / np.sqrt(flat + height**2)[:, None]
        reach = _reach(points)
    return np.sqrt(np.maximum(reach * reach - flat, 0)), points


def _normals(points: np.ndarray) -> np.ndarray:
    """The skin's outward directions, with the shallow groove of the suture."""
    x, y, z = points.T
    groove = 3.5 * y * np.exp(-((y / 0.07) ** 2)) * (x > 0)
    along = 0.13 * (1 - 3 * z * z) - 1.8 * np.exp(9 * (z - 1))
    slope = np.stack([0 * x, groove - 0.14 * y, along], 1)
    return unit(points - slope + np.einsum("ij,ij->i", slope, points)[:, None] * points)


def _seam(cherry: Cherry, lobe: Lobe, points: np.ndarray) -> np.ndarray:
    """The shadow, as a share of the light, where a lobe meets its neighbour."""
    light = np.ones(len(points), "f4")
    for other in cherry.lobes:
        if other is not lobe:
            spots = lobe.centre + lobe.radius * points @ lobe.axes.T
            gap = np.linalg.norm(spots - other.centre, axis=1) - other.radius
            light *= 0.35 + 0.65 * ramp(gap, -0.06, 0.2)
    return light


def _skin(cherry: Cherry, points: np.ndarray) -> tuple[np.ndarray, ...]:
    """Colour (n, 3), gloss, roughness and the cover of the defect, at points of a lobe."""
    blush, ragged, specks = (cherry.fields[name](points) for name in ("blush", "ragged", "specks"))
    colour = cherry.colour * (1 + 0.09 * blush + 0.012 * specks)[:, None]
    colour = mix(colour, (0.9, 0.4, 0.25), 0.16 * ramp(specks, 1.7, 2.6))
    colour = mix(
        colour, (0.7, 0.55, 0.35), ramp(-points[:, 2], 0.9982, 0.9994)
    )  # the flower's scar
    colour *= (1 - 0.55 * ramp(points[:, 2], 0.9, 1))[:, None]
    along, across, outward = (points @ cherry.place).T
    along, across = along / cherry.size, across / cherry.size + 0.014 * ragged
    cover, tilt = np.zeros_like(along), 0.012 * ragged

    if cherry.kind.endswith("crack"):
        length, width, curve = (0.8, 0.15, 0.3) if cherry.kind == "crack" else (0.34, 0.12, 0)
        offset = (across + curve * along * along + 0.004 * specks) / width
        opening = (1 - (along / length) ** 2 - np.abs(offset)) * (outward > 0)
        wound = mix(
            np.array(FLESH, "f4") * (0.85 + 0.07 * specks)[:, None], BROWN, ramp(offset, -0.3, 0.9)
        )
        if cherry.kind == "nose crack":  # it opens early, and heals as a dry scar
            wound = mix(wound, (0.78, 0.62, 0.38), 0.7 * ramp(opening, 0.05, 0.4))
        cover = ramp(opening, 0, 0.12)
        colour = mix(
            colour, 0.35 * cherry.colour, 0.8 * ramp(opening, -0.35, -0.02) * (outward > 0)
        )
        colour = mix(colour, wound, cover)
    if cherry.kind == "rot":
        decay = (1 - np.hypot(along, across) / 0.72 + 0.07 * ragged) * (outward > 0)
        cover = ramp(decay, 0, 0.22)
        colour = mix(colour, np.array(BROWN, "f4") * (1 + 0.14 * ragged)[:, None], 0.92 * cover)
        colour = mix(colour, MOULD, 0.75 * ramp(decay + 0.16 * specks, 0.55, 0.95))
        tilt = tilt + 0.16 * cover * ragged
    return colour, 1 - 0.85 * cover, tilt, cover


def _light(
    colour: np.ndarray, gloss: np.ndarray, normals: np.ndarray, tilt: np.ndarray
) -> np.ndarray:
    """Skin under a dome: it mirrors the dome's wall, its lamps and the camera's dark hole."""
    across, down, facing = normals[:, 0] + tilt, normals[:, 1] - tilt, normals[:, 2]
    off_axis = np.hypot(across, down)
    wall = ramp(off_axis, 0.07, 0.12) * ramp(-off_axis, -0.68, -0.5)
    lamps = np.exp(-(((off_axis - 0.52) / 0.075) ** 2)) * ramp(-across - down, 0.35, 0.7)
    lamps += 0.25 * np.exp(-(((off_axis - 0.6) / 0.05) ** 2)) * ramp(across + down, 0.3, 0.85)
    return (
        colour * (0.42 + 0.6 * facing)[:, None] + (gloss * (0.045 * wall + 0.62 * lamps))[:, None]
    )


def _draw_stem(
    scene: np.ndarray, depth: np.ndarray, stem: np.ndarray, middle: np.ndarray, scale: float
) -> np.ndarray:
    """Paint the stem, (points, 3) in the camera's axes, where it is in front. Returns its mask."""
    height, canvas = np.full_like(depth, -9), np.zeros_like(scene)
    ends = (16 * (middle + scale * stem[:, :2])).astype(int).tolist()
    for n in np.argsort(stem[1:, 2]):
        tip = n == len(stem) - 2
        colour = np.array(BROWN if tip else (0.42 + 0.008 * n, 0.55 - 0.008 * n, 0.17))
        width = max(1, round(scale * (0.11 if tip or n == 0 else 0.075)))
        cv2.line(height, ends[n], ends[n + 1], float(stem[n + 1, 2]), width, shift=4)
        cv2.line(canvas, ends[n], ends[n + 1], (0.7 * colour).tolist(), width, shift=4)
        cv2.line(canvas, ends[n], ends[n + 1], colour.tolist(), max(1, width // 2), shift=4)
    shown = height > depth
    scene[shown] = canvas[shown]
    return shown
