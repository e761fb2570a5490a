import os
import pickle

import numpy as np
import pytest
from torchvision.datasets import ImageFolder

import feedline as fl
from support import run_python, write


def listing(dataset):
    """The files in these tests hold their own names."""
    return [(sample["image"].tobytes().decode(), sample["label"].tolist()) for sample in dataset]


def test_class_folders_are_ordered_as_torchvision_does(tmp_path):
    names = ["0/b.jpg", "0/B.JPG", "0/10.png", "0/2.jpeg", "1/z.jpg", "1/a/x.jpg", "1/a b/y.jpg"]
    write(tmp_path, [*names, "1/a/c/w.jpg", "10/a.jpg", "2/a.jpg", "1 b/a.jpg"])
    dataset, reference = fl.open(tmp_path), ImageFolder(tmp_path)
    assert [
        (dataset.source(i), dataset[i]["label"]) for i in range(len(dataset))
    ] == reference.samples
    assert dataset.metadata["classes"] == ["0", "1", "1 b", "10", "2"]
    assert dataset.metadata["class_to_idx"] == reference.class_to_idx
    assert dataset.schema == {"image": fl.Feature("bytes"), "label": fl.Feature(np.int64)}


def test_clutter_is_neither_sample_nor_class(tmp_path):
    clutter = [".DS_Store", "cat/._a.jpg", "cat/Thumbs.db", ".ipynb_checkpoints/a.jpg", "README.md"]
    write(tmp_path, ["cat/a.jpg", "cat/.git/b.jpg", "dog/c.jpg", "__MACOSX/cat/a.jpg", *clutter])
    dataset = fl.open(tmp_path)
    assert listing(dataset) == [("cat/a.jpg", 0), ("dog/c.jpg", 1)]
    assert dataset.metadata["ignored_files"] == {".db": 1, ".md": 1}


def test_links_are_followed_but_not_in_circles(tmp_path):
    root = write(tmp_path, ["set/a/1.jpg", "outside/2.jpg"]) / "set"
    (root / "b").symlink_to(tmp_path / "outside")
    (root / "a/3.jpg").symlink_to(tmp_path / "outside/2.jpg")
    (root / "a/loop").symlink_to(root)
    assert listing(fl.open(root)) == [
        ("set/a/1.jpg", 0),
        ("outside/2.jpg", 0),
        ("outside/2.jpg", 1),
    ]


def test_a_broken_link_or_a_pipe_is_an_error_when_read(tmp_path):
    (tmp_path / "a.jpg").symlink_to(tmp_path / "gone")
    os.mkfifo(tmp_path / "b.jpg")
    dataset = fl.open(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"a\.jpg"):
        dataset[0]
    with pytest.raises(fl.DataError, match=r"b\.jpg: it is a pipe"):
        dataset[1]


def test_an_empty_class_keeps_its_label_and_a_flat_folder_has_label_0(tmp_path):
    write(tmp_path, ["a/1.jpg", "b/notes.txt", "c/2.jpg", "c/3.jpg", "c/labels/3.txt"])
    assert fl.open(tmp_path).column("label").tolist() == [0, 2, 2]
    assert listing(fl.open(tmp_path / "c")) == [("c/2.jpg", 0), ("c/3.jpg", 0)]


def test_files_beside_class_folders_are_not_silently_left_out(tmp_path):
    write(tmp_path, ["a/1.jpg", "loose.jpg"])
    with pytest.raises(fl.DataError, match=r"'loose\.jpg' lies beside the class folders"):
        fl.open(tmp_path)
    assert listing(fl.open(tmp_path, dir_filters="*")) == [("a/1.jpg", 0)]


def test_filters_and_class_maps(tmp_path):
    write(tmp_path, ["Cat/1.JPG", "Cat/2.bin", "cow/3.jpg", "dog/4.jpg"])
    assert len(fl.open(tmp_path, file_filters=["*.bin", "4*"])) == 2
    assert listing(fl.open(tmp_path, dir_filters="c*")) == [("Cat/1.JPG", 0), ("cow/3.jpg", 1)]
    assert len(fl.open(tmp_path, case_sensitive_filter=True)) == 2
    assert fl.open(tmp_path, classes=["dog", "x", "cow", "Cat"]).column("label").tolist() == [
        3,
        2,
        0,
    ]
    merged = fl.open(tmp_path, classes={"Cat": 1, "cow": 1, "dog": 0}, field="file")
    assert merged.column("label").tolist() == [1, 1, 0]
    assert list(merged.schema) == ["file", "label"]
    with pytest.raises(ValueError, match="'Cat' is not in classes"):
        fl.open(tmp_path, classes=["cow", "dog"])


def test_globs_braces_and_lists_of_paths(tmp_path):
    write(tmp_path, ["x/a/01.jpg", "x/a/02.png", "x/b/03.jpg", "y/b/04.jpg", "y/c/05.jpg"])
    assert listing(fl.open(tmp_path / "x/*/*.jpg")) == [("x/a/01.jpg", 0), ("x/b/03.jpg", 1)]
    assert listing(fl.open(tmp_path / "x/a/{01..02}.*")) == [("x/a/01.jpg", 0), ("x/a/02.png", 0)]
    assert fl.open(tmp_path / "x/*").column("label").tolist() == [0, 0, 1]
    both = fl.open([tmp_path / "x", tmp_path / "y"])
    assert both.column("label").tolist() == [0, 0, 1, 1, 2]


