"""Walnuts on white card, from six sides, with the paper's seven kinds of defect.

A nut's own axes: z runs from the tail to the tip, and the suture lies in the plane x = 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from fruitlib.data.dataset import Dataset
from fruitlib.data.formats.labelme import write_outlines
from fruitlib.simulate.kit import Noise, expose, mix, ramp, shade, unit, white_card
from fruitlib.simulate.store import stored

SPECIMENS = {"quick": 36, "full": 90}
FAMILY = {
    "T-crack": "crack",
    "I-crack": "crack",
    "T-breakage": "breakage",
    "breakage": "breakage",
    "side spot": "spot",
    "side-tail spot": "spot",
    "tail spot": "spot",
}
KINDS = tuple(FAMILY)
# Turns about the nut's z and then the camera's y, in degrees.
VIEWS = {
    "cheek": (0, 90),
    "suture": (90, 90),
    "far cheek": (180, 90),
    "far suture": (270, 90),
    "tip": (0, 0),
    "tail": (0, 180),
}
# Shell colour, length over width, and depth of the wrinkles. These are ours: no real cultivar.
VARIETIES = {
    "long": ((0.82, 0.64, 0.44), 1.27, 0.9),
    "pale": ((0.87, 0.72, 0.53), 1.12, 0.7),
    "rough": ((0.77, 0.58, 0.39), 1.17, 1.15),
}
SPOT_Z = {"side spot": (-0.15, 0.5), "side-tail spot": (-0.8, -0.55), "tail spot": (-1, -0.97)}
BRANCHES = ("T", "L", "cross")  # the paper counts all three as T-cracks
GAP, HUSK = (0.11, 0.07, 0.045), (0.16, 0.12, 0.09)


@dataclass(frozen=True)
class Defect:
    """A defect's kind, its size in nut radii, and its axes: along it, across it and outward."""

    kind: str
    size: float
    axes: np.ndarray
    corners: np.ndarray  # a hole's outline, as its distance from the middle in several directions
    severity: float  # from 0 to 1: how wide a crack is, how dark a spot, how loose a kernel
    branch: str  # of a T-crack: one of BRANCHES


@dataclass(frozen=True)
class Walnut:
    """One nut: everything that stays the same from view to view."""

    variety: str
    colour: np.ndarray
    radii: np.ndarray
    roughness: float
    difficulty: float
    fields: dict[str, Noise]
    defects: tuple[Defect, ...]


@dataclass(frozen=True)
class Photo:
    """An RGB image, the true mask of its nut, and each pixel's kind: 0, or 1 + its KINDS index."""

    image: np.ndarray
    nut: np.ndarray
    kinds: np.ndarray

    @property
    def label(self) -> str:
        """The family of the defect that shows most, or "sound" if no more than a sliver shows."""
        areas = np.bincount(self.kinds.ravel(), minlength=2)[1:]
        return FAMILY[KINDS[areas.argmax()]] if areas.max() > 0.003 * self.nut.sum() else "sound"


def specimens(count: int, seed: int = 0, difficulty: float = 0.5) -> Dataset:
    """Six views of each of `count` nuts, with labels and true masks.

    The nuts take the seven kinds in turn, and then two are sound. A third of the damaged nuts
    have a second kind. Variety is independent of damage.
    """

    def write(folder: Path, number: int) -> list[dict[str, str]]:
        rng = np.random.default_rng([seed, number])
        kinds = list(KINDS[number % 9 : number % 9 + 1])
        if kinds and rng.random() < 1 / 3:
            kinds.append(str(rng.choice([kind for kind in KINDS if kind not in kinds])))
        nut, group, rows = grow(rng, kinds, difficulty=difficulty), f"nut{number:03}", []
        for view in VIEWS:
            photo, path = photograph(nut, view, rng), folder / f"{group} {view}.png"
            cv2.imencode(".png", photo.image[..., ::-1])[1].tofile(path)
            outlines = write_outlines(path, photo.kinds, KINDS).name
            rows.append(
                {"path": path.name, "label": photo.label, "group": group, "outlines": outlines}
            )
        return rows

    return stored("walnut", [seed, difficulty], count, write)


