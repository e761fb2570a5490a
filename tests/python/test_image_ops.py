"""Each op against torchvision."""

import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional as F

import feedline as fl
from feedline import image as ops
from images import encode, make_image
from support import apply, draws, error
from vision import assert_same_distribution, coordinates, vision, with_pillow

sides = st.integers(1, 70)
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


@given(
    sides,
    sides,
    sides | st.tuples(sides, sides),
    st.sampled_from(["nearest", "bilinear", "bicubic"]),
)
def test_resize_equals_pillow(height, width, size, interpolation):
    # Away from black and white, where the order of the two passes decides what is clipped.
    pixels = make_image(height, width) // 2 + 64
    expected = with_pillow(F.resize, pixels, size, InterpolationMode(interpolation))
    limit = {"nearest": 0, "bilinear": 1, "bicubic": 2}[interpolation]
    assert error(apply(pixels, ops.resize(size, interpolation)), expected).max() <= limit


@pytest.mark.parametrize("interpolation", [InterpolationMode.BILINEAR, InterpolationMode.BICUBIC])
@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("size", [(13, 17), (100, 90)])
def test_resize_of_floats_equals_torch(interpolation, antialias, size):
    pixels = make_image().astype(np.float32)
    expected = vision(F.resize, pixels, size, interpolation, antialias=antialias)
    assert (
        error(apply(pixels, ops.resize(size, interpolation, antialias=antialias)), expected).max()
        < 0.01
    )


@given(st.integers(10, 90), st.integers(10, 90), st.integers(10, 40), st.integers(1, 30))
def test_max_size(height, width, size, more):
    pixels = make_image(height, width)
    dataset = fl.readers.python([pixels]).map("data", ops.resize(size, max_size=size + more))
    expected = vision(F.resize, pixels, size, max_size=size + more).shape
    assert dataset.schema["data"].shape == dataset[0]["data"].shape == expected


def test_random_resize():
    shapes = {result.shape for result in draws(make_image(), ops.random_resize(10, 14), count=100)}
    assert shapes == {vision(v2.RandomResize(10, 14), make_image()).shape for _ in range(100)}


@given(sides, sides, sides, sides)
def test_center_crop(height, width, crop_height, crop_width):
    pixels, size = make_image(height, width), (crop_height, crop_width)
    assert np.array_equal(apply(pixels, ops.center_crop(size)), vision(F.center_crop, pixels, size))


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
@pytest.mark.parametrize("padding", [3, (1, 5), (1, 2, 3, 4), (0, 9, 0, 0)])
def test_pad(mode, padding):
    fill = (1, 2, 3) if mode == "constant" else 0
    expected = vision(v2.Pad(padding, fill, mode), make_image())
    assert np.array_equal(apply(make_image(), ops.pad(padding, fill, mode)), expected)


def test_negative_padding_crops():
    assert np.array_equal(
        apply(make_image(), ops.pad((-3, 2, 1, -4))), vision(F.pad, make_image(), [-3, 2, 1, -4])
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"padding": 1, "padding_mode": "reflect"},
        {"size": (6, 3), "pad_if_needed": True, "fill": 9},
    ],
)
def test_random_crop_reaches_the_same_places(options):
    pixels, options = make_image(4, 5), {"size": 3, **options}
    ours = {result.tobytes() for result in draws(pixels, ops.random_crop(**options), count=400)}
    assert ours == {vision(v2.RandomCrop(**options), pixels).tobytes() for _ in range(400)}


@pytest.mark.parametrize("shape", [(60, 80), (12, 90), (90, 4)])
def test_random_resized_crop_draws_like_torchvision(shape):
    def window(result):
        return np.concatenate([result[0, 0], result[-1, -1] - result[0, 0] + 1])

    ours = draws(
        coordinates(*shape), ops.random_resized_crop(96, interpolation="nearest"), count=1500
    )
    theirs = [
        v2.RandomResizedCrop.get_params(torch.empty(1, *shape), (0.08, 1), (3 / 4, 4 / 3))
        for _ in ours
    ]
    assert_same_distribution([window(result) for result in ours], theirs)


def test_random_flip():
    results = draws(make_image(), ops.random_flip(0.25), count=400)
    flipped = sum(
        np.array_equal(result, vision(F.horizontal_flip, make_image())) for result in results
    )
    assert 70 < flipped < 130
    assert sum(np.array_equal(result, make_image()) for result in results) == 400 - flipped
    assert np.array_equal(
        apply(make_image(), ops.random_flip(1, vertical=True)),
        vision(F.vertical_flip, make_image()),
    )


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("name", ["brightness", "contrast", "saturation", "hue"])
@pytest.mark.parametrize("amount", [0, 0.3, 1.7])
def test_color_jitter_steps(channels, name, amount):
    pixels = make_image()[..., :channels]
    amount = (amount - 0.85) / 2 if name == "hue" else amount
    expected = vision(getattr(F, f"adjust_{name}"), pixels, amount)
    difference = error(apply(pixels, ops.color_jitter(**{name: (amount, amount)})), expected)
    assert difference.max() <= 1 and difference.mean() < 0.1


