"""The ops that turn, place and cut an image with its boxes, against torchvision and Pillow."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional as F

import feedline as fl
from feedline import image as ops
from images import encode, make_image
from support import apply, draws, error
from vision import assert_same_distribution, vision

PIXELS = make_image(41, 56)
BOXES = np.float32([[20, 14, 34, 26], [3, 4, 15, 20], [40, 25, 54, 39]]) + np.float32(0.3)
BILINEAR = InterpolationMode.BILINEAR
sides = st.integers(2, 70)
angles = st.floats(-180, 180)


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


def scenes(*steps, count=1, boxes=BOXES, box_format="xyxy", **more):
    sample = {"image": PIXELS, "boxes": boxes, "labels": np.arange(len(boxes)), **more}
    features = {
        "boxes": fl.Feature("float32", (None, 4), box_format=box_format),
        "labels": fl.Feature("int64", (None,), per_object=True),
    }
    named = {"keypoints": "points"} if "points" in more else {}
    dataset = fl.readers.python([sample], features)[[0] * count].map("image", *steps, **named)
    return [dataset.sample(i) for i in range(count)]


def their_scene(transform, boxes=BOXES):
    planes = tv_tensors.Image(torch.tensor(PIXELS).permute(2, 0, 1))
    framed = tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=PIXELS.shape[:2])
    image, moved = transform(planes, framed)
    return {"image": image.permute(1, 2, 0).numpy(), "boxes": moved.numpy()}


@given(angles, st.floats(0.5, 2), st.floats(-30, 30), st.floats(-30, 30), st.booleans())
def test_affine(angle, scale, shear_x, shear_y, is_off_centre):
    center = (10.0, 30.0) if is_off_centre else None
    fixed = (angle, angle), None, (scale, scale), (shear_x, shear_x, shear_y, shear_y)
    (ours,) = scenes(ops.random_affine(*fixed, "bilinear", center=center))
    theirs = their_scene(v2.RandomAffine(*fixed, BILINEAR, fill=None, center=center))
    assert error(ours["image"], theirs["image"]).max() <= 1
    np.testing.assert_allclose(ours["boxes"], theirs["boxes"][ours["labels"]], atol=1e-3)
    gone = np.delete(theirs["boxes"], ours["labels"], 0)
    assert ((gone[:, 2:] - gone[:, :2]).min(1) < 1e-3).all()


@given(st.floats(0.3, 3), st.floats(-40, 90), st.floats(-40, 90), sides, st.booleans())
def test_a_warp_that_keeps_the_axes(scale, x, y, side, mirrors):
    zoom = ops.random_affine(0, None, (scale, scale), interpolation="bilinear", center=(x, y))
    after = ops.center_crop(min(side, 41)), ops.random_flip(mirrors)
    whole = vision(F.affine, PIXELS, 0, [0, 0], scale, [0, 0], BILINEAR, center=[x, y])
    assert error(apply(PIXELS, zoom, *after), apply(whole, *after)).max() <= 1


@given(angles, st.booleans())
def test_rotation(angle, expand):
    (ours,) = scenes(ops.random_rotation((angle, angle), "bilinear", expand))
    theirs = vision(F.rotate, PIXELS, angle, BILINEAR, expand)
    assert error(ours["image"], theirs).max() <= 1


@pytest.mark.parametrize("angle", [-33, 17, 90, 180])
def test_nearest_rotation_with_a_fill(angle):
    ours = apply(PIXELS[:40], ops.random_rotation((angle, angle), fill=(1, 2, 3)))
    theirs = vision(F.rotate, PIXELS[:40], angle, fill=[1, 2, 3])
    assert (ours != theirs).any(2).mean() < 0.002


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_bytes_and_floats_are_warped_alike(interpolation, channels):
    pixels = np.dstack([PIXELS, PIXELS])[..., :channels]
    for op in (
        ops.random_rotation(40, interpolation, fill=7),
        ops.random_perspective(0.6, 1, interpolation, fill=7),
    ):
        exact = apply(pixels.astype("f"), op).clip(0, 255)
        assert np.quantile(error(apply(pixels, op), exact), 0.999) <= 1


def test_affine_draws_like_torchvision():
    options = 25, (0.2, 0.1), (0.6, 1.2), (-10, 20, -5, 5)
    ours = [s["boxes"][0] for s in scenes(ops.random_affine(*options), count=600)]
    theirs = [their_scene(v2.RandomAffine(*options))["boxes"][0] for _ in ours]
    assert_same_distribution(ours, theirs)


def test_perspective():
    corners = np.float32([[0, 0], [55, 0], [55, 40], [0, 40]])
    samples = scenes(
        ops.random_perspective(0.5, 1), count=500, boxes=BOXES[:1], points=corners[None]
    )
    ends = [np.rint(sample["points"][0]) for sample in samples]
    for sample, end in zip(samples[:30], ends, strict=False):
        theirs = vision(F.perspective, PIXELS, corners.tolist(), end.tolist(), BILINEAR)
        assert error(sample["image"], theirs).max() <= 1
    theirs = [v2.RandomPerspective.get_params(56, 41, 0.5)[1] for _ in ends]
    assert_same_distribution(np.reshape(ends, (-1, 8)), np.reshape(theirs, (-1, 8)))


def test_zoom_out():
    def measured(sample):
        return [*sample["image"].shape[:2], *sample["boxes"][0]]

    ours = scenes(ops.random_zoom_out(9), count=600)
    theirs = [their_scene(v2.RandomZoomOut(9)) for _ in ours]
    assert_same_distribution(list(map(measured, ours)), list(map(measured, theirs)))
    for sample in ours[:20]:
        left, top = np.rint(sample["boxes"][0, :2] - BOXES[0, :2]).astype(int)
        expected = np.full_like(sample["image"], 9)
        expected[top : top + 41, left : left + 56] = PIXELS
        assert np.array_equal(sample["image"], expected)


def test_iou_crop_draws_like_torchvision():
    def measured(sample):
        areas = np.prod(sample["boxes"][:, 2:] - sample["boxes"][:, :2], 1)
        return [*sample["image"].shape[:2], (areas > 0).sum(), areas.sum()]

    ours = scenes(ops.random_iou_crop(), count=400)
    theirs = [their_scene(v2.RandomIoUCrop()) for _ in ours]
    assert_same_distribution(list(map(measured, ours)), list(map(measured, theirs)))


def test_iou_crop_without_objects_or_boxes():
    (sample,) = scenes(ops.random_iou_crop(), boxes=BOXES[:0])
    assert np.array_equal(sample["image"], PIXELS)
    with pytest.raises(fl.OptionError, match="needs boxes"):
        apply(PIXELS, ops.random_iou_crop())


@given(sides, sides, sides, sides)
def test_letterbox(height, width, frame_height, frame_width):
    pixels, scale = make_image(height, width), min(frame_height / height, frame_width / width)
    rows, columns = max(round(height * scale), 1), max(round(width * scale), 1)
    top, left = (frame_height - rows) // 2, (frame_width - columns) // 2
    expected = np.full((frame_height, frame_width, 3), 114)
    fitted = Image.fromarray(pixels).resize((columns, rows), Image.Resampling.BILINEAR)
    expected[top : top + rows, left : left + columns] = fitted
    assert error(apply(pixels, ops.letterbox((frame_height, frame_width))), expected).max() <= 1


@pytest.mark.parametrize("name", ["xywh", "cxcywh", "xyxy_ratio", "xywh_ratio", "cxcywh_ratio"])
def test_every_box_format_moves_alike(name):
    def converted(corners, shape):
        order = name.removesuffix("_ratio").upper()
        boxes = F.convert_bounding_box_format(torch.tensor(corners), "XYXY", order).numpy()
        return boxes / np.float32(shape[1::-1] * 2) if name.endswith("ratio") else boxes

    steps = ops.random_zoom_out(), ops.random_iou_crop(), ops.random_affine(20), ops.letterbox(30)
    ours = scenes(*steps, count=20, boxes=converted(BOXES, PIXELS.shape), box_format=name)
    for sample, corners in zip(ours, scenes(*steps, count=20), strict=True):
        np.testing.assert_allclose(
            sample["boxes"], converted(corners["boxes"], (30, 30)), atol=1e-4
        )


@given(sides, sides)
def test_lanczos_equals_pillow(height, width):
    pixels = PIXELS // 2 + 64
    expected = np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.LANCZOS))
    assert error(apply(pixels, ops.resize((height, width), "lanczos")), expected).max() <= 2


def test_a_list_of_interpolations_changes_no_other_draw():
    names = ["nearest", "bicubic", "lanczos"]
    each = [draws(PIXELS, ops.random_resized_crop(30, interpolation=n), count=90) for n in names]
    drawn = draws(PIXELS, ops.random_resized_crop(30, interpolation=names), count=90)
    counts = [sum(map(np.array_equal, drawn, own)) for own in each]
    assert sum(counts) >= 90 and min(counts) > 15
    with pytest.raises(fl.OptionError, match="only resizes"):
        ops.random_rotation(9, "lanczos")


@pytest.mark.parametrize(
    "after",
    [ops.center_crop(20), ops.random_flip(1), ops.random_flip(1, True), ops.pad(3)],
    ids=repr,
)
def test_what_fuses_with_a_warp_changes_no_more_than_rounding(after):
    turn = ops.random_rotation((25, 25), "bilinear")
    fused = apply(encode(PIXELS), ops.decode(), turn, after)
    assert error(fused, apply(apply(PIXELS, turn), after)).max() <= 1


def test_a_clip_is_warped_by_one_draw():
    steps = ops.random_affine(30, (0.1, 0.1)), ops.random_perspective(p=1), ops.letterbox(32)
    first, second = apply(np.stack([PIXELS, PIXELS]), *steps)
    assert np.array_equal(first, second) and np.array_equal(first, apply(PIXELS, *steps))
