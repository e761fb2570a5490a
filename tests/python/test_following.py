"""Annotations follow their image unasked, or are refused."""

import json
import pickle

import numpy as np
import pytest
from PIL import Image, ImageOps

import feedline as fl
from feedline import array, image
from images import encode
from scenes import CORNERS, LEVELS, SIZE, assert_on_objects, coco, draw_objects, hull, photo, stored
from support import write

CLASSES = [None, "cat", "dog", "fox"]
DECODE = image.decode("gray")
CROP = image.center_crop((16, 20))
HALVE = image.resize((20, 30), interpolation="nearest")
BOXES = fl.Feature("float32", (None, 4), box_format="xyxy")


@pytest.mark.parametrize(
    "change",
    [
        lambda ds: ds.map("labels", array.add(-1)),
        lambda ds: ds.map("labels", array.cast("int32"), array.add(-1)),
        lambda ds: ds.map("labels", array.lookup({1: 0, 2: 1, 3: 2})),
        lambda ds: ds.map(lambda sample: sample | {"labels": sample["labels"] - 1}),
        lambda ds: ds.map(lambda s: s | {"labels": (s["labels"] - 1).astype(np.int8)}),
    ],
)
def test_changed_labels_stay_with_their_boxes(tmp_path, change):
    sample = change(coco(tmp_path)).map("image", DECODE, CROP, boxes="boxes")[0]
    assert (sample["labels"].tolist(), sample["boxes"].tolist()) == ([1], [[2, 2, 18, 16]])


def test_everything_moves_unasked(tmp_path):
    everything = dict.fromkeys(["polygon_masks", "pixelwise_masks", "instance_masks"], True)
    dataset = coco(tmp_path, keypoints=True, **everything).rename({"image": "x"})
    moved = dataset.map("x", DECODE).split([1])[0].map("x", HALVE).map("x", image.pad(1))
    sample = pickle.loads(pickle.dumps(moved)).rename({"x": "image"})[0]
    assert_on_objects(sample, CLASSES, 0.5)
    assert np.array_equal(sample["boxes"], CORNERS / 2 + 1)
    assert np.array_equal(sample["vertices"][::2].reshape(3, 4), sample["boxes"])
    assert np.array_equal(sample["keypoints"][:, 0, :2], (CORNERS[:, :2] + 1) / 2 + 1)
    assert sample["mask"].shape == sample["instance_masks"].shape[1:] == (22, 32)


def test_leaving_them_behind(tmp_path):
    dataset = coco(tmp_path, pixelwise_masks=True)
    left = dataset.map("image", DECODE, HALVE, boxes=False).map("image", image.pad(1))[0]
    assert (left["boxes"].tolist(), left["mask"].shape) == (CORNERS.tolist(), (22, 32))
    assert dataset.map("image", DECODE, HALVE, masks=False)[0]["mask"].shape == SIZE
    with pytest.raises(fl.OptionError, match="would move twice"):
        dataset.map("image", DECODE, image.pad(1)).map("mask", image.pad(1))


def test_joining_some_that_were_left_behind(tmp_path):
    dataset = coco(tmp_path)
    joined = fl.concat([dataset.map("image", DECODE, boxes=False), dataset.map("image", DECODE)])
    assert np.array_equal(joined[0]["boxes"], CORNERS)
    with pytest.raises(fl.OptionError, match=r"'boxes'.*after a join"):
        joined.map("image", HALVE)
    assert np.array_equal(joined.map("image", HALVE, boxes="boxes")[0]["boxes"], CORNERS / 2)


def test_with_to_they_stay_with_the_source_unless_named(tmp_path):
    dataset = coco(tmp_path)
    aside = dataset.map("image", DECODE, HALVE, to="small").map("small", image.pad(1))
    assert np.array_equal(aside[0]["boxes"], CORNERS)
    renamed = aside.select("small", "boxes").rename({"small": "image"})
    assert np.array_equal(renamed.map("image", image.pad(1))[0]["boxes"], CORNERS)
    named = dataset.map("image", DECODE, HALVE, to="small", boxes="boxes")
    named = named.map("image", DECODE, image.pad(5)).map("small", image.pad(1))
    assert np.array_equal(named[0]["boxes"], CORNERS / 2 + 1)


