import os

import pytest

from regkit.common.folders import plain_files


@pytest.mark.skipif(os.name == "nt", reason="Making links needs special rights on Windows.")
def test_links_are_followed_only_when_asked_and_never_back_up(tmp_path):
    for name in "root/a/b.txt", "root/a/.git/c", "other/d.txt":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("12")
    root = tmp_path / "root"
    for name, target in {"out": "../other", "file": "a/b.txt", "up": "..", "dead": "no"}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    assert plain_files(root, [".git"]) == {"a/b.txt": 2}
    followed = plain_files(root, [".git"], follow_links=True, strict=True)
    assert list(followed) == ["a/b.txt", "file", "out/d.txt"]
    assert plain_files(tmp_path / "missing") == {}
