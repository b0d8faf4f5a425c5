"""Copying files whose hashes are known: from a folder, an address, or an archive at an address."""

import hashlib
import sys
import tarfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import HTTPError

from fruitlib.files import replacing

ATTEMPTS = 3  # at an answer that breaks off or has the wrong hash
TIMEOUT, LONGEST_WAIT = 60, 600  # seconds
PROGRESS: dict[str, Any] = {"leave": False, "delay": 1, "disable": None}


class DownloadError(Exception):
    """Its message is an address, and why that failed."""

    def __init__(self, address: str | Path, cause: object) -> None:
        super().__init__(f"{address} ({cause})")


class WrongHash(ValueError):
    """The bytes that came are not those of the pinned file."""


class LongWait(Exception):
    """A host asks for a longer wait than the LONGEST_WAIT."""


class RateLimitRetry(Retry):
    """Says when it waits for a host, and gives up at once where the wait would be too long."""

    RETRY_AFTER_STATUS_CODES = frozenset([403, 429, 503])  # GitHub also limits with 403

    def sleep_for_retry(self, response: BaseHTTPResponse) -> bool:
        if seconds := self.get_retry_after(response):
            request = f"status {response.status}, with a request to wait {seconds:.0f} s"
            if seconds > LONGEST_WAIT:
                raise LongWait(request)
            tqdm.write(f"The host answered {request}. Waiting.", sys.stderr)
        return super().sleep_for_retry(response)


class Download(requests.Session):
    """Fills a `folder` with the `missing` files, given as their SHA-256 by their path.

    A file is written only if its hash is right, and then leaves `missing`.
    """

    def __init__(self, folder: Path, missing: dict[str, str]) -> None:
        super().__init__()
        self.folder, self.missing = folder, dict(missing)
        retry = RateLimitRetry(
            total=5,
            connect=2,
            backoff_factor=1,
            status_forcelist=[429, 500, 502, 503, 504],
            raise_on_status=False,
        )
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(max_retries=retry))

    def from_folder(self, mirror: Path) -> None:
        """Copy each missing file from below a folder."""
        for path in tqdm(list(self.missing), self.folder.name, unit="file", **PROGRESS):
            try:
                content = (mirror / path).read_bytes()
            except OSError as error:
                raise DownloadError(mirror / path, error.strerror) from error
            try:
                self._save(path, content)
            except WrongHash as error:
                raise DownloadError(mirror / path, error) from error

    def from_address(self, base: str) -> None:
        """Ask for each missing file below an address, one after another."""
        for path in tqdm(list(self.missing), self.folder.name, unit="file", **PROGRESS):
            self._read(f"{base}/{quote(path)}", partial(self._save_response, path))

    def from_archive(self, url: str) -> None:
        """Take the missing files that a tar archive has below its top folder, as it streams by."""
        self._read(url, self._unpack)

    def _unpack(self, response: requests.Response) -> None:
        with (
            tqdm.wrapattr(response.raw, "read", desc=self.folder.name, **PROGRESS) as stream,
            tarfile.open(fileobj=stream, mode="r|*") as archive,
        ):
            for member in archive:
                path = member.name.partition("/")[2]
                if member.isfile() and path in self.missing:
                    # Git may rewrite a file for an archive. Such a file stays missing.
                    with suppress(WrongHash):
                        self._save(path, archive.extractfile(member).read())  # type: ignore[union-attr]
                if not self.missing:
                    break  # the rest may be far larger than our sample

    def _read(self, url: str, consume: Callable[[requests.Response], None]) -> None:
        """Hand an answer to `consume`. Retry sees only its headers, so damage is retried here."""
        for _ in range(ATTEMPTS):
            with self._open(url) as response:
                try:
                    return consume(response)
                except WrongHash as error:
                    cause = str(error)
                except requests.RequestException, HTTPError, tarfile.TarError:
                    cause = "the answer is incomplete or damaged"
        raise DownloadError(url, cause)

    def _open(self, url: str) -> requests.Response:
        try:
            response = self.get(url, stream=True, timeout=TIMEOUT)
        except LongWait as error:
            raise DownloadError(url, error) from error
        except requests.RequestException as error:
            raise DownloadError(url, type(error).__name__) from error
        if not response.ok:
            response.close()
            raise DownloadError(url, f"status {response.status_code} {response.reason}")
        return response

    def _save_response(self, path: str, response: requests.Response) -> None:
        self._save(path, response.content)

    def _save(self, path: str, content: bytes) -> None:
        if hashlib.sha256(content).hexdigest() != self.missing[path]:
            raise WrongHash("its hash is wrong")
        with replacing(self.folder / path) as draft:
            draft.write_bytes(content)
        del self.missing[path]