def grow(
    rng: np.random.Generator,
    kinds: Sequence[str] = (),
    variety: str | None = None,
    difficulty: float = 0.5,
) -> Walnut:
    """Make a nut with defects of the given kinds.

    A higher `difficulty`, from 0 to 1, gives darker wrinkles, finer cracks, paler spots and more
    sensor noise.
    """
    variety = variety or str(rng.choice(list(VARIETIES)))
    colour, length, roughness = VARIETIES[variety]
    fields = {
        "wrinkles": Noise.draw(rng, rng.uniform(11, 14), stretch=1.7),
        "veins": Noise.draw(rng, 19, stretch=1.5),
        "blotches": Noise.draw(rng, 4, count=12),
        "pits": Noise.draw(rng, 30),
        "grain": Noise.draw(rng, 95, stretch=2),
        "lobes": Noise.draw(rng, 9, count=12),
    }
    return Walnut(
        variety,
        (rng.normal(1, 0.04) * rng.normal(1, 0.008, 3) * colour).astype(np.float32),
        np.array([1, 0.96, length]) * rng.normal(1, 0.025, 3) * rng.uniform(0.9, 1.05),
        roughness * rng.uniform(0.85, 1.15),
        difficulty,
        fields,
        tuple(_place(kind, rng) for kind in kinds),
    )


def _place(kind: str, rng: np.random.Generator) -> Defect:
    z, turn = rng.uniform(*SPOT_Z.get(kind, (-0.6, 0.6))), rng.uniform(0, 2 * np.pi)
    outward = np.array([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z])
    along = unit(np.cross(outward, rng.normal(size=3)))
    axes = np.stack([along, np.cross(outward, along), outward], axis=1).astype(np.float32)
    sizes = {"crack": (0.45, 0.85), "breakage": (0.26, 0.45), "spot": (0.28, 0.5)}
    size = rng.uniform(*sizes[FAMILY[kind]])
    corners, severity = rng.uniform(0.65, 1.15, 7), rng.uniform()
    branch = BRANCHES[corners.argmax() % 3] if kind == "T-crack" else "T"  # a crack has no hole
    return Defect(kind, size, axes, corners, severity, branch)


def photograph(nut: Walnut, view: str, rng: np.random.Generator, height: int = 480) -> Photo:
    """Photograph a nut from one of the VIEWS, in a frame of 4:3."""
    angles = np.array([*VIEWS[view], rng.normal(0, 12)]) + rng.normal(0, 4, 3)
    pose = Rotation.from_euler("zyz", angles, degrees=True).as_matrix().astype(np.float32)
    radius = 0.34 * height
    inside, normals = _silhouette(nut, pose, radius, height, rng.normal(0, 0.02 * height, 2))
    points = normals @ pose
    texture = {name: field(points) for name, field in nut.fields.items()}
    colour, relief = _shell(nut, points, texture)
    found = np.zeros(len(points), np.uint8)
    # Husk lies on the shell, so whatever breaks the shell is drawn after it.
    for defect in sorted(nut.defects, key=lambda defect: FAMILY[defect.kind] != "spot"):
        local = points @ defect.axes
        near = np.flatnonzero(local[:, 2] > 0.3)
        colour[near], relief[near], cover = _damage(
            nut, defect, local[near], {name: t[near] for name, t in texture.items()},
            colour[near], relief[near],
        )  # fmt: skip
        found[near[cover > 0.5]] = 1 + KINDS.index(defect.kind)

    scene = np.repeat(white_card(inside)[..., None], 3, axis=2)
    scene[inside] = colour * shade(relief * radius, normals, inside)[:, None]
    kinds = np.zeros(inside.shape, np.uint8)
    kinds[inside] = found
    return Photo(expose(scene * rng.normal(1, 0.015), rng, 1 + 2 * nut.difficulty), inside, kinds)


