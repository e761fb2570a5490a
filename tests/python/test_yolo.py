"""The YOLO reader."""

import pickle

import numpy as np
import pytest
from pycocotools import mask as coco_masks

import feedline as fl
from feedline import image
from images import encode
from scenes import CORNERS, NAMES, SIZE, assert_on_objects, draw_objects, photo
from support import write

PNG = encode(draw_objects())
FRACTIONS = CORNERS / np.tile(SIZE[::-1], 2)
LINES = [[i, *(box[:2] + box[2:]) / 2, *(box[2:] - box[:2])] for i, box in enumerate(FRACTIONS)]
NAMED = b"names: [cat, dog, fox]\n"


def label_file(lines):
    return "".join(" ".join(f"{n:.7g}" for n in line) + "\n" for line in lines).encode()


LABELS = label_file(LINES)


def pair(images, labels=None):
    return {f"{images}/a.b.png": PNG, f"{labels or images}/a.b.txt": LABELS}


def with_labels(folder, labels, description=NAMED, picture=PNG, **options):
    files = {"images/a.png": picture, "labels/a.txt": labels}
    write(folder, files | {"data.yaml": b"train: images\n" + description})
    return fl.open(folder, **{"ltrb": True} | options)


OTHER = {"images/val/z.png": PNG, "valid/images/z.png": PNG}
ULTRALYTICS = pair("images/train", "labels/train") | OTHER
LAYOUTS = {
    "ultralytics": ULTRALYTICS
    | {
        "data.yaml": b"path: ../datasets/pets\ntrain: images/train\nval: images/val\ntest:\n"
        b"names:\n  0: cat\n  2: fox\n  1: dog\ndownload: |\n  import os\n"
    },
    "from another machine": ULTRALYTICS
    | {"pets.yml": b"train: C:\\work\\pets\\images\\train\nval: /x/images/val\n" + NAMED},
    "list": ULTRALYTICS
    | {"data.yaml": b"train: [a.txt]\n" + NAMED, "a.txt": b"./images/train/a.b.png\r\n"},
    "roboflow": pair("train/images", "train/labels")
    | OTHER
    | {"data.yaml": b"train: ../train/images\nval: ../valid/images\nnc: 3\n" + NAMED},
    "darknet": pair("obj_train_data")
    | {
        "obj.data": b"classes = 3\ntrain = data/train.txt\nnames = data/obj.names\nbackup = b/\n",
        "obj.names": b"cat\ndog\nfox\n",
        "train.txt": b"data/obj_train_data/a.b.png\n",
    },
    "no description": pair("images/train", "labels/train")
    | {"images/val/z.png": PNG, "classes.txt": b"cat\ndog\nfox"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    descriptions = [name for name in LAYOUTS[layout] if name.endswith(("ml", ".data"))]
    for path in [write(tmp_path, LAYOUTS[layout]), *(tmp_path / name for name in descriptions)]:
        dataset = pickle.loads(pickle.dumps(fl.open(path, split="train", ltrb=True)))
        (sample,) = dataset.map("image", image.decode(), image.random_flip(1))
        assert dataset.metadata["classes"] == list(NAMES) and sample["image_id"] == "a.b"
        assert_on_objects(sample, NAMES, 1e-4)


def test_a_real_export(data):
    with pytest.raises(fl.OptionError, match="train, val: choose one"):
        fl.open(data / "yolo/roboflow")
    (sample,) = fl.open(data / "yolo/roboflow", split="val", box_format="cxcywh_ratio")
    expected = np.loadtxt(data / "yolo/roboflow/val/labels/val_001.txt")
    np.testing.assert_allclose(np.c_[sample["labels"], sample["boxes"]], expected, atol=1e-7)
    assert fl.open(data / "yolo/roboflow/train").metadata["classes"] == ["label_0", "label_1"]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + LABELS.replace(b"\n", b"\r\n"),
        LABELS.replace(b"\n", b"\r"),
        LABELS.replace(b" ", b" \t ").replace(b"\n", b" \n\n").rstrip(),
        LABELS.replace(b".", b","),
        LABELS + LABELS,
        "\n".join(" ".join(f"{n:.18e}" for n in line) for line in LINES).encode(),
    ],
)
def test_labels_as_tools_save_them(tmp_path, saved):
    sample = with_labels(tmp_path, saved)[0]
    assert sample["labels"].tolist() == [0, 1, 2]
    np.testing.assert_allclose(sample["boxes"], CORNERS, atol=1e-4)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"0 0.5 0.5 0.1", "4 numbers"),
        (b"0 0.5 0.5 0.1 0.1 0.9", "confidence"),
        (b"cat 0.5 0.5 0.1 0.1", "'cat' is not a number"),
        (b"0,0.5,0.5,0.1,0.1", "spaces between"),
        (b"0 nan 0.5 0.1 0.1", "'nan'"),
        (b"3 0.5 0.5 0.1 0.1", "no class 3"),
        (b"0.5 0.5 0.5 0.1 0.1", "not the number of a class"),
        (b"0 30 20 8 8", "does not count pixels"),
        (b"0 0.5 0.5 -0.1 0.1", "negative size"),
    ],
)
def test_a_bad_line(tmp_path, line, cause):
    with pytest.raises(fl.DataError, match=rf"a\.txt: line 5: .*{cause}"):
        with_labels(tmp_path, LABELS + b"\n" + line)[0]


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        (b"names: [cat\n", "line 3"),
        (b"names: *a\n", "line 2: an alias has no anchor"),
        (
            NAMED
            + b"a0: &a0 [1]\n"
            + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(40)),
            "aliases stand for too much",
        ),
        (b"names: {0: cat, 2: fox}\n", "class 1 has no name"),
        (b"nc: 2\n" + NAMED, "states 2 classes, and names 3"),
        (NAMED + NAMED, "line 3: the key 'names' is there twice"),
        (NAMED + b"kpt_shape: [2, 4]\n", "kpt_shape"),
    ],
)
def test_a_bad_description(tmp_path, description, cause):
    with pytest.raises(fl.DataError, match=cause):
        with_labels(tmp_path, LABELS, description)