@pytest.mark.parametrize(
    "op",
    [
        array.slice(step=-1),
        array.slice(4, axis=1),
        array.transpose([1, 0, 2]),
        array.view("uint8", (60, 40, 1)),
        fl.random_apply([array.slice(step=-1, axis=1)]),
    ],
    ids=repr,
)
def test_an_op_that_they_cannot_follow_is_refused(tmp_path, op):
    dataset = coco(tmp_path).map("image", DECODE)
    with pytest.raises(fl.OptionError, match="cannot follow"):
        dataset.map("image", op, boxes="boxes")
    with pytest.raises(fl.OptionError, match=r"'boxes' cannot follow.*boxes=False"):
        dataset.map("image", op)[0]
    assert len(dataset.map("image", op).select("image", "labels")[0]["labels"]) == 3
    assert np.array_equal(dataset.map("image", op, boxes=False)[0]["boxes"], CORNERS)


def test_ops_on_the_channels_move_nothing(tmp_path):
    ops = image.decode(), HALVE, array.slice(step=-1, axis=2), array.transpose([2, 0, 1])
    assert np.array_equal(coco(tmp_path).map("image", *ops)[0]["boxes"], CORNERS / 2)


def test_a_mirror_swaps_the_datasets_pairs(data):
    dataset = fl.open(data / "coco/mmpose/test_coco.json", keypoints=True)
    before = dataset.map("image", DECODE)[0]
    after = dataset.map("image", DECODE, image.random_flip(1))[0]["keypoints"][0]
    names = dataset.metadata["keypoint_names"]
    for name, (x, y, _) in zip(names, before["keypoints"][0], strict=True):
        twin = name.replace("left", "?").replace("right", "left").replace("?", "right")
        assert after[names.index(twin), :2].tolist() == [before["image"].shape[1] - 1 - x, y]


@pytest.mark.parametrize("points", [["L_eye", "R_eye"], ["LEar", "REar"], ["eyeLeft", "eyeRight"]])
def test_other_spellings_of_left_and_right(tmp_path, points):
    assert coco(tmp_path, points=points).metadata["flip_pairs"] == [[0, 1]]


def test_a_mirror_without_known_pairs_is_refused(tmp_path):
    dataset = coco(tmp_path, keypoints=True, points=["1", "2"])
    with pytest.raises(fl.OptionError, match="flip_pairs="):
        dataset.map("image", DECODE, fl.random_apply(image.random_flip()))
    mirrored = dataset.map("image", DECODE, image.random_flip(1), flip_pairs=[])
    assert mirrored[0]["keypoints"][0, :, 0].tolist() == [56, 47]


@pytest.mark.parametrize("orient", [None, True, False])
@pytest.mark.parametrize(
    ("orientation", "on_stored"),
    [(i, False) for i in range(1, 9)] + [(i, True) for i in range(5, 9)],
)
def test_boxes_lie_on_their_objects_however_the_photo_is_turned(
    tmp_path, orientation, on_stored, orient
):
    dataset = coco(tmp_path, orientation=orientation, drawn_on_stored=on_stored, count=1)
    sample = dataset.map("image", image.decode("gray", orient), image.random_flip(1))[0]
    expected = stored(draw_objects(), orientation if orient is False else 1)
    assert np.array_equal(sample["image"][:, ::-1, 0], expected)
    assert_on_objects(sample, CLASSES)


def test_a_real_photo_with_its_upright_size(data, tmp_path):
    path = data / "images/exif/Landscape_6.jpg"
    listed = {"id": 1, "file_name": path.name, "width": 1800, "height": 1200}
    thing = {"image_id": 1, "category_id": 1, "bbox": [1590, 100, 200, 50]}
    document = {"images": [listed], "annotations": [thing], "categories": [{"id": 1}]}
    (tmp_path / "a.json").write_text(json.dumps(document))
    dataset = fl.open(tmp_path / "a.json", file_root=path.parent)
    sample = dataset.map("image", image.decode(), image.random_flip(1), boxes="boxes")[0]
    assert np.array_equal(sample["image"][:, ::-1], ImageOps.exif_transpose(Image.open(path)))
    assert sample["boxes"].tolist() == [[10, 100, 200, 50]]