def best_view(nut: Walnut, seed: int = 0, height: int = 480) -> Photo:
    """The view that faces the nut's first defect, or its suture if it is sound."""
    outward = nut.defects[0].axes[:, 2] if nut.defects else np.array([0, 1, 0])
    turns = Rotation.from_euler("zy", list(VIEWS.values()), degrees=True)
    view = list(VIEWS)[turns.apply(outward)[:, 2].argmax()]
    return photograph(nut, view, np.random.default_rng(seed), height)


def _suture(points: np.ndarray) -> np.ndarray:
    """The ridge where the halves meet, from 0 to 1. It flattens toward the tail."""
    return np.exp(-((points[:, 0] / 0.11) ** 2)) * ramp(points[:, 2], -1.05, -0.3)


def _silhouette(
    nut: Walnut, pose: np.ndarray, radius: float, height: int, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The nut's mask, and for each of its pixels the point of the unit sphere that it shows."""
    turns = np.linspace(-np.pi, np.pi, 721, dtype=np.float32)
    rim = np.stack([np.cos(turns), np.sin(turns), 0 * turns], axis=1) @ pose
    tip = 0.09 * np.exp(-np.arccos(np.clip(rim[:, 2], -1, 1)) / 0.17)
    lumps = 0.008 * nut.fields["wrinkles"](rim) + 0.012 * nut.fields["blotches"](rim)
    bulge = tip + lumps + 0.05 * _suture(rim) - 0.06 * ramp(-rim[:, 2], 0.8, 1.05)
    oval = radius / np.linalg.norm(rim / nut.radii, axis=1)

    width = height * 4 // 3
    y = np.arange(height, dtype=np.float32)[:, None] - np.float32(height / 2 + shift[0])
    x = np.arange(width, dtype=np.float32) - np.float32(width / 2 + shift[1])
    turn = ((np.arctan2(y, x) + np.pi) * (360 / np.pi) + 0.5).astype(int)
    reach = np.sqrt(x * x + y * y) / oval.astype(np.float32)[turn]
    inside = reach < 1 + bulge[turn]
    turn, reach = turn[inside], reach[inside]
    # Bulges bend only the rim. Stopping short of the horizon keeps the texture from smearing.
    reach = 0.985 * reach / (1 + bulge[turn] * np.minimum(reach / (1 + bulge[turn]), 1) ** 4)
    angle = np.arctan2(*(axis[inside] for axis in np.broadcast_arrays(y, x)))
    depth = np.sqrt(np.clip(1 - reach * reach, 0, 1))
    return inside, np.stack([reach * np.cos(angle), reach * np.sin(angle), depth], 1).astype("f4")


def _shell(
    nut: Walnut, points: np.ndarray, texture: dict[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The colour (n, 3) and the relief (n,), in nut radii, of sound shell."""
    ridge, beside = _suture(points), np.abs(points[:, 0])
    open_shell = nut.roughness * ramp(beside, 0.05, 0.2)
    # Grooves follow the zero lines of a field, and fade in and out as a second one varies.
    crease = texture["wrinkles"] + 0.2 * texture["veins"]
    grooves = np.exp(-np.abs(crease) / 0.3) * ramp(texture["lobes"], -1.3, 1.2) * open_shell
    veins = np.exp(-((texture["veins"] / 0.16) ** 2)) * ramp(-texture["lobes"], -0.8, 1.5)
    pits = ramp(texture["pits"], 1.3, 2.8) * (0.4 + np.exp(-(((beside - 0.2) / 0.12) ** 2)))
    seam = np.exp(-(((points[:, 0] + 0.002 * texture["pits"]) / 0.009) ** 2))
    scar = ramp(-points[:, 2] + 0.001 * texture["pits"], 0.988, 0.998)
    rounded = np.sqrt(crease * crease + 0.05)
    relief = (
        open_shell * (0.03 * np.tanh(rounded) + 0.009 * texture["veins"] - 0.003 * veins)
        + 0.085 * ridge - 0.018 * pits - 0.006 * seam + 0.0006 * texture["grain"]
    )  # fmt: skip
    colour = nut.colour * (1 + 0.035 * texture["blotches"] + 0.018 * texture["grain"])[:, None]
    dirt = (0.7 * grooves + 0.22 * veins + 0.75 * pits + 0.55 * seam + 0.6 * scar) * (
        0.5 + nut.difficulty
    )
    return mix(colour, nut.colour * (0.42, 0.33, 0.26), np.clip(dirt, 0, 1)), relief


def _damage(
    nut: Walnut,
    defect: Defect,
    local: np.ndarray,
    texture: dict[str, np.ndarray],
    colour: np.ndarray,
    relief: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw a defect. Returns the new colour and relief, and how far it covers each point."""
    jitter = 0.004 * texture["pits"] + 0.0015 * texture["grain"]
    along = (local[:, 0] + 0.012 * texture["veins"] + jitter) / defect.size
    across = (local[:, 1] + 0.022 * texture["lobes"] + jitter) / defect.size
    distance = np.hypot(along, across)

    if FAMILY[defect.kind] == "spot":
        patches = 1.5 * (1 - distance**2) + 0.5 * texture["veins"] + 0.55 * texture["pits"]
        cover = ramp(patches + 0.3 * texture["grain"], -0.3, 0.9)
        darkness = 1 - nut.difficulty * (0.6 - 0.45 * defect.severity)
        return mix(colour, HUSK, cover * darkness), relief + 0.003 * cover, cover

    def split(length: np.ndarray, offset: np.ndarray, reach: float) -> np.ndarray:
        width = (0.022 + 0.026 * defect.severity) * (1.25 - nut.difficulty) / defect.size
        taper = np.sqrt(np.clip(1 - (length / reach) ** 2, 0, 1))
        return ramp(taper - np.abs(offset) / width, 0, 0.35)

    cover = np.zeros_like(along)
    if defect.kind != "breakage":
        reach = 1.9 if defect.kind == "T-breakage" else 1
        cover = split(along, across, reach)
        if defect.branch == "L":
            cover *= along > -0.04
        if defect.kind != "I-crack":
            sides = (across > 0) | (defect.branch == "cross")
            cover = np.maximum(cover, split(across, along, 0.85 * reach) * sides)
        colour, relief = mix(colour, GAP, cover), relief - 0.004 * cover
    if FAMILY[defect.kind] == "breakage":
        turns = np.linspace(-np.pi, np.pi, len(defect.corners), endpoint=False)
        sides = np.outer(along, np.cos(turns)) + np.outer(across, np.sin(turns))
        depth = 1 - (sides / defect.corners).max(axis=1)  # 0 at the broken edge, 1 in the middle
        hole = ramp(depth, 0, 0.03)
        # The kernel is nearly the colour of the shell. Only the gap beside it is dark.
        folds = np.tanh(np.abs(texture["lobes"] + 0.8 * texture["veins"]) * 1.3)
        lit = ramp(depth + 0.22 * along + 0.2 * folds - 0.3 * defect.severity, 0.08, 0.5)
        kernel = nut.colour * (1.0, 0.93, 0.76) * (0.62 + 0.36 * folds)[:, None]
        colour = mix(colour, nut.colour * 1.08, ramp(depth, -0.09, -0.03) * (1 - cover))
        colour = mix(colour, mix(kernel, GAP, 1 - lit), hole)
        relief, cover = relief + hole * (0.03 * folds - 0.02 - relief), np.maximum(cover, hole)
    return colour, relief, cover
