"""The public data sets: where each comes from, whom it credits, and how it is fetched."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

from fruitlib.errors import InputError
from fruitlib.files import cache_folder, file_digest

HOST, ARCHIVES = "https://raw.githubusercontent.com", "https://github.com"
FEW = 20  # so few files are asked for singly, since an archive holds the whole repository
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
    "orchard-pear": Source(
        "ai-agriculture-circuits-and-systems/Pear640",
        "77af95b817427b4be627c6304bd00705cb929367",
        "Pear640, Kodors et al., 2023, doi:10.17770/etr2023vol1.7293, CC BY 4.0",
        ("pear",),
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

    Parameters
    ----------
    name : str
        One of `PUBLIC`.

    Returns
    -------
    Path

    Examples
    --------
    >>> fruitlib.data.fetch("maize").name
    'maize'
    """
    from filelock import FileLock

    if not isinstance(name, str) or name not in PUBLIC:
        raise InputError(f"The public sets are {', '.join(PUBLIC)}, not {name!r}.")
    folder = cache_folder() / name
    if _missing(name):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):  # notebooks that run side by side ask for the same set
            _download(name)
    return folder


def _missing(name: str) -> dict[str, str]:
    """The `hashes` of the files that the cache lacks, or has with other content."""
    folder = cache_folder() / name
    return {
        path: sha256
        for path, sha256 in hashes(name).items()
        if not (folder / path).is_file() or file_digest(folder / path) != sha256
    }


def _download(name: str) -> None:
    from fruitlib.data.download import Download, DownloadError

    source = PUBLIC[name]
    mirror = os.environ.get("FRUITLIB_MIRROR", "")
    try:
        with Download(cache_folder() / name, _missing(name)) as download:
            if mirror.startswith(("http://", "https://")):
                download.from_address(f"{mirror.rstrip('/')}/{name}")
            elif mirror:
                download.from_folder(Path(mirror).expanduser() / name)
            else:
                if len(download.missing) > FEW:
                    archive = f"{ARCHIVES}/{source.repository}/archive/{source.commit}.tar.gz"
                    download.from_archive(archive)
                download.from_address(f"{HOST}/{source.repository}/{source.commit}")
    except DownloadError as error:
        setting = f"it is now {mirror}" if mirror else "it is not set now"
        raise InputError(
            f"Could not fetch {error}. Try again later, or set FRUITLIB_MIRROR to a folder or an "
            f"address that holds {name}/ ({setting})."
        ) from error
