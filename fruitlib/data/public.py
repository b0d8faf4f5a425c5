"""The public data sets: where each comes from, whom it credits, and how it is fetched."""

import csv
import os
import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from fruitlib.errors import InputError
from fruitlib.files import cache_folder

HOST = "https://raw.githubusercontent.com"
INDEXES = Path(__file__).parent / "indexes"


@dataclass(frozen=True)
class Source:
    """A repository, the commit at which its files are pinned, and their credit and licence.

    A set with boxes also names their `classes`.
    """

    repository: str
    commit: str
    credit: str
    classes: tuple[str, ...] = ()


PUBLIC = {
    "hazelnut": Source(
        "rcky225/hazelnut-anomaly-detection",
        "ca5908963d1ca7c12b62942001cb90c2d116f58c",
        "ADFI Real-World Dataset for Anomaly Detection, © 2022 AI Robotics LTD., CC BY-NC-SA 4.0",
    ),
    "chestnut": Source(
        "dangviet1101/Chestnut_classify",
        "1401c2127ff797d32afe84c6f5d48d08e762e9d1",
        "Chestnut_classify, © 2025 dangviet1101, MIT licence",
    ),
    "plum": Source(
        "2zalab/PlumsMboa",
        "11bd76a13cfd4cf30f4b9feba70640130d822c9e",
        "African plums, Fadja et al., Data in Brief 59, 111351; CC BY-SA 4.0 as reported by others",
    ),
    "blueberry": Source(
        "itsjameshan/blueberry",
        "03ac507a67a84b062eb8923359d4ae3a86c40875",
        "Roboflow Universe blueberry1 v4, imaya-setty-s-xlynq; CC BY 4.0 as its uploader states",
        ("ripe", "semi-ripe", "unripe"),
    ),
    "maize": Source(
        "danforthcenter/plantcv-tutorial-hyperspectral",
        "0d861ad90b4937ad83ad9dc61791b853f45d841d",
        "PlantCV tutorial, Donald Danforth Plant Science Center, CC BY 4.0",
    ),
}


def hashes(name: str) -> dict[str, str]:
    """The SHA-256 of each file of a public set, by its path."""
    columns = {"path": "sha256", "outlines": "outlines_sha256", "boxes": "boxes_sha256"}
    with (INDEXES / f"{name}.csv").open(encoding="utf-8", newline="") as index:
        rows = list(csv.DictReader(index))
    return {row[file]: row[sha] for row in rows for file, sha in columns.items() if file in row}


def fetch(name: str) -> Path:
    """Bring a public set into the cache, check every file's hash, and return its folder.

    ``FRUITLIB_MIRROR`` names a folder or an address to use in place of the publisher's. It holds
    a folder for each set.
    """
    with warnings.catch_warnings(action="ignore"):  # in Jupyter it asks for ipywidgets
        import pooch
    from joblib import Parallel, delayed
    from tqdm import tqdm

    pooch.get_logger().setLevel("ERROR")
    source, files, folder = PUBLIC[name], hashes(name), cache_folder() / name
    mirror = os.environ.get("FRUITLIB_MIRROR", "").rstrip("/")
    base = f"{mirror}/{name}" if mirror else f"{HOST}/{source.repository}/{source.commit}"
    remote = base.startswith(("http://", "https://"))
    urls = {path: f"{base}/{quote(path) if remote else path}" for path in files}
    store = pooch.Pooch(folder, base, files, urls, retry_if_failed=2)

    def get(path: str) -> None:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        try:
            store.fetch(path, downloader=None if remote else _copy)
        except (OSError, ValueError) as error:
            cause = "its hash is wrong" if "hash" in str(error) else type(error).__name__
            raise InputError(
                f"Could not fetch {urls[path]} ({cause}). "
                f"Set FRUITLIB_MIRROR to a folder or an address that holds {name}/."
            ) from error

    jobs = Parallel(8, prefer="threads", return_as="generator")(map(delayed(get), files))
    list(tqdm(jobs, name, len(files), leave=False, unit="file", delay=1, disable=None))
    return folder


def _copy(source: str, target: str, _store: object) -> None:
    shutil.copyfile(Path(source).expanduser(), target)