def test_color_jitter_draws_like_torchvision():
    pixels = make_image(6, 6)
    ours = draws(pixels, ops.color_jitter(0.4, 1.2, 0.6, 0.1), count=600)
    theirs = [vision(v2.ColorJitter(0.4, 1.2, 0.6, 0.1), pixels) for _ in ours]
    assert_same_distribution([r[2, 3] for r in ours], [r[2, 3] for r in theirs])


def test_grayscale_and_solarize():
    gray = error(
        apply(make_image(), ops.random_grayscale(1)), vision(F.rgb_to_grayscale, make_image(), 3)
    )
    assert gray.max() <= 1 and gray.mean() < 0.01
    assert np.array_equal(apply(make_image(), ops.random_grayscale(0)), make_image())
    assert np.array_equal(
        apply(make_image(), ops.solarize(100)), vision(F.solarize, make_image(), 100)
    )
    assert np.array_equal(apply(make_image(), ops.solarize(100, p=0)), make_image())


@pytest.mark.parametrize(("kernel", "sigma"), [(3, 0.5), (23, 2.0), ((9, 1), 4.0)])
def test_gaussian_blur(kernel, sigma):
    expected = vision(v2.GaussianBlur(kernel, sigma), make_image())
    assert error(apply(make_image(), ops.gaussian_blur(kernel, sigma)), expected).max() <= 1


@pytest.mark.parametrize(("magnitude", "interpolation"), [(9, "nearest"), (23, "bilinear")])
def test_rand_augment_has_torchvisions_outcomes(magnitude, interpolation):
    pixels = make_image() // 4 * 3 + 20
    reference = v2.RandAugment(1, magnitude, interpolation=InterpolationMode(interpolation))
    theirs = {(r := vision(reference, pixels)).tobytes(): r for _ in range(400)}.values()
    op = ops.rand_augment(1, magnitude, interpolation=interpolation)
    ours = {r.tobytes(): r for r in draws(pixels, op, count=400)}.values()
    assert len(ours) == len(theirs) == 23
    # The share of levels that are more than a rounding apart: a tie may pick the other neighbour.
    apart = np.array([[(error(a, b) > 1).mean() for a in ours] for b in theirs])
    assert apart.min(axis=0).max() < 0.002 and apart.min(axis=1).max() < 0.002


def test_random_erasing_draws_like_torchvision():
    def box(plane):
        rows, columns = np.nonzero(plane == 0)
        return [rows.min(), columns.min(), np.ptp(rows), np.ptp(columns)] if len(rows) else [-1] * 4

    white = np.full((30, 50, 3), 255, np.uint8)
    options = {"p": 0.7, "ratio": (0.2, 1.5)}
    ours = draws(white, ops.normalize(), ops.random_erasing(**options), count=1000)
    theirs = [v2.RandomErasing(**options)(torch.ones(3, 30, 50)).numpy() for _ in ours]
    assert_same_distribution([box(r[2]) for r in ours], [box(r[2]) for r in theirs])


def test_random_erasing_values():
    black = np.zeros((40, 40, 3), np.uint8)
    colors = apply(black, ops.random_erasing(1, value=(1, 2, 3))).reshape(-1, 3)
    assert np.unique(colors, axis=0).tolist() == [[0, 0, 0], [1, 2, 3]]
    noise = apply(black, ops.normalize(), ops.random_erasing(1, (0.3, 0.3), value="random"))
    assert abs(noise[noise != 0].mean()) < 0.1 and abs(noise[noise != 0].std() - 1) < 0.1


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("layout", ["CHW", "HWC"])
def test_normalize(dtype, layout):
    dataset = fl.readers.python([make_image()]).map("data", ops.normalize(MEAN, STD, dtype, layout))
    result = next(iter(fl.Loader(dataset, output="torch")))["data"]
    expected = F.normalize(F.to_dtype(F.to_image(make_image()), scale=True), MEAN, STD).to(dtype)
    torch.testing.assert_close(result if layout == "CHW" else result.permute(2, 0, 1), expected)


