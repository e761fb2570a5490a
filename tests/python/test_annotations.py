"""Boxes, masks and keypoints that move with their image."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import v2

import feedline as fl
from feedline import image
from images import encode, make_image, pillow
from support import write

SIZE = (48, 64)
CORNERS = np.float32([[2, 3, 12, 9], [20, 10, 50, 40], [55, 38, 64, 48], [0, 30, 9, 45]])
MOVED = {"boxes": "boxes", "masks": ["mask", "instances"], "keypoints": "points", "flip_pairs": []}


def scene(pixels=None, boxes=CORNERS, box_format="xyxy", count=1):
    instances = np.zeros((4, *SIZE), np.uint8)
    for mask, (left, top, right, bottom) in zip(instances, CORNERS.astype(int), strict=True):
        mask[top:bottom, left:right] = 1
    sample = {
        "image": make_image(*SIZE) if pixels is None else pixels,
        "boxes": boxes,
        "labels": np.arange(1, 5),
        "names": list("abcd"),
        "mask": np.random.default_rng(0).integers(0, 1000, SIZE),
        "instances": instances,
        "points": np.stack([CORNERS[:, :2] + 1, CORNERS[:, 2:] - 2], 1),
    }
    features = {
        "boxes": fl.Feature("float32", (4, 4), box_format=box_format),
        "labels": fl.Feature("int64", 4, per_object=True),
        "names": fl.Feature("str", (None,), per_object=True),
    }
    return fl.readers.python([sample] * count, features=features)


sizes = st.tuples(st.integers(20, 90), st.integers(20, 90))
steps = st.one_of(
    sizes.map(lambda size: (image.resize(size), v2.Resize(size))),
    sizes.map(lambda size: (image.center_crop(size), v2.CenterCrop(size))),
    st.lists(st.integers(-2, 9), min_size=4, max_size=4).map(
        lambda sides: (image.pad(sides), v2.Pad(sides))
    ),
    st.just((image.random_flip(1), v2.RandomHorizontalFlip(1))),
    st.just((image.random_flip(1, vertical=True), v2.RandomVerticalFlip(1))),
)


@given(st.lists(steps, min_size=1, max_size=4), st.sampled_from(["xyxy", "xywh"]))
def test_equal_torchvision(chain, box_format):
    boxes = tv_tensors.BoundingBoxes(CORNERS, format="xyxy", canvas_size=SIZE)
    boxes = v2.ConvertBoundingBoxFormat(box_format)(boxes)
    dataset = scene(encode(make_image(*SIZE), "JPEG"), boxes.numpy(), box_format)
    before = dataset[0]
    ours = dataset.map("image", image.decode(), *(op for op, _ in chain), **MOVED)[0]
    mask, instances = (
        tv_tensors.Mask(before["mask"].astype("f")),
        tv_tensors.Mask(before["instances"]),
    )
    points = tv_tensors.KeyPoints(before["points"], canvas_size=SIZE)
    for _, step in chain:
        if isinstance(step, v2.CenterCrop):
            # Where it pads by an odd number, torchvision's boxes slip a pixel off its own image.
            assume(not any(np.maximum(np.subtract(step.size, mask.shape), 0) % 2))
        boxes, mask, instances, points = step(boxes, mask, instances, points)
    extents = boxes[:, 2:] - (boxes[:, :2] if box_format == "xyxy" else 0)
    kept = (extents > 1e-4).all(1).numpy()
    assert ours["labels"].tolist() == before["labels"][kept].tolist()
    assert ours["names"] == ["abcd"[label - 1] for label in ours["labels"]]
    np.testing.assert_allclose(ours["boxes"], boxes.numpy()[kept], atol=1e-4)
    np.testing.assert_allclose(ours["points"], points.numpy()[kept], atol=1e-4)
    assert np.array_equal(ours["mask"], mask) and ours["mask"].shape == ours["image"].shape[:2]
    assert np.array_equal(ours["instances"], instances[kept])


@pytest.mark.parametrize(
    "ops",
    [
        [image.random_crop(40, padding=6), image.random_flip()],
        [image.random_resized_crop(56, interpolation="nearest"), image.random_flip(vertical=True)],
        [image.random_resize(60, 90, interpolation="nearest"), image.center_crop(50)],
        [fl.random_apply([image.random_flip(1), image.random_erasing(0)]), image.random_crop(30)],
    ],
)
def test_random_ops_move_all_alike(ops):
    levels = np.tensordot(np.arange(1, 5), scene()[0]["instances"], 1).astype(np.uint8)
    dataset = scene(levels, count=40)
    moved = dataset.map("image", *ops, **MOVED)
    samples = [moved.sample(i) for i in range(40)]
    plain = dataset.map("image", *ops, boxes=False).column("image")
    for sample, pixels in zip(samples, plain, strict=True):
        assert np.array_equal(sample["image"], pixels)
        assert set(np.unique(sample["image"])) - {0} <= set(sample["labels"])
        for label, box, mask in zip(
            *(sample[f] for f in ("labels", "boxes", "instances")), strict=True
        ):
            for shown, tolerance in ((sample["image"] == label, 0.51), (mask, 1.01)):
                rows, columns = np.nonzero(shown)
                if len(rows):
                    hull = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
                    np.testing.assert_allclose(box, hull, atol=tolerance)
    assert [a.tolist() for a in moved.column("labels")] == [s["labels"].tolist() for s in samples]


def test_rand_augment_warps_them():
    white = np.repeat(255 * scene()[0]["instances"][1][..., None], 3, 2)
    dataset = scene(white, count=200).map("image", image.rand_augment(1), **MOVED)
    warped = 0
    for sample in dataset:
        row = sample["labels"].tolist().index(2)
        if np.array_equal(sample["boxes"][row], CORNERS[1]):
            continue
        warped += 1
        assert np.array_equal(sample["instances"][row], sample["image"][..., 0] > 0)
        rows, columns = np.nonzero(sample["instances"][row])
        hull = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        np.testing.assert_allclose(sample["boxes"][row], hull, atol=1.1)
    assert warped > 40


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orienting_moves_them_only_within_one_map(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = 255 * scene()[0]["instances"][1]
    dataset = scene(encode(stored, "PNG", exif=exif))
    sample = dataset.map("image", image.decode(mode="gray", orient=True), **MOVED)[0]
    assert np.array_equal(255 * sample["instances"][1], sample["image"][..., 0])
    rows, columns = np.nonzero(sample["instances"][1])
    assert sample["boxes"][1].tolist() == [
        columns.min(),
        rows.min(),
        columns.max() + 1,
        rows.max() + 1,
    ]
    upright = dataset.map("image", image.decode(orient=True))
    assert np.array_equal(
        upright.map("image", image.solarize(), boxes="boxes")[0]["boxes"], CORNERS
    )


def test_they_follow_only_the_maps_from_their_naming_until_they_are_left():
    dataset = (
        scene().map("image", image.random_flip(1), boxes=False).map("image", image.pad(1), **MOVED)
    )
    left = dict.fromkeys(["boxes", "masks", "keypoints"], False)
    dataset = pickle.loads(pickle.dumps(dataset.map("image", image.resize((9, 9)), **left)))
    assert np.array_equal(dataset[0]["boxes"], CORNERS + 1)
    assert dataset.schema["mask"].shape == dataset[0]["mask"].shape == (50, 66)


def test_keypoints_change_sides_and_vanish():
    points = np.float32([[[5, 9, 2], [60, 9, 1], [0, 0, 0], [30, 1, 2]]])
    dataset = fl.readers.python([{"image": make_image(*SIZE), "points": points}])
    ops = image.random_flip(1), image.center_crop((40, 64))
    moved = dataset.map("image", *ops, keypoints="points", flip_pairs=[(0, 1)])
    assert moved[0]["points"].tolist() == [[[3, 5, 1], [58, 5, 2], [0, 0, 0], [0, 0, 0]]]


def test_twin_folders(tmp_path):
    for number in range(6):
        pixels = make_image(40 + number, 50, number)
        write(tmp_path, {f"images/{number}.png": encode(pixels)})
        write(tmp_path, {f"masks/{number}.png": encode(pixels[..., 0])})
    masks = fl.open(tmp_path / "masks", field="mask").select("mask")
    pairs = fl.zip(fl.open(tmp_path / "images"), masks, match="stem")
    ops = image.decode(), image.random_crop(32), image.random_flip(), image.pad(1, fill=255)
    with pytest.raises(ValueError, match="decode"):
        pairs.map("image", *ops, masks="mask")
    pairs = pairs.map("mask", image.decode(mode="unchanged"))
    (batch,) = fl.Loader(pairs.map("image", *ops, masks="mask", mask_fill=255), 6, shuffle=True)
    assert np.array_equal(batch["mask"], batch["image"][..., :1])

    write(tmp_path, {"masks/0.png": encode(pillow(tmp_path / "masks/1.png", "L"))})
    with pytest.raises(fl.DataError, match=r"0\.png: field 'mask': it is 50x41, but .* 50x40"):
        pairs.map("image", *ops, masks="mask").column("mask")


def test_ratios_and_polygons_of_coco(tmp_path):
    objects = [
        {
            "image_id": 1,
            "category_id": 1,
            "bbox": [x, 20, 4, 4],
            "segmentation": [[x, 20, x + 4, 20, x, 24]],
        }
        for x in (0, 30)
    ]
    contents = {
        "images": [{"id": 1, "file_name": "a.png", "height": 48, "width": 64}],
        "categories": [{"id": 1}],
        "annotations": objects,
    }
    write(tmp_path, {"a.png": encode(make_image(*SIZE)), "a.json": json.dumps(contents).encode()})
    dataset = fl.open(tmp_path / "a.json", ratio=True, polygon_masks=True)
    sample = dataset.map("image", image.decode(), image.center_crop((16, 32)), boxes="boxes")[0]
    np.testing.assert_allclose(sample["boxes"] * [32, 16, 32, 16], [[14, 4, 4, 4]], atol=1e-5)
    assert sample["polygons"].tolist() == [[0, 3, 6]] and len(sample["iscrowd"]) == 1
    np.testing.assert_allclose(
        sample["vertices"][3:] * [32, 16], [[14, 4], [18, 4], [14, 8]], atol=1e-5
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"boxes": "points"}, r"boxes are \(None, 4\)"),
        ({"boxes": "boxs"}, "did you mean 'boxes'"),
        ({"masks": "image"}, "both the image and an annotation"),
        ({"masks": ["mask", "mask"]}, "named twice"),
        ({"keypoints": "points", "flip_pairs": [(0, 2)]}, "keypoint 2"),
    ],
)
def test_wrong_calls(options, message):
    with pytest.raises(ValueError, match=message):
        scene().map("image", image.random_flip(), **options)


def test_what_they_cannot_follow_is_refused():
    with pytest.raises(ValueError, match="box_format="):
        scene(box_format=None).map("image", image.random_flip(), boxes="boxes")
    with pytest.raises(ValueError, match=r"cannot follow array\.transpose"):
        scene().map("image", fl.array.transpose((1, 0, 2)), boxes="boxes")[0]
