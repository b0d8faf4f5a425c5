import hashlib
import io
import os
import re
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from fruitlib import InputError
from fruitlib.data import fetch, public

PHOTO = b"a photo"
MANY = {f"d/é {n}.jpg": np.random.default_rng(n).bytes(2000) for n in range(60)}
ARCHIVE = "/owner/repo/archive/abc.tar.gz"


def answer(body=b"", status=200, **headers):
    return status, {"Content_Length": len(body), **headers}, body


def packed(files):
    """An archive as GitHub makes them: a comment with the commit, and one top folder."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", pax_headers={"comment": "abc"}) as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(f"repo-abc/{path}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Publishes two sets on loopback. It gives its `answers` in turn, then 503."""
    for name, files in {"tiny": {"d/a b.jpg": PHOTO}, "many": MANY}.items():
        rows = [f"{path},{hashlib.sha256(data).hexdigest()}" for path, data in files.items()]
        (tmp_path / f"{name}.csv").write_text("\n".join(["path,sha256", *rows]), encoding="utf-8")
        monkeypatch.setitem(public.PUBLIC, name, public.Source("owner/repo", "abc", "credit"))
    monkeypatch.setattr(public, "INDEXES", tmp_path)
    monkeypatch.setenv("FRUITLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("FRUITLIB_MIRROR", raising=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.asked.append(self.path)
            status, headers, body = host.answers.pop(0) if host.answers else answer(status=503)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as host:
        host.asked, host.answers, host.waits = [], [], []
        host.url = f"http://127.0.0.1:{host.server_port}"
        monkeypatch.setattr(public, "HOST", host.url)
        monkeypatch.setattr(public, "ARCHIVES", host.url)
        clock = SimpleNamespace(sleep=host.waits.append, time=lambda: 0)
        monkeypatch.setattr("urllib3.util.retry.time", clock)
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        yield host
        host.shutdown()


def test_downloads_once_from_the_pinned_address(server):
    server.answers = [answer(PHOTO)]
    assert contents(fetch("tiny")) == {"d/a b.jpg": PHOTO}
    fetch("tiny")
    assert server.asked == ["/owner/repo/abc/d/a%20b.jpg"]


def test_a_set_comes_from_one_archive_and_nothing_else_of_it_is_kept(server, tmp_path):
    archive = packed({"README.md": b"theirs", "../../stray": b"theirs", **MANY})
    server.answers = [answer(status=302, Location="/moved"), answer(archive)]
    assert contents(fetch("many")) == MANY
    assert server.asked == [ARCHIVE, "/moved"]
    assert not list(tmp_path.rglob("stray"))


def test_an_archive_is_not_read_beyond_the_last_wanted_file(server):
    archive = packed({**MANY, "video.mp4": np.random.default_rng(0).bytes(30_000)})
    server.answers = [answer(archive[:-5000], Content_Length=len(archive))]
    assert contents(fetch("many")) == MANY
    assert server.asked == [ARCHIVE]


@pytest.mark.parametrize("announced", [True, False])
def test_an_archive_that_breaks_off_is_tried_again(server, announced):
    archive = packed(MANY)
    length = len(archive) if announced else 50_000
    server.answers = [answer(archive[:50_000], Content_Length=length), answer(archive)]
    assert contents(fetch("many")) == MANY
    assert server.asked == [ARCHIVE] * 2


def test_files_that_an_archive_lacks_or_has_rewritten_come_singly(server):
    files = MANY | {"d/é 1.jpg": b"rewritten"}
    del files["d/é 0.jpg"]
    server.answers = [answer(packed(files)), answer(MANY["d/é 0.jpg"]), answer(MANY["d/é 1.jpg"])]
    assert contents(fetch("many")) == MANY


def test_a_damaged_file_in_the_cache_is_replaced_without_the_archive(server):
    server.answers = [answer(packed(MANY)), answer(MANY["d/é 7.jpg"])]
    (fetch("many") / "d/é 7.jpg").write_bytes(b"damaged")
    assert contents(fetch("many")) == MANY
    assert server.asked == [ARCHIVE, "/owner/repo/abc/d/%C3%A9%207.jpg"]


def test_two_fetches_at_once_download_once(server):
    server.answers = [answer(packed(MANY))]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda name: contents(fetch(name)), ["many"] * 2)) == [MANY] * 2
    assert server.asked == [ARCHIVE]


