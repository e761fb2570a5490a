"""The Pascal VOC reader."""

from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from PIL import Image

import feedline as fl
from feedline import image
from images import encode, pillow
from scenes import CORNERS, NAMES, assert_on_objects, draw_objects, photo
from support import write

PNG = encode(draw_objects())


def xml(names=NAMES, head="", first=0):
    """Object i starts in line i + 2. The second is difficult."""
    objects = [
        f"<object><name>{name}</name><difficult>{i % 2}</difficult><bndbox>"
        f"<xmin>{left + first}</xmin><ymin>{top + first}</ymin>"
        f"<xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>\n"
        for i, (name, (left, top, right, bottom)) in enumerate(zip(names, CORNERS, strict=False))
    ]
    return f"<annotation>{head}\n{''.join(objects)}</annotation>\n".encode()


def with_xml(folder, text, more=(), **options):
    write(folder, {"JPEGImages/a.png": PNG, "Annotations/a.xml": text, **dict(more)})
    return fl.open(folder, **{"ltrb": True} | options)


def test_a_real_export(data):
    root = data / "voc/datumaro"
    (sample,) = fl.open(root, split="train", ltrb=True, pixelwise_masks=True, instance_masks=True)
    boxes = ElementTree.parse(root / "Annotations/2007_000001.xml").findall("object/bndbox")
    corners = [[float(side.text) for side in box] for box in boxes]
    assert sample["boxes"].tolist() == corners and sample["labels"].tolist() == [8, 15]
    assert (pillow(root / "SegmentationClass/2007_000001.png") == (0, 128, 0)).all()
    assert np.array_equal(sample["mask"], np.full((10, 20), 2))


def test_boxes_lie_on_their_objects(tmp_path):
    source = "<source><database>The VOC2007 Database</database></source>"
    datasets = [
        with_xml(tmp_path / "tool", xml()),
        with_xml(tmp_path / "voc", xml(head=source, first=1)),
        with_xml(tmp_path / "told", xml(first=1), one_based=True),
        fl.readers.voc(write(tmp_path / "flat", {"a.png": PNG, "a.xml": xml()}), ltrb=True),
    ]
    for dataset in datasets:
        assert dataset.metadata["classes"] == ["background", *NAMES]
        cropped = dataset.map("image", image.decode(), image.center_crop((30, 28)))[0]
        assert_on_objects(cropped, dataset.metadata["classes"])
        assert cropped["difficult"].tolist() == [True]
    assert with_xml(tmp_path, xml(), include_difficult=False)[0]["labels"].tolist() == [1, 3]


@pytest.mark.parametrize("on_stored", [False, True])
def test_the_user_says_how_a_turned_photo_was_labelled(tmp_path, on_stored):
    upright = np.rot90(draw_objects(), -1) if on_stored else draw_objects()
    dataset = with_xml(tmp_path, xml(), {"JPEGImages/a.png": photo(upright, 6)})
    with pytest.raises(fl.OptionError, match="orient="):
        dataset.map("image", image.decode())[0]
    sample = dataset.map("image", image.decode(orient=not on_stored))[0]
    assert_on_objects(sample, dataset.metadata["classes"])


def test_classes_are_numbered_across_the_splits(tmp_path):
    more = {
        "JPEGImages/b.png": PNG,
        "Annotations/b.xml": xml(["owl", "ant"]),
        "ImageSets/Main/train.txt": b"a\r\n",
        "ImageSets/Main/val.txt": b"b\n",
        "ImageSets/Main/trainval.txt": b"a\nb\n",
        "ImageSets/Main/owl_trainval.txt": b"a -1\nb  1\n",
    }
    assert with_xml(tmp_path, xml(), more, split="train")[0]["labels"].tolist() == [2, 3, 4]
    for split in "validation", "owl_trainval":
        assert [s["labels"].tolist() for s in fl.open(tmp_path, split=split)] == [[5, 1]]
    with pytest.raises(fl.OptionError, match="train, trainval, val: choose one"):
        fl.open(tmp_path)
    with pytest.raises(fl.DataError, match=r"b\.xml: line 3: 'ant' is not among the classes"):
        fl.open(tmp_path, split="val", classes=["owl"])[0]


@pytest.mark.parametrize("mode", ["P", "RGB"])
def test_masks_go_straight_into_a_loss(tmp_path, mode):
    numbers = draw_objects() // 60
    numbers[0] = 255
    mask = Image.fromarray(numbers)
    mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0] + [0] * 753 + [224, 224, 192])
    files = {
        f"Segmentation{kind}/a.png": encode(mask.convert(mode)) for kind in ("Class", "Object")
    }
    dataset = with_xml(tmp_path, xml(), files, pixelwise_masks=True, instance_masks=True)
    assert np.array_equal(dataset[0]["instance_masks"], [numbers == n for n in (1, 2, 3)])
    padded = dataset.map("image", image.decode(), image.letterbox(60), mask_fill=255)
    (batch,) = fl.Loader(padded, 1, output="torch")
    assert np.array_equal(
        batch["mask"][0], np.pad(numbers, [(10, 10), (0, 0)], constant_values=255)
    )
    loss = torch.nn.functional.cross_entropy(
        torch.ones(1, 4, 60, 60), batch["mask"], ignore_index=255
    )
    assert float(loss) == pytest.approx(np.log(4), abs=1e-4)


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + xml().replace(b"\n", b"\r\n"),
        xml().replace(b">", b">\n\t"),
        xml().replace(b"</xm", b".0</xm").replace(b"</ym", b",0</ym"),
        xml().replace(b"cat", b"<![CDATA[cat]]>").replace(b"dog", b"d&#111;g"),
        b'<?xml version="1.0" encoding="ISO-8859-1"?>'
        + xml(head="<path>?</path>").replace(b"?", b"\xe9"),
    ],
)
def test_files_as_tools_save_them(tmp_path, saved):
    sample = with_xml(tmp_path, saved)[0]
    assert (sample["labels"].tolist(), sample["boxes"].tolist()) == ([1, 2, 3], CORNERS.tolist())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"dog</name>", b"dog</nam>", "line 3: it is not valid XML"),
        (b"<name>dog</name>", b"", "line 3: the object has no <name>"),
        (b">22<", b">left<", "line 3: the object's <xmin> is 'left'"),
        (b">22<", b">99<", "line 3: the object's box ends before"),
        (b"annotation>", b"html>", "it has no <annotation>"),
    ],
)
def test_a_bad_file(tmp_path, old, new, cause):
    with pytest.raises(fl.DataError, match=rf"a\.xml: {cause}"):
        with_xml(tmp_path, xml().replace(old, new))[0]


def test_entities_are_neither_expanded_nor_fetched(tmp_path):
    write(tmp_path, {"secret": b"dog"})
    head = f'<!DOCTYPE annotation [<!ENTITY e SYSTEM "file://{tmp_path}/secret">]>'.encode()
    assert with_xml(tmp_path, head + xml(["&e;"])).metadata["classes"] == ["background", "&e;"]
