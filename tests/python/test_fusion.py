"""Fused chains against the same steps taken one by one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional as F

import feedline as fl
from feedline import image as ops
from images import encode, make_image
from support import error

sizes = st.tuples(st.integers(1, 60), st.integers(1, 60))
steps = st.one_of(
    st.builds(ops.center_crop, sizes),
    st.builds(ops.random_crop, sizes, pad_if_needed=st.just(True)),
    st.builds(ops.resize, sizes, st.sampled_from(["nearest", "bilinear"])),
    st.builds(ops.random_resized_crop, sizes),
    st.builds(ops.random_flip, st.just(1), st.booleans()),
)


@settings(max_examples=300)
@given(st.lists(steps, min_size=1, max_size=5), st.sampled_from([0, 1, 2]))
def test_fusing_changes_nothing_but_rounding(chain, subsampling):
    files = fl.readers.python([encode(make_image(), "JPEG", subsampling=subsampling)])
    chain = [ops.decode(exact=True), *chain]
    apart = files
    for op in chain:
        apart = apart.map("data", op)
        apart = apart.map(lambda sample: sample, schema=apart.schema)
    filters = sum("bilinear" in repr(op) for op in chain)
    fused = files.map("data", chain)
    assert error(fused.sample(0)["data"], apart.sample(0)["data"]).max() <= filters
    assert fused.schema == apart.schema


def assert_close_to_pillow(dataset, reference):
    errors = [
        error(
            sample["image"], np.asarray(reference(Image.open(dataset.source(i)).convert("RGB"), i))
        ).mean()
        for i, sample in enumerate(map(dataset.sample, range(len(dataset))))
    ]
    assert np.mean(errors) < 1 and max(errors) < 2.5


@pytest.mark.parametrize(
    ("size", "interpolation"), [(256, "bilinear"), (256, "bicubic"), (64, "bilinear")]
)
def test_validation_pipeline_on_photos(data, size, interpolation):
    crop, mode = size * 7 // 8, InterpolationMode(interpolation)
    dataset = fl.open(data / "photos").map(
        "image", ops.decode(), ops.resize(size, interpolation), ops.center_crop(crop)
    )
    assert_close_to_pillow(
        dataset, lambda image, _: F.center_crop(F.resize(image, size, mode), crop)
    )


@pytest.mark.parametrize("size", [224, 64])
def test_training_pipeline_on_photos(data, size):
    photos = fl.open(data / "photos")

    def coordinates(sample):
        height, width, _ = sample["image"].shape
        return {"image": np.dstack(np.mgrid[:height, :width]).astype(np.uint16)}

    # The same draws, on each pixel's coordinates, tell where each crop lay.
    grids = photos.map("image", ops.decode())
    grids = grids.map(coordinates, schema={"image": fl.Feature("uint16", (None, None, 2))})
    rows = grids.map("image", ops.random_resized_crop((2000, 1), interpolation="nearest")).column(
        "image"
    )
    columns = grids.map(
        "image", ops.random_resized_crop((1, 2000), interpolation="nearest")
    ).column("image")

    def reference(image, i):
        (top, bottom), (left, right) = (
            rows[i, [0, -1], 0, 0].tolist(),
            columns[i, 0, [0, -1], 1].tolist(),
        )
        return F.hflip(
            F.resized_crop(image, top, left, bottom - top + 1, right - left + 1, (size, size))
        )

    assert_close_to_pillow(
        photos.map("image", ops.decode(), ops.random_resized_crop(size), ops.random_flip(1)),
        reference,
    )


def test_exact_forbids_the_reduced_decode():
    files = fl.readers.python([encode(make_image(400, 400), "JPEG")])
    whole = files.map("data", ops.decode()).cache().map("data", ops.resize(30))[0]["data"]
    assert np.array_equal(
        files.map("data", ops.decode(exact=True), ops.resize(30))[0]["data"], whole
    )
    assert 0 < error(files.map("data", ops.decode(), ops.resize(30))[0]["data"], whole).mean() < 1