def test_files_with_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, ["a", "b"]))
    assert listing(fl.readers.file(files=["b", "a"])) == [("b", 0), ("a", 1)]
    assert listing(fl.open(tmp_path, files=["a"], labels=np.array([-7]))) == [("a", -7)]
    assert listing(fl.readers.file(["a", "b"], labels=[0.5, 1])) == [("a", 0.5), ("b", 1)]
    vectors = fl.readers.file(file_root=".", files=["a", "b"], labels=[[1], [2]])
    assert vectors.schema["label"] == fl.Feature("int64", (1,))
    stored = pickle.dumps(fl.readers.file(files=["a"]))
    monkeypatch.chdir("/")
    assert listing(pickle.loads(stored)) == [("a", 0)]
    with pytest.raises(ValueError, match="1 labels for 2 files"):
        fl.readers.file(files=["a", "b"], labels=[1])


@pytest.mark.parametrize(
    ("text", "feature", "expected"),
    [
        ("my cat/a 1.jpg 0\nc.jpg -1\n", ("int64",), [("my cat/a 1.jpg", 0), ("c.jpg", -1)]),
        ("a.jpg 1\nb.jpg 0.375", ("float32",), [("a.jpg", 1), ("b.jpg", 0.375)]),
        (
            "b.jpg 1 4 7\na.jpg 0 0 +1",
            ("int64", (3,)),
            [("b.jpg", [1, 4, 7]), ("a.jpg", [0, 0, 1])],
        ),
        ("a.jpg 2\nb.jpg 1 4", ("int64", (None,)), [("a.jpg", [2]), ("b.jpg", [1, 4])]),
        ("a.jpg\nmy cat/a 1.jpg\n", ("int64",), [("a.jpg", 0), ("my cat/a 1.jpg", 0)]),
    ],
)
def test_list_lines(tmp_path, text, feature, expected):
    write(tmp_path, ["my cat/a 1.jpg", "a.jpg", "b.jpg", "c.jpg"])
    (tmp_path / "list.txt").write_text(text)
    dataset = fl.open(tmp_path / "list.txt")
    assert (dataset.schema["label"], listing(dataset)) == (fl.Feature(*feature), expected)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffé/a, b.jpg 3\r\n\r\nc.jpg 4  \r\n",
        "é/a, b.jpg\t3\rc.jpg\t4\r",
        'file,label\n"é/a, b.jpg",3\n"c.jpg","4"\n,\n',
        "My photos\n\nfile;label\né/a, b.jpg;3;\nc.jpg; 4;\n",
        "  é\\a, b.jpg   3\n./c.jpg 4",
    ],
)
def test_lists_as_people_save_them(tmp_path, text):
    write(tmp_path / "photos", ["é/a, b.jpg", "c.jpg"])
    (tmp_path / "list").write_bytes(text.encode())
    dataset = fl.readers.file(tmp_path / "photos", file_list=tmp_path / "list")
    assert listing(dataset) == [("é/a, b.jpg", 3), ("c.jpg", 4)]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"a.jpg 1\n\nb.jpg\n", "line 3: 'b.jpg' does not end in a number"),
        (b"a.jpg\nb.jpg 1\n", "line 2: 'b.jpg 1' has a label"),
        (b"a.jpg cat\n", "line 1: 'a.jpg cat' is neither a file"),
        (b"a.jpg 1\nTotal 1\n", "line 2: 'Total 1' is neither a file"),
        (b"a.jpg 0,37\n", "line 1: .* mixes separators"),
        (b"a.jpg,,1\n", "line 1: .* has an empty cell"),
        (b"a.jpg 1\nb.jpg 99999999999999999999\n", "line 2"),
        ("a.jpg 1\n".encode("utf-16"), "save the list as UTF-8"),
        (b"\n", "names no file"),
    ],
)
def test_bad_lists(tmp_path, contents, message):
    write(tmp_path, {"list.txt": contents, "a.jpg": b"", "b.jpg": b""})
    with pytest.raises(fl.DataError, match=rf"list\.txt: .*{message}"):
        fl.readers.file(file_list=tmp_path / "list.txt")


def test_names_that_are_not_utf8(tmp_path):
    name = os.fsdecode(b"caf\xe9")
    write(tmp_path, {f"{name}/{name}.jpg": b""})
    dataset = fl.open(tmp_path)
    assert dataset.metadata["classes"] == [name]
    assert dataset.source(0) == str(tmp_path / name / f"{name}.jpg")
    with pytest.raises(fl.DataError, match=r"caf\\xe9\.jpg"):
        dataset.map("image", fl.image.decode())[0]


def test_opening_says_what_is_wrong(tmp_path):
    write(tmp_path, {"a/1.xyz": b"", "a/2.xyz": b"", "page": b"<!DOCTYPE html>"})
    with pytest.raises(fl.DataError, match=r"no file passes file_filters; it holds 2 \.xyz"):
        fl.open(tmp_path / "a")
    with pytest.raises(fl.DataError, match=r"page: cannot tell .* an HTML page"):
        fl.open(tmp_path / "page")
    with pytest.raises(FileNotFoundError, match="missing") as caught:
        fl.open(tmp_path / "missing")
    assert isinstance(caught.value, fl.Error)
    with pytest.raises(ValueError, match="did you mean 'file_filters'"):
        fl.open(tmp_path, file_filter="*")
    with pytest.raises(ValueError, match="did you mean 'file'"):
        fl.open(tmp_path, format="files")


def test_a_million_names_take_little_memory(tmp_path):
    lines = (f"n{i // 1300:08}/n{i // 1300:08}_{i}.JPEG {i // 1300}\n" for i in range(1_300_000))
    (tmp_path / "list.txt").write_text("".join(lines))
    code = """
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        before = resident()
        dataset = fl.open(sys.argv[1])
        assert len(dataset) == 1_300_000 and dataset.source(-1).endswith("_1299999.JPEG")
        print(resident() - before)
    """
    assert int(run_python(code, tmp_path / "list.txt")) < 100e6
