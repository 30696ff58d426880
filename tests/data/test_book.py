import functools
import re
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

import regkit as rk
from regkit.data.book import book_files


def test_every_file_has_its_documented_shape_and_gaps(book, shared):
    sources = (shared / "SOURCES.md").read_text(encoding="utf-8")
    shapes = {f: (int(r), int(c)) for f, r, c in re.findall(r"`(\S+)` \| (\d+) x (\d+)", sources)}
    gaps = {"FieldGoals2003to2006.csv": 38, "confood2.txt": 1, "ms212.txt": 2}
    assert len(book_files()) == 61
    for name, entry in book_files().items():
        table = rk.load(name)
        assert table.shape == shapes[entry["file"]], name
        assert table.isna().sum().sum() == gaps.get(entry["file"], 0), name
        assert all(column == column.strip() for column in table), name


@pytest.fixture
def server(shared, tmp_path, monkeypatch):
    """Serve the files on loopback, and point book/nyc there."""
    monkeypatch.delenv("REGKIT_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda project: tmp_path)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=shared / "raw")
    with HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{running.server_port}"
        monkeypatch.setitem(book_files()["book/nyc"], "url", f"{address}/nyc.csv")
        yield running
        running.shutdown()


def go_offline(server):
    server.shutdown()
    server.server_close()


def test_a_download_is_kept_for_use_offline(server):
    first = rk.load("book/NYC")
    go_offline(server)
    assert len(first) == 168
    assert rk.load("book/nyc").equals(first)


def test_offline_says_what_to_save_and_where(server, tmp_path):
    go_offline(server)
    with pytest.raises(
        rk.RegkitError, match=r"save http://127\S+ as nyc.csv.*REGKIT_DATA"
    ) as error:
        rk.load("book/nyc")
    assert str(tmp_path) in str(error.value)


def test_a_download_with_another_hash_is_not_kept(server, tmp_path):
    entry = book_files()["book/nyc"]
    entry["url"] = entry["url"].replace("nyc.csv", "bonds.txt")
    with pytest.raises(rk.RegkitError, match="not the original"):
        rk.load("book/nyc")
    assert not list(tmp_path.iterdir())


def test_a_folder_with_a_missing_or_edited_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("REGKIT_DATA", str(tmp_path))
    with pytest.raises(rk.RegkitError, match="has no nyc.csv"):
        rk.load("book/nyc")
    (tmp_path / "nyc.csv").write_bytes(b"Price\n1\n")
    with pytest.raises(rk.RegkitError, match="not the original"):
        rk.load("book/nyc")


def test_offline_an_altered_copy_in_the_cache_is_named(server, tmp_path):
    go_offline(server)
    with pytest.raises(rk.RegkitError, match="%env REGKIT_DATA="):
        rk.load("book/nyc")
    (tmp_path / "nyc.csv").write_bytes(b"Price\n1\n")
    with pytest.raises(rk.RegkitError, match="nyc.csv is not the original.*spreadsheet"):
        rk.load("book/nyc")
