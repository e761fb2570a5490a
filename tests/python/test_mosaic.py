"""Mosaics, and random chains of ops after which every annotation must lie on its object."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.stats import kstest

import feedline as fl
from feedline import image
from images import encode, make_image
from scenes import LEVELS, coco, hull
from support import error, write

EVERYTHING = dict.fromkeys(
    ["polygon_masks", "pixelwise_masks", "instance_masks", "keypoints"], True
)
UPRIGHT = [
    image.letterbox((50, 64), 0, "nearest"),
    image.random_zoom_out(side_range=(1, 1.6), p=1),
    image.random_iou_crop(0.6),
    image.random_flip(),
    image.random_crop(36, pad_if_needed=True),
    image.random_affine(0, (0.2, 0.2), (0.8, 1.2)),
]
TURNING = [
    image.random_affine(40, (0.1, 0.1), (0.8, 1.2), 10),
    image.random_rotation(180, expand=True),
    image.random_perspective(0.3, 1, "nearest"),
    fl.random_choice([image.random_rotation(20), [], [image.pad(2), image.random_iou_crop(0.6)]]),
]
# Each resampling may move an edge by a pixel.
REACH = 3


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folders = [tmp_path_factory.mktemp("scenes") for _ in range(2)]
    turned = coco(folders[1], orientation=6, drawn_on_stored=True, **EVERYTHING)
    return fl.concat([coco(folders[0], **EVERYTHING), turned])


def near(pixels):
    return ndimage.maximum_filter(pixels, 2 * REACH + 1)


def assert_annotations_on_objects(sample, are_boxes_tight):
    pixels, mask = sample["image"][..., 0], sample["mask"]
    is_inner = near(mask) == -near(-mask)
    assert np.array_equal(pixels[is_inner], mask[is_inner] * LEVELS["cat"])
    rows = [sample[name] for name in ("labels", "boxes", "instance_masks", "keypoints", "polygons")]
    for number, (label, box, own, points, polygon) in enumerate(zip(*rows, strict=True)):
        assert polygon[0] == number and (mask[own > 0] == label).all()
        if not own.any():
            continue
        outline = sample["vertices"][polygon[1] : polygon[2]]
        for frame in box, np.r_[outline.min(0), outline.max(0)]:
            assert ((hull(own, 1) - frame) * [1, 1, -1, -1] > -REACH).all()
        assert not are_boxes_tight or np.abs(hull(own, 1) - box).max() < REACH
        for x, y, _ in points[points[:, 2] > 0]:
            assert near(own)[int(y), int(x)]


@given(st.lists(st.sampled_from(UPRIGHT + TURNING), max_size=3), st.booleans(), st.integers(0, 999))
def test_annotations_lie_on_their_objects_after_any_chain(scenes, ops, has_mosaic, seed):
    decode = [] if has_mosaic else [image.decode()]
    source = scenes.mosaic((90, 110), 0.8, tile_size=60, fill=0) if has_mosaic else scenes
    moved = source.map("image", *decode, *ops) if decode or ops else source
    for index in range(seed % 3, len(moved), 3):
        sample = moved.sample(index, seed=seed)
        assert_annotations_on_objects(sample, all(op in UPRIGHT for op in ops))
        assert np.array_equal(
            moved.select("boxes").sample(index, seed=seed)["boxes"], sample["boxes"]
        )


def flat_images(count=20):
    """Image i is all i + 1, and its box covers it."""
    samples = [
        {"image": np.full((20, 30, 1), i + 1, np.uint8), "boxes": [[0.0, 0, 1, 1]], "n": i}
        for i in range(count)
    ]
    boxes = fl.Feature("float64", (None, 4), box_format="xyxy_ratio")
    return fl.readers.python(samples, {"boxes": boxes})


def test_four_tiles_meet_at_a_uniform_point_with_uniform_partners():
    mosaics = flat_images().mosaic((200, 300), tile_size=30, fill=0)
    samples = [mosaics.sample(7, epoch=epoch) for epoch in range(400)]
    points, partners = [], []
    for sample in samples:
        left, top, x, y = np.rint(sample["boxes"][0] * [300, 200, 300, 200]).astype(int)
        corners = sample["image"][y - 1 : y + 1, x - 1 : x + 1, 0]
        expected = np.zeros((200, 300))
        expected[top : y + 20, left : x + 30] = np.kron(corners, np.ones((20, 30)))
        assert np.array_equal(sample["image"][..., 0], expected)
        assert (sample["n"], corners[0, 0], len(sample["boxes"])) == (7, 8, 4)
        points.append([x / 300, y / 200])
        partners += corners.flat[1:].tolist()
    assert all(kstest(axis, "uniform", (0.25, 0.5)).pvalue > 1e-3 for axis in np.transpose(points))
    assert np.bincount(partners)[1:].min() > 35


def test_without_partners_it_is_a_letterbox():
    photos = fl.readers.python([{"image": encode(make_image(30, 50))}])
    boxed = photos.map("image", image.decode(), image.letterbox(64))
    assert np.array_equal(photos.mosaic(64, 0)[0]["image"], boxed[0]["image"])


def test_tiles_draw_apart():
    noisy = flat_images(1).map("image", image.color_jitter(brightness=(1, 250)))
    assert len(np.unique(noisy.mosaic(40, fill=0).sample(0)["image"])) > 3


def test_ops_after_it_decode_less_and_give_the_same_pixels():
    photos = fl.readers.python([{"image": encode(make_image(60, 80, i))} for i in range(5)])
    mosaics = photos.mosaic(128, tile_size=64)
    ops = image.random_affine(9, (0.1, 0.1), (0.5, 1.5), None, "bilinear"), image.center_crop(64)
    fused, apart = mosaics.map("image", *ops), mosaics.map(dict).map("image", *ops)
    assert fused.explain().count("[fused 1]") == 5
    for index in range(5):
        assert error(fused.sample(index)["image"], apart.sample(index)["image"]).max() <= 1


def test_it_resumes_and_pickles(scenes):
    def contents(batches):
        return [(b["image"].tobytes(), np.concatenate(b["boxes"]).tobytes()) for b in batches]

    mosaics = scenes.mosaic(48).map("image", image.random_flip())
    loader = fl.Loader(mosaics, 3, shuffle=True, num_threads=1)
    batches = iter(loader)
    next(batches)
    resumed = fl.Loader(pickle.loads(pickle.dumps(mosaics)), 3, shuffle=True, num_threads=3)
    resumed.load_state_dict(loader.state_dict())
    assert contents(resumed) == contents(batches) != []
    with pytest.raises(fl.OptionError, match="mosaic reuses"):
        mosaics.split([0.5, 0.5])


@pytest.mark.parametrize("length", [20, -40])
def test_a_bad_tile_is_blamed_by_its_own_name(tmp_path, length):
    jpeg = encode(make_image(), "JPEG")
    mosaics = fl.open(write(tmp_path, {"good.jpg": jpeg, "torn.jpg": jpeg[:length]})).mosaic(64)
    with pytest.raises(fl.DataError, match=r"torn\.jpg") as raised:
        for epoch in range(9):
            mosaics.sample(0, epoch=epoch)
    assert "good.jpg" not in str(raised.value)


def test_a_second_image_is_not_left_behind():
    pairs = fl.readers.python([{"image": make_image(), "depth": make_image()}])
    with pytest.raises(fl.OptionError, match="'depth' is another image"):
        pairs.mosaic(64)
