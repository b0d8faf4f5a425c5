"""Features cached by their photos' content, so that cross-validation pays for them once."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from joblib import Memory

from fruitlib.data.images import Pixels, Source
from fruitlib.errors import InputError
from fruitlib.files import array_digest, cache_folder, digest, file_digest
from fruitlib.parallel import attempts, refuse_any
from fruitlib.versions import code_version


def content_digest(photo: Source) -> str:
    """The SHA-256 of a file, or of an array and its shape."""
    if isinstance(photo, Pixels):
        return array_digest(photo.image)
    try:
        state = (file := Path(photo).absolute()).stat()
        return _file_digest(file, state.st_size, state.st_mtime_ns, state.st_ctime_ns)
    except FileNotFoundError, IsADirectoryError:
        raise InputError(f"{photo}: no such file.") from None


@lru_cache(2**17)
def _file_digest(file: Path, *_state: int) -> str:
    return file_digest(file)


class FeatureCache:
    """What `extract(photo, *settings)` gives for up to `size` photos, in memory.

    Features that are slow to extract are also kept `on_disk`, for other processes and later runs.
    """

    def __init__(self, extract: Callable, size: int, on_disk: bool = False) -> None:
        self.extract, self.size, self.on_disk = extract, size, on_disk
        self.values: dict[tuple, Any] = {}

    def __call__(self, photos: Sequence[Source], *settings: Any) -> list:
        """Each photo's features. One error names all the photos that have none."""
        refuse_any(features := self.attempts(photos, *settings))
        return features

    def attempts(self, photos: Sequence[Source], *settings: Any) -> list:
        """Each photo's features, or the InputError that it raised."""
        keys = [(content_digest(photo), getattr(photo, "bits", 0), *settings) for photo in photos]
        stored = self.values
        known = {key: stored[key] for key in keys if key in stored}
        missing = {key: photo for key, photo in zip(keys, photos, strict=True) if key not in known}
        work = partial(_from_disk if self.on_disk else _extract, self.extract)
        new = dict(zip(missing, attempts(work, missing.items()), strict=True)) if missing else {}
        usable = {key: value for key, value in new.items() if not isinstance(value, InputError)}
        if len(stored) + len(usable) <= self.size:
            stored.update(usable)
        else:  # the next fold will ask for most of these again
            self.values = dict(islice((known | usable).items(), self.size))
        known |= new
        return [known[key] for key in keys]


def _extract(extract: Callable, job: tuple[tuple, Source], _key: Any = None) -> Any:
    (_, _, *settings), photo = job
    return extract(photo, *settings)


def _from_disk(extract: Callable, job: tuple[tuple, Source]) -> Any:
    key = digest([extract.__module__, extract.__qualname__, job[0], code_version()])
    return _memorised(cache_folder() / "features")(extract, job, key)


@cache
def _memorised(folder: Path) -> Callable:
    return Memory(folder, verbose=0).cache(_extract, ignore=["extract", "job"])