def test_other_pixel_types():
    deep = make_image().astype(np.uint16) * 257
    assert error(apply(deep, ops.resize(20)) / 257, apply(make_image(), ops.resize(20))).max() <= 1
    assert error(apply(deep, ops.normalize()), apply(make_image(), ops.normalize())).max() < 1e-6
    mask = make_image()[..., 0].astype(np.int64) << 40
    assert np.array_equal(apply(mask, ops.random_flip(1), ops.pad((0, 1), 7))[1:-1], mask[:, ::-1])
    assert apply(make_image()[..., 0], ops.center_crop(9), ops.normalize(0.5, 0.5)).shape == (
        1,
        9,
        9,
    )


def test_a_clip_draws_once_and_has_its_layouts():
    frames = [make_image(seed=seed) for seed in range(3)]
    chain = [
        ops.random_resized_crop(16),
        ops.random_flip(),
        ops.color_jitter(0.5),
        ops.rand_augment(),
    ]
    erase = ops.random_erasing(1, value="random")
    expected = np.array([apply(frame, *chain, ops.normalize(MEAN, STD), erase) for frame in frames])
    for layout, axes in {"CHW": (0, 1, 2, 3), "CTHW": (1, 0, 2, 3), "THWC": (0, 2, 3, 1)}.items():
        clip = apply(np.array(frames), *chain, ops.normalize(MEAN, STD, layout=layout), erase)
        assert np.array_equal(clip, expected.transpose(axes))


def test_random_apply():
    both = [ops.solarize(), ops.center_crop(9)]
    results = draws(make_image(), fl.random_apply(both, p=0.3), count=300)
    applied = sum(np.array_equal(result, apply(make_image(), both)) for result in results)
    assert 60 < applied < 120
    assert sum(np.array_equal(result, make_image()) for result in results) == 300 - applied

    erased = draws(
        make_image() | 1, ops.normalize(), fl.random_apply([ops.random_erasing(1)], 0.3), count=300
    )
    assert 60 < sum((result == 0).all(axis=0).any() for result in erased) < 120
    with pytest.raises(ValueError, match="must keep the type"):
        apply(make_image(), fl.random_apply([ops.normalize()]))


def test_draws_differ_between_fields_ops_and_epochs():
    crop = ops.random_crop(8)
    dataset = (
        fl.readers.python([make_image()] * 4).map("data", crop, to="a").map("data", crop, to="b")
    )
    loader = fl.Loader(dataset, 4)
    (first,), (second,) = loader, loader
    crops = [
        rows.tobytes()
        for batch in (first, second)
        for rows in itertools.chain(batch["a"], batch["b"])
    ]
    assert len(set(crops)) == 16
    assert np.array_equal(first["a"][2], dataset.sample(2)["a"]) and np.array_equal(
        first["data"][0], make_image()
    )

    flipped = fl.readers.python([make_image()] * 40).map("data", ops.random_flip())
    twice = flipped.map(lambda sample: sample).map("data", ops.random_flip())
    assert len({sample["data"].tobytes() for sample in twice}) == 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ops.resize(0), "size must be between 1"),
        (lambda: ops.resize(2.5), "size must be an integer"),
        (lambda: ops.resize((1, 2, 3)), "one or two integers"),
        (lambda: ops.resize(8, "linear"), "did you mean 'bilinear'"),
        (lambda: ops.resize(8, maxsize=9), "did you mean 'max_size'"),
        (lambda: ops.resize((8, 8), max_size=9), "shorter side"),
        (lambda: ops.random_flip(2), "between 0 and 1"),
        (lambda: ops.random_resized_crop(8, scale=(1, 0.5)), r"scale must be \(low, high\)"),
        (lambda: ops.color_jitter(hue=0.6), "hue"),
        (lambda: ops.gaussian_blur(4), "odd"),
        (lambda: ops.normalize(std=0), "other than 0"),
        (lambda: ops.decode("grey"), "did you mean 'gray'"),
        (lambda: apply(encode(make_image()), ops.resize(8)), r"put decode\(\) first"),
        (lambda: apply(make_image(), ops.normalize(), ops.resize(8)), "before normalize"),
        (lambda: apply(make_image(), ops.normalize((1, 2))), "2 values for 3 channels"),
        (lambda: apply(make_image(), ops.pad(1, fill=300)), "does not fit"),
        (lambda: apply(make_image(), ops.decode), "an op must be"),
    ],
)
def test_wrong_arguments(make, message):
    with pytest.raises(fl.OptionError, match=message):
        make()


def test_an_image_too_small_to_crop_names_the_cure():
    with pytest.raises(fl.DataError, match=r"sample 0: cannot crop .* pad_if_needed=True"):
        apply(make_image(), ops.random_crop(50))
