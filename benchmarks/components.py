"""Time `fruitlib.pear.principal_images` beside spectral, and NumPy with scikit-learn."""

import shutil
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import spectral
from sklearn.decomposition import PCA

from fruitlib.data import read_cube
from fruitlib.data.cubes import write_cube
from fruitlib.pear import principal_images
from fruitlib.simulate.pear import WAVELENGTHS, scan

LINES, SAMPLES, BANDS = 1198, 512, 224
NAMES = ("scan", "white", "dark")


def ours(folder: Path) -> np.ndarray:
    return principal_images(*(read_cube(folder / f"{name}.hdr") for name in NAMES)).scores


def with_spectral(folder: Path) -> np.ndarray:
    raw, white, dark = (
        np.asarray(spectral.open_image(str(folder / f"{n}.hdr")).load()) for n in NAMES
    )
    cube = (raw - dark.mean(axis=0)) / (white.mean(axis=0) - dark.mean(axis=0))
    return spectral.principal_components(cube).reduce(num=8).transform(cube).real


def with_scikit_learn(folder: Path) -> np.ndarray:
    raw, white, dark = (
        np.fromfile(folder / f"{name}.raw", np.uint16)
        .reshape(-1, BANDS, SAMPLES)
        .transpose(0, 2, 1)
        for name in NAMES
    )
    white, dark = (reference.mean(axis=0, dtype=np.float32) for reference in (white, dark))
    cube = (raw - dark) / (white - dark)
    cube -= cube.mean(axis=0).mean(axis=0)  # else float32 loses the smaller components
    return PCA(8).fit_transform(cube.reshape(-1, BANDS)).reshape(LINES, SAMPLES, 8)


def measure(function: Callable, folder: Path) -> tuple[np.ndarray, float, float]:
    """The scores, the median seconds of three calls, and the peak MB allocated beside them."""
    tracemalloc.start()
    scores = function(folder)
    peak = tracemalloc.get_traced_memory()[1] - scores.nbytes
    tracemalloc.stop()
    times = []
    for _ in range(3):
        began = time.perf_counter()
        function(folder)
        times.append(time.perf_counter() - began)
    return scores, float(np.median(times)), peak / 1e6


def main() -> None:
    with TemporaryDirectory() as temporary:
        folder, made = Path(temporary), scan(0, "24 h", seed=99, cell=(400, 256))
        # The peers cannot mask saturated pixels, so this scan has none.
        cubes = made.raw.data[:LINES].clip(0, 4094), made.white.data, made.dark.data
        for name, values in zip(NAMES, cubes, strict=True):
            write_cube(folder / f"{name}.hdr", values, WAVELENGTHS)

        scores, seconds, memory = measure(ours, folder)
        print(f"principal_images, {LINES}×{SAMPLES}×{BANDS}: {seconds:.2f} s, {memory:.0f} MB")
        for peer, target in {with_spectral: 5, with_scikit_learn: 3}.items():
            theirs, slower, more = measure(peer, folder)
            for k in range(8):
                agreement = abs(np.corrcoef(scores[..., k].ravel(), theirs[..., k].ravel())[0, 1])
                assert agreement > 0.99, f"component {k + 1} differs: {agreement}"
            print(
                f"  {peer.__name__}: {slower:.2f} s, {more:.0f} MB, "
                f"{slower / seconds:.1f}×; the target is {target}×"
            )

        shutil.move(folder / "scan.raw", folder / "once")
        with (folder / "scan.raw").open("wb") as long:
            for _ in range(10):
                long.write((folder / "once").read_bytes())
        header = folder / "scan.hdr"
        header.write_text(header.read_text().replace(f"lines = {LINES}", f"lines = {10 * LINES}"))
        _, longer, memory = measure(ours, folder)
        print(
            f"  at ten times the lines: {longer:.2f} s ({longer / seconds:.1f}×), {memory:.0f} MB"
        )


if __name__ == "__main__":
    main()
