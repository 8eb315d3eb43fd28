import bz2
import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from megc_bench import fetch
from megc_bench.paths import LANDMARK_MODEL
from tests.made_up import write

FILES = {"a/CAS(ME)^2 x/one.txt": "first", "b/two.txt": "second"}


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture(params=["folder", "server"])
def mirror(request, tmp_path, monkeypatch):
    """A mirror of made-up files, with their checksums pinned."""
    root = tmp_path / "mirror"
    for name, text in FILES.items():
        write(root / name, text)
    (root / f"{LANDMARK_MODEL}.bz2").write_bytes(bz2.compress(b"model"))
    monkeypatch.setattr(fetch, "LABELS", {name: sha(text) for name, text in FILES.items()})
    monkeypatch.setattr(fetch, "LANDMARKS", {LANDMARK_MODEL: sha("model")})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    if request.param == "folder":
        yield root, root
        return
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield root, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def stored(cache):
    return {path.name: path.read_text() for path in cache.rglob("*") if path.is_file()}


def test_fetch(cli, mirror, own_cache):
    assert cli("fetch", "labels", "--from", mirror[1]).status == 0
    assert "commercial" in cli("fetch", "landmarks", "--from", mirror[1]).err
    assert stored(own_cache) == {"one.txt": "first", "two.txt": "second", LANDMARK_MODEL: "model"}


def test_a_failed_download_leaves_nothing(cli, mirror, own_cache):
    root, source = mirror
    write(root / "b/two.txt", "altered")
    cli("fetch", "labels", "--from", source).refused("two.txt", "checksum")
    (root / "b/two.txt").unlink()
    cli("fetch", "labels", "--from", source).refused("two.txt", "could not be fetched")
    for packed in (bz2.compress(b"model")[:-5], bz2.compress(b"other")):
        (root / f"{LANDMARK_MODEL}.bz2").write_bytes(packed)
        cli("fetch", "landmarks", "--from", source).refused("nothing was stored")
    assert list(own_cache.iterdir()) == []


def test_the_real_model_has_the_pinned_checksum(cli, landmark_model, own_cache):
    assert cli("fetch", "landmarks", "--from", landmark_model.parent).status == 0
    assert (own_cache / LANDMARK_MODEL).stat().st_size == landmark_model.stat().st_size
