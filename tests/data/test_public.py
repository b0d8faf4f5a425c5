import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fruitlib import InputError
from fruitlib.data import fetch, public

PHOTO = b"a photo"


@pytest.fixture(autouse=True)
def tiny_set(tmp_path, monkeypatch):
    (tmp_path / "tiny.csv").write_text(
        f"path,sha256\nd/a b.jpg,{hashlib.sha256(PHOTO).hexdigest()}"
    )
    monkeypatch.setitem(public.PUBLIC, "tiny", public.Source("owner/repo", "abc", "credit"))
    monkeypatch.setattr(public, "INDEXES", tmp_path)
    monkeypatch.setattr("pooch.core.time.sleep", lambda _: None)
    monkeypatch.setenv("FRUITLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("FRUITLIB_MIRROR", raising=False)


@pytest.fixture
def server(monkeypatch):
    """Stands in for the publisher on loopback: gives its `answers` in turn, then 503."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.asked.append(self.path)
            body = host.answers.pop(0) if host.answers else None
            self.send_response(200 if body else 503)
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as host:
        host.asked, host.answers, host.url = [], [], f"http://127.0.0.1:{host.server_port}"
        monkeypatch.setattr(public, "HOST", host.url)
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        yield host
        host.shutdown()


def test_downloads_once_from_the_pinned_address(server):
    server.answers = [PHOTO]
    assert (fetch("tiny") / "d/a b.jpg").read_bytes() == PHOTO
    fetch("tiny")
    assert server.asked == ["/owner/repo/abc/d/a%20b.jpg"]


def test_retries_a_failure_and_a_wrong_hash(server):
    server.answers = [None, b"wrong", PHOTO]
    assert (fetch("tiny") / "d/a b.jpg").read_bytes() == PHOTO


def test_a_wrong_file_is_never_kept(server, tmp_path):
    server.answers = [b"wrong"] * 3
    with pytest.raises(InputError, match=r"hash is wrong.*FRUITLIB_MIRROR"):
        fetch("tiny")
    assert not list((tmp_path / "cache/tiny/d").iterdir())


def test_a_mirror_may_be_an_address(server, monkeypatch):
    server.answers = [PHOTO]
    monkeypatch.setenv("FRUITLIB_MIRROR", f"{server.url}/mirror/")
    fetch("tiny")
    assert server.asked == ["/mirror/tiny/d/a%20b.jpg"]


def test_a_mirror_folder_is_checked_too(tmp_path, monkeypatch):
    monkeypatch.setenv("FRUITLIB_MIRROR", str(tmp_path))
    (tmp_path / "tiny/d").mkdir(parents=True)
    (tmp_path / "tiny/d/a b.jpg").write_bytes(b"wrong")
    with pytest.raises(InputError, match="hash is wrong"):
        fetch("tiny")
    (tmp_path / "tiny/d/a b.jpg").write_bytes(PHOTO)
    assert (fetch("tiny") / "d/a b.jpg").read_bytes() == PHOTO