def test_a_stated_size_that_fits_neither(tmp_path):
    with pytest.raises(fl.DataError, match=r"0\.png.*120x80, but it is 60x40"):
        coco(tmp_path / "a", size=(80, 120)).map("image", DECODE)[0]
    assert_on_objects(coco(tmp_path / "b", size=(0, 0)).map("image", DECODE)[0], CLASSES)
    fractions = coco(tmp_path / "c", size=(80, 120), ratio=True)
    assert np.array_equal(fractions.map("image", DECODE)[0]["boxes"], fractions[0]["boxes"])


def turned(orientation, **more):
    boxes = np.float32([hull(stored(draw_objects(), orientation), LEVELS["cat"])])
    sample = {"image": photo(draw_objects(), orientation), "boxes": boxes, **more}
    return fl.readers.python([sample], features={"boxes": BOXES})


def test_without_a_size_or_a_convention_the_user_is_asked():
    with pytest.raises(fl.OptionError, match=r"orientation is 6.*orient=False"):
        turned(6).map("image", DECODE)[0]
    sample = turned(6).map("image", image.decode("gray", orient=False))[0]
    assert sample["boxes"][0].tolist() == hull(sample["image"][..., 0], LEVELS["cat"])


def test_a_masks_size_decides_even_if_it_is_named_later():
    dataset = turned(6, mask=stored(draw_objects(), 6)).map("image", DECODE)
    moved = dataset.map("image", image.pad(1), masks="mask")
    assert np.array_equal(moved[0]["mask"], np.pad(draw_objects(), 1))
    assert moved.column("boxes")[0].tolist() == [(CORNERS[0] + 1).tolist()]