@pytest.mark.parametrize("status", [403, 429, 503])
@pytest.mark.parametrize("when", ["90", "Thu, 01 Jan 1970 00:01:30 GMT"])
def test_waits_as_long_as_the_host_asks(server, capsys, status, when):
    server.answers = [answer(status=status, Retry_After=when), answer(packed(MANY))]
    assert contents(fetch("many")) == MANY
    assert server.waits == [90]
    assert "wait 90 s" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("refusal", "requests", "cause"),
    [
        (answer(status=429, Retry_After=1), 6, "status 429"),
        (answer(status=429, Retry_After=3600), 1, "status 429.*wait 3600 s"),
        (answer(status=500), 6, "status 500"),
        (answer(status=404), 1, "status 404"),
        (answer(b"<html>Sign in to this network</html>"), 3, "damaged"),
    ],
)
def test_a_failure_names_its_status_and_the_mirror_setting(server, refusal, requests, cause):
    server.answers = [refusal] * 9
    with pytest.raises(InputError, match=rf"{ARCHIVE}.*{cause}.*FRUITLIB_MIRROR.*not set"):
        fetch("many")
    assert server.asked == [ARCHIVE] * requests


def test_retries_a_failure_a_wrong_hash_and_a_cut(server):
    cut = answer(b"a ph", Content_Length=7)
    server.answers = [answer(status=502), answer(b"wrong"), cut, answer(PHOTO)]
    assert contents(fetch("tiny")) == {"d/a b.jpg": PHOTO}


def test_a_wrong_file_is_never_kept(server, tmp_path):
    server.answers = [answer(b"wrong")] * 3
    with pytest.raises(InputError, match=r"hash is wrong.*FRUITLIB_MIRROR"):
        fetch("tiny")
    assert contents(tmp_path / "cache/tiny") == {}


def test_a_mirror_may_be_an_address_and_a_failed_fetch_resumes(server, monkeypatch):
    monkeypatch.setenv("FRUITLIB_MIRROR", f"{server.url}/mirror/")
    answers = list(map(answer, MANY.values()))
    server.answers = [*answers[:10], answer(status=404), *answers[10:]]
    with pytest.raises(InputError, match=f"status 404.*now {server.url}/mirror/"):
        fetch("many")
    assert contents(fetch("many")) == MANY
    assert server.asked[0] == "/mirror/many/d/%C3%A9%200.jpg"


def test_a_mirror_folder_is_checked_too(tmp_path, monkeypatch):
    monkeypatch.setenv("FRUITLIB_MIRROR", str(tmp_path))
    with pytest.raises(InputError, match="No such file"):
        fetch("tiny")
    (tmp_path / "tiny/d").mkdir(parents=True)
    (tmp_path / "tiny/d/a b.jpg").write_bytes(b"wrong")
    with pytest.raises(InputError, match="hash is wrong"):
        fetch("tiny")
    (tmp_path / "tiny/d/a b.jpg").write_bytes(PHOTO)
    assert contents(fetch("tiny")) == {"d/a b.jpg": PHOTO}


def test_weights_that_the_hub_refuses_name_the_status_and_its_mirror_setting(server, tmp_path):
    server.answers = [answer(status=404)] * 3
    settings = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "fruitlib", "fetch", "resnet50"]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 1
    assert re.search(f"{server.url}.*status 404.*HF_ENDPOINT", done.stderr)
