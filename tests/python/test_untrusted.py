"""What a dataset's author can make Feedline read or print, and what a URL gives away."""

import numpy as np
import pytest

import feedline as fl
import writers as w
from programs import run
from proxy import Proxy
from support import write

ESCAPES = "\x1b]0;title\x07\x9b2J\n"
AS_TEXT = r"\x1b]0;title\x07\x9b2J\x0a"


def open_list(tmp_path, url, name, **options):
    write(tmp_path, {"lists/list.txt": name.encode(), "a.npy": w.npy(7)})
    return fl.readers.numpy(file_list=f"{url}/lists/list.txt", **options)


def test_a_list_on_a_server_names_only_that_server(tmp_path, url, proxy, web):
    for name in ("../a.npy", f"{url}/a.npy", url.replace("//", "//me:word@") + "/a.npy"):
        assert open_list(tmp_path, url, name)[0]["array"] == 7
    with Proxy(web.port) as other:
        elsewhere = f"{other.url}/{tmp_path.name}/a.npy"
        disguised = [f"{other.url}{mark}@{url[7:]}/a.npy" for mark in "#?/"]
        disguised.append(f"{proxy.url}@{elsewhere[7:]}")
        for name in (elsewhere, str(tmp_path / "a.npy"), "s3://bucket/a.npy", *disguised):
            with pytest.raises(fl.DataError, match=r"list\.txt: line 1: .*trust_paths=True"):
                open_list(tmp_path, url, name)
        assert not other.requests
        for name in (elsewhere, str(tmp_path / "a.npy")):
            assert open_list(tmp_path, url, name, trust_paths=True)[0]["array"] == 7


def test_a_list_on_a_server_stays_under_a_local_root(tmp_path, url):
    root = write(tmp_path / "root", {"b.npy": w.npy(8), "sub/c.npy": b""})
    (root / "link.npy").symlink_to("../a.npy")
    for name, value in {"sub/../b.npy": 8, f"{root}/b.npy": 8, "link.npy": 7}.items():
        assert open_list(tmp_path, url, name, file_root=root)[0]["array"] == value
    for name in ("../a.npy", "sub/../../a.npy", r"..\a.npy", f"{root}/../a.npy", f"{root}2/b.npy"):
        with pytest.raises(fl.DataError, match="trust_paths=True"):
            open_list(tmp_path, url, name, file_root=root)


def test_a_local_list_names_anything(tmp_path, url):
    write(tmp_path, {"a.npy": w.npy(7), "lists/list.txt": f"../a.npy\n{url}/a.npy".encode()})
    dataset = fl.readers.numpy(file_list=tmp_path / "lists/list.txt")
    assert np.array_equal(dataset.column("array"), [7, 7])


def all_that_is_shown(path):
    """For a tar whose second sample is bad."""
    dataset = fl.open(path)
    texts = [repr(dataset), dataset.source(0)]
    loader = fl.Loader(dataset, 2, on_error="skip")
    with pytest.warns(fl.DataWarning) as warned:
        list(loader)
    texts += [str(warned[0].message), repr(loader.errors)]
    for command in (["info"], ["info", "--json"], ["check"]):
        result = run("feedline", *command, path)
        texts += (result.stdout + result.stderr).split("\n")
    return texts


def test_a_password_and_a_query_are_masked(tmp_path, url):
    write(tmp_path, {"a.tar": w.tar([("0.cls", b"0"), ("1.cls", b"bad")])})
    texts = all_that_is_shown(url.replace("//", "//me:hunter2@") + "/a.tar?Signature=hunter2")
    assert not [text for text in texts if "hunter2" in text]
    assert texts[1] == url.replace("//", "//***@") + "/a.tar?***: record 0 at byte 0 (0)"


def test_escape_codes_in_names_are_shown_as_text(tmp_path):
    members = [
        (f"{ESCAPES}{key}.{ending}", key.encode()) for key in "0x" for ending in ("cls", ESCAPES)
    ]
    texts = all_that_is_shown(write(tmp_path, {"a.tar": w.tar(members)}) / "a.tar")
    # JSON keeps a field's name exactly.
    assert not [text for text in texts if not (text.isprintable() or text.startswith("{"))]
    assert AS_TEXT in texts[1] and AS_TEXT in texts[2]
