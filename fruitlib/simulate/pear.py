"""Trays of six pears under a line-scan camera like the Specim FX10, before and after a squeeze.

The flesh follows Kubelka and Munk's model: pigments and water absorb, and cell walls scatter.
A bruise floods the air spaces, so it scatters less, and then it browns. The positions of the
absorption bands are from the literature on apples and pears, and so is a bruise's loss of about 8%
at 970 nm. Their depths, and the course over two days, are our own estimates.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fruitlib.data.cubes import Cube, as_cube, write_cube
from fruitlib.data.dataset import Dataset
from fruitlib.data.formats.labelme import write_outlines
from fruitlib.simulate.kit import Noise, ramp
from fruitlib.simulate.store import stored

SPECIMENS = {"quick": 30, "full": 80}
WAVELENGTHS = np.linspace(397.66, 1003.81, 224, dtype=np.float32)
CELL = (72, 56)  # lines and samples for one pear; the paper's are 340 and 220
DARK, WHITE, FULL_SCALE = 274, 3900, 4095
# How wet and how brown a bruise is on each day of scanning.
STAGES = {"sound": (0, 0), "24 h": (1, 0.6), "48 h": (0.6, 1)}


def _band(centre: float, width: float) -> np.ndarray:
    return np.exp(-(((WAVELENGTHS - centre) / width) ** 2) / 2)


# Absorption over scattering, for a typical pear's amount of each.
ABSORBERS = {
    "carotenoids": 0.9 * _band(455, 20) + 0.7 * _band(482, 17) + 0.8 * _band(410, 35),
    "chlorophyll": 0.38 * _band(674, 13) + 0.07 * _band(625, 32) + 0.6 * _band(430, 22),
    "water": 0.13 * _band(976, 27) + 0.012 * _band(840, 30) + 0.008 * _band(745, 20),
    "browning": 0.1 * np.exp((550 - WAVELENGTHS) / 85),
    "flesh": np.full_like(WAVELENGTHS, 0.05),
}


@dataclass(frozen=True)
class Scan:
    """One pass under the camera, with the truth behind it.

    `true` is the reflectance that a perfect camera would report, curvature and glints included.
    `pears` numbers each pixel's pear from 1, and `bruise` marks the bruises that show.
    """

    raw: Cube
    white: Cube
    dark: Cube
    true: np.ndarray
    pears: np.ndarray
    bruise: np.ndarray


def _pear(
    pear_rng: np.random.Generator,
    today: np.random.Generator,
    stage: str,
    contrast: float,
    cell: tuple,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A pear's mask and bruise in its cell, and its pixels' reflectance.

    `pear_rng` draws what makes it this pear, and `today` how it was laid on the tray.
    """
    y, x = ((np.arange(n, dtype=np.float32) - n / 2) / (0.39 * cell[1]) for n in cell)
    turn, (down, right) = today.normal(0, 0.15), today.normal(0, 0.03, 2)
    y, x = y[:, None] - down, x - right
    y, x = y * np.cos(turn) - x * np.sin(turn), y * np.sin(turn) + x * np.cos(turn)
    size, length, neck = (
        pear_rng.uniform(0.92, 1.04),
        pear_rng.uniform(1.12, 1.3),
        pear_rng.uniform(0.18, 0.34),
    )
    v = y / (size * length)
    u = x / (size * (1 - neck * ramp(-v, -0.3, 0.8)))  # narrower toward the stalk
    inside = u * u + v * v < 1
    u, v = u[inside], v[inside]
    facing = np.sqrt(1 - u * u - v * v)
    points = np.stack([u, v, facing], axis=1).astype(np.float32)

    def amount(between: float, within: float, frequency: float = 3) -> np.ndarray:
        return pear_rng.lognormal(0, between) * np.exp(
            within * Noise.draw(pear_rng, frequency, 1, 12)(points)
        )

    lenticels = ramp(Noise.draw(pear_rng, 45)(points), 1.5, 2.6)
    russet = pear_rng.uniform(0.5, 3) * ramp(np.abs(v), 0.7, 1)
    carotenoids, chlorophyll, water = amount(0.15, 0.08), amount(0.3, 0.15), amount(0.05, 0.02)
    brown, scatter = amount(0.25, 0.2, 5) + russet + 1.5 * lenticels, amount(0.1, 0.03, 5)

    across, along = pear_rng.normal(0, 0.14), pear_rng.normal(0.15, 0.14)
    distance = np.hypot(u - across, (v - along) * length) / pear_rng.uniform(0.22, 0.36)
    depth = ramp(-distance + 0.08 * Noise.draw(pear_rng, 9, 1, 12)(points), -1.25, -0.6)
    wet, browned = (
        contrast * pear_rng.lognormal(0, 0.2) * pear_rng.lognormal(0, 0.15, 2) * STAGES[stage]
    )
    scatter, brown = scatter / (1 + 0.29 * wet * depth), brown + 0.6 * browned * depth

    amounts = np.stack([carotenoids, chlorophyll, water, brown, np.ones_like(brown)], axis=1)
    ratio = (amounts / scatter[:, None]).astype("f4") @ np.stack(list(ABSORBERS.values()))
    body = 1 + ratio - np.sqrt(ratio * (ratio + 2))
    # Lamps stand on both sides of the scan line, and each leaves a glint of its own colour.
    glints = [
        np.exp(-(u * u + (v - at) ** 2) / 0.004) for at in today.normal((-0.42, 0.5), 0.04, 2)
    ]
    light, sheen = 0.35 + 0.65 * facing, 0.015 + pear_rng.uniform(0.3, 0.9) * np.sum(glints, axis=0)
    bruise = np.zeros_like(inside)
    bruise[inside] = (depth > 0.5) & (wet > 0)
    return inside, bruise, body * light[:, None] + sheen[:, None]