@pytest.mark.parametrize("mode", ["rgb", "gray"])
def test_a_palette_mask_decoded_to_colours_is_refused(tmp_path, mode):
    mask = Image.fromarray(draw_objects() // 60)
    mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 192, 192, 0])
    mask.save(tmp_path / "mask.png")
    sample = {"image": draw_objects(), "mask": (tmp_path / "mask.png").read_bytes()}
    with pytest.raises(fl.OptionError, match='mode="unchanged"'):
        fl.readers.python([sample]).map("mask", image.decode(mode)).map("image", CROP, masks="mask")
    gray = fl.readers.python([sample | {"mask": encode(draw_objects() // 60)}])
    cropped = gray.map("mask", image.decode(mode)).map("image", CROP, masks="mask")
    assert set(np.unique(cropped[0]["mask"])) == {0, 2}


def detections(counts, **features):
    samples = [
        {
            "image": draw_objects(),
            "boxes": np.float32(CORNERS[:n]),
            "ids": np.arange(n),
            "pose": [1, 2, 3],
        }
        for n in counts
    ]
    return fl.readers.python(samples, features={"boxes": BOXES, **features})


def test_undeclared_rows_that_follow_the_boxes_are_per_object():
    sample = detections([3, 2]).map("image", CROP)[0]
    assert (sample["ids"].tolist(), sample["pose"].tolist()) == ([1], [1, 2, 3])


def test_where_that_cannot_be_told_the_user_is_asked():
    with pytest.raises(fl.OptionError, match=r"'ids'.*per_object=True"):
        detections([3, 3]).map("image", CROP)
    told = {
        "ids": fl.Feature("int64", 3, per_object=True),
        "pose": fl.Feature("int64", 3, per_object=False),
    }
    sample = pickle.loads(pickle.dumps(detections([3, 3], **told).map("image", CROP)))[0]
    assert (sample["ids"].tolist(), sample["pose"].tolist()) == ([1], [1, 2, 3])


def test_boxes_beside_two_images_need_a_word():
    pairs = detections([3, 2]).map(lambda sample: sample | {"other": draw_objects()})
    with pytest.raises(fl.OptionError, match="could lie on any of image, other"):
        pairs.map("image", HALVE)
    halved = pairs.map("image", HALVE, boxes="boxes").map("other", HALVE)
    assert np.array_equal(halved[0]["boxes"], CORNERS / 2)


def to_sizes(sample):
    sample["boxes"][:, 2:] -= sample["boxes"][:, :2]
    return sample


def test_boxes_that_a_function_changed_need_their_format_again(tmp_path):
    dataset = coco(tmp_path)
    with pytest.raises(fl.OptionError, match=r"'boxes'.*format is not known"):
        dataset.map(to_sizes).map("image", DECODE, image.random_flip(1))
    assert dataset.map(to_sizes).map("image", DECODE)[0]["boxes"][0].tolist() == [2, 3, 12, 10]
    declared = dataset.map(to_sizes, {"boxes": fl.Feature("float32", (None, 4), box_format="xywh")})
    mirrored = declared.map("image", DECODE, image.random_flip(1))
    assert mirrored[0]["boxes"][0].tolist() == [46, 3, 12, 10]


def test_a_function_that_changes_only_later_boxes(tmp_path):
    dataset = coco(tmp_path)[[0] * 100 + [1]]
    changed = dataset.map(lambda sample: to_sizes(sample) if sample["image_id"] else sample)
    with pytest.raises(fl.OptionError, match="has changed the boxes"):
        changed[100]


def test_a_function_that_resizes_the_image_alone_is_refused(tmp_path):
    def top_half(sample):
        return sample | {"image": sample["image"][:20]}

    decoded = coco(tmp_path).map("image", DECODE)
    with pytest.raises(fl.OptionError, match=r"'boxes' cannot follow.*schema="):
        decoded.map(top_half)[0]
    assert len(decoded.map(top_half).select("image", "labels")[0]) == 2
    assert np.array_equal(decoded.map(top_half, {"boxes": BOXES})[0]["boxes"], CORNERS)
    planes = decoded.map(lambda sample: sample | {"image": sample["image"].transpose(2, 0, 1)})
    assert np.array_equal(planes[0]["boxes"], CORNERS)


def test_a_function_that_renames_or_filters(tmp_path):
    decoded = coco(tmp_path).map("image", DECODE)
    renamed = decoded.map(lambda s: {"x": s["image"], "b": s["boxes"], "y": s["labels"]})
    assert renamed.map("x", CROP)[0]["y"].tolist() == [2]

    def without_cats(sample):
        kept = sample["labels"] > 1
        return sample | {name: sample[name][kept] for name in ("boxes", "labels", "iscrowd")}

    assert decoded.map(without_cats, {"boxes": BOXES}).map("image", CROP)[0]["labels"].tolist() == [
        2
    ]


def opened(folder, *things, name="a.png", key="annotations", **options):
    document = {
        "images": [{"id": 1, "file_name": name, "height": 40, "width": 60}],
        key: [{"image_id": 1, "category_id": 7, "bbox": [1, 2, 3, 4]} | more for more in things],
        "categories": [{"id": 9, "name": "dog"}, {"id": 7, "name": "cat"}],
    }
    write(folder, {"in/a.json": json.dumps(document).encode(), "in/a.png": b"", "out.png": b"x"})
    return fl.open(folder / "in/a.json", **options)


def test_labels_follow_the_category_ids(tmp_path):
    dataset = opened(tmp_path, {})
    assert (dataset[0]["labels"].tolist(), dataset.metadata["classes"]) == ([1], CLASSES[:3])
    assert opened(tmp_path, {}, sort_categories=False)[0]["labels"].tolist() == [2]


@pytest.mark.parametrize("shape", [{}, {"counts": []}, {"counts": "", "size": [0, 0]}, []], ids=str)
def test_empty_segmentations(tmp_path, shape):
    masks = opened(tmp_path, {"segmentation": shape}, instance_masks=True)[0]["instance_masks"]
    assert np.array_equal(masks, np.zeros((1, *SIZE)))


def test_what_would_lose_objects_is_named(tmp_path):
    with pytest.raises(fl.DataError, match=r"a\.json.*fractions of the image"):
        opened(tmp_path, {"bbox": [0.5, 0.5, 0.05, 0.02]}, {"bbox": [0, 0, 1, 1]})
    for key in ("Annotations", "annotation"):
        with pytest.raises(fl.DataError, match=f'"{key}" as "annotations"'):
            opened(tmp_path, {}, key=key)
    with pytest.raises(fl.DataError, match='"isCrowd" as "iscrowd"'):
        opened(tmp_path, {"isCrowd": 1})


def test_file_names_stay_under_the_root(tmp_path):
    for name in ("../out.png", "..\\out.png", str(tmp_path / "out.png")):
        with pytest.raises(fl.DataError, match="trust_paths=True"):
            opened(tmp_path, name=name)
        assert bytes(opened(tmp_path, name=name, trust_paths=True)[0]["image"]) == b"x"