def test_classes_that_are_only_counted_are_named_by_their_numbers(tmp_path):
    assert with_labels(tmp_path, LABELS, b"nc: 3").metadata["classes"] == ["0", "1", "2"]


def test_nothing_in_a_description_is_run(tmp_path):
    call = f"download: !!python/object/apply:os.mkdir [{tmp_path}/ran]\n"
    assert len(with_labels(tmp_path, LABELS, NAMED + call.encode())) == 1
    assert not (tmp_path / "ran").exists()


def test_missing_label_files(tmp_path):
    write(tmp_path, LAYOUTS["ultralytics"] | {"images/train/empty.png": PNG})
    assert fl.open(tmp_path, split="train")[1]["boxes"].shape == (0, 4)
    assert len(fl.open(tmp_path, split="train", skip_empty=True)) == 1
    with pytest.raises(fl.DataError, match=r"none of its 1 images .*labels/val/z\.txt"):
        fl.open(tmp_path, split="val")


@pytest.mark.parametrize("orientation", [3, 6])
def test_fractions_are_of_the_upright_photo(tmp_path, orientation):
    dataset = with_labels(tmp_path, LABELS, picture=photo(draw_objects(), orientation))
    assert_on_objects(dataset.map("image", image.decode())[0], NAMES, 1e-4)
    np.testing.assert_allclose(dataset.column("boxes")[0], CORNERS, atol=1e-4)


def test_polygons(tmp_path):
    outlines = [[4, 4, 40, 8, 12, 36], [30, 2, 57, 12, 45, 30, 21, 24]]
    lines = [[2 * i, *(np.reshape(o, (-1, 2)) / SIZE[::-1]).flat] for i, o in enumerate(outlines)]
    options = dict.fromkeys(["polygon_masks", "pixelwise_masks", "instance_masks"], True)
    sample = with_labels(tmp_path, label_file(lines), **options)[0]
    first, second = coco_masks.decode(coco_masks.frPyObjects(outlines, *SIZE)).transpose(2, 0, 1)
    assert np.array_equal(sample["instance_masks"], [first, second])
    np.testing.assert_array_equal(
        sample["mask"], np.where(second, 3, first).astype(int), strict=True
    )
    np.testing.assert_allclose(sample["boxes"], [[4, 4, 40, 36], [21, 2, 57, 30]], atol=1e-4)
    np.testing.assert_allclose(sample["vertices"].flat, np.concatenate(outlines), atol=1e-4)
    assert sample["polygons"].tolist() == [[0, 0, 3], [1, 3, 7]]
    with pytest.raises(fl.DataError, match="line 1: it is a box, and masks need a polygon"):
        with_labels(tmp_path, LABELS, pixelwise_masks=True)[0]


def test_keypoints(tmp_path):
    poses = NAMED + b"kpt_shape: [3, 3]\nflip_idx: [1, 0, 2]\n"
    labels = label_file([[*LINES[0], 0.1, 0.1, 2, 0.2, 0.2, 1, 0.5, 0.5, 0]])
    dataset = with_labels(tmp_path, labels, poses, keypoints=True)
    assert dataset[0]["keypoints"].tolist() == [[[6, 4, 2], [12, 8, 1], [0, 0, 0]]]
    mirrored = dataset.map("image", image.decode(), image.random_flip(1))[0]
    assert mirrored["keypoints"].tolist() == [[[47, 8, 1], [53, 4, 2], [0, 0, 0]]]
    with pytest.raises(fl.DataError, match="line 1: it has 5 numbers, and kpt_shape asks for 14"):
        with_labels(tmp_path, LABELS, poses)[0]


def test_the_disk_cache_sees_a_changed_label(tmp_path):
    assert len(with_labels(tmp_path, LABELS).cache("disk")[0]["labels"]) == 3
    write(tmp_path, {"labels/a.txt": label_file(LINES[:1])})
    assert len(fl.open(tmp_path, ltrb=True).cache("disk")[0]["labels"]) == 1