def _lamp(kelvin: float) -> np.ndarray:
    """A halogen lamp's spectrum times a silicon sensor's response, 1 at its peak at 3000 K."""

    def signal(kelvin: float) -> np.ndarray:
        planck = (700 / WAVELENGTHS) ** 5 / np.expm1(1.4388e7 / (WAVELENGTHS * kelvin))
        return planck * _band(560, 185)

    return signal(kelvin) * (signal(3000)[110] / signal(kelvin)[110]) / signal(3000).max()


def scan(
    tray: int,
    stage: str,
    seed: int = 0,
    contrast: float = 1,
    drift: float = 0,
    pears: int = 6,
    cell: tuple[int, int] = CELL,
    uneven: float = 0,
) -> Scan:
    """Scan a tray at one of the STAGES. A tray holds the same pears at every stage.

    `contrast` scales the bruises. With `drift`, the lamp dims by that share each day and grows
    redder, while the references stay as on the first day. With `uneven`, only two narrow lamps
    do so, and each lights a strip of the tray about a third of a pear wide.
    """
    day = list(STAGES).index(stage)
    today, camera = np.random.default_rng([seed, tray, day, 1]), np.random.default_rng([seed, 2])
    size = (3 * cell[0], 2 * cell[1])
    # Bands come before samples in memory, as in the camera's files.
    true = np.empty((size[0], len(WAVELENGTHS), size[1]), np.float32).transpose(0, 2, 1)
    true[:] = 0.03 + 0.01 * ramp(WAVELENGTHS, 700, 1000)
    numbers, bruises = np.zeros(size, np.uint8), np.zeros(size, bool)
    for place in range(pears):
        pear_rng = np.random.default_rng([seed, tray, place, 3])
        inside, bruise, spectra = _pear(pear_rng, today, stage, contrast, cell)
        top, left = place // 2 * cell[0], place % 2 * cell[1]
        where = np.s_[top : top + cell[0], left : left + cell[1]]
        true[where][inside], numbers[where][inside], bruises[where] = spectra, place + 1, bruise

    across = np.linspace(-1, 1, size[1])[:, None]
    pattern = camera.normal(size=(2, size[1], len(WAVELENGTHS)))
    response = (1 - 0.25 * across**2) * (1 + 0.015 * camera.normal(size=across.shape))
    response = (WHITE - DARK) * response * (1 + 0.004 * pattern[0]) / response.max()
    current = DARK + 3 * pattern[1] + 4 * camera.normal(size=across.shape)

    def counts(scene: np.ndarray, lamp: np.ndarray) -> Cube:
        signal = scene.transpose(0, 2, 1) * (response * lamp).T.astype(np.float32)
        noise = today.standard_normal(signal.shape, np.float32) * np.sqrt(9 + 0.05 * signal)
        values = np.clip(signal + noise + (current.T + 0.5).astype(np.float32), 0, FULL_SCALE)
        return as_cube(values.astype(np.uint16).transpose(0, 2, 1), WAVELENGTHS)

    def aged(share: float) -> np.ndarray:
        return _lamp(3000 * (1 - share * day / 3)) * (1 - share * day)

    strips = np.exp(-(((np.abs(across) - 0.6) / 0.12) ** 2))  # one on each column of pears
    lamp = (aged(drift) + strips * (aged(uneven) - aged(0))) * today.normal(1, 0.003)
    tile = np.ones((25, *true.shape[1:]), np.float32)
    references = counts(tile, _lamp(3000)), counts(0 * tile, _lamp(3000))
    return Scan(counts(true, lamp), *references, true, numbers, bruises)


def sittings(count: int) -> Iterator[tuple[int, str, int]]:
    """The tray, stage and number of pears of every scan of `count` pears."""
    for tray, first in enumerate(range(0, count, 6)):
        yield from ((tray, stage, min(6, count - first)) for stage in STAGES)


def trays(
    count: int, seed: int = 0, contrast: float = 1, drift: float = 0, uneven: float = 0
) -> tuple[pd.DataFrame, Iterator[tuple[Cube, Cube, Cube]]]:
    """The scans of `specimens` without the disk: a table, and each row's raw, white and dark."""
    plan = list(sittings(count))
    table = pd.DataFrame([{"label": stage, "group": f"tray{tray:02}"} for tray, stage, _ in plan])
    scans = (
        scan(tray, stage, seed, contrast, drift, pears, CELL, uneven) for tray, stage, pears in plan
    )
    return table, ((made.raw, made.white, made.dark) for made in scans)


def specimens(count: int, seed: int = 0, contrast: float = 1, drift: float = 0) -> Dataset:
    """Specim capture folders of `count` pears at every stage. A group is a tray."""
    plan = list(sittings(count))

    def write(folder: Path, number: int) -> list[dict[str, str]]:
        tray, stage, pears = plan[number]
        made, name = scan(tray, stage, seed, contrast, drift, pears), f"tray{tray:02}"
        capture = Path(stage, name, "capture")
        files = {
            "path": ("", made.raw),
            "white": ("WHITEREF_", made.white),
            "dark": ("DARKREF_", made.dark),
        }
        row = {column: capture / f"{prefix}{name}.hdr" for column, (prefix, _) in files.items()}
        for column, (_, cube) in files.items():
            write_cube(folder / row[column], cube.data, WAVELENGTHS)
        outlines = write_outlines(folder / row["path"], made.bruise.view(np.uint8), ["bruise"])
        row["outlines"] = outlines.relative_to(folder)
        return [{"label": stage, "group": name, **{k: path.as_posix() for k, path in row.items()}}]

    return stored("pear", [count, seed, contrast, drift], len(plan), write)
