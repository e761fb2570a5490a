"""libfeedline_mxnet, against MXNet 1.9.1."""

import colorsys
import gzip
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import feedline as fl
import originals
import writers
from images import encode
from originals.on_mxnet import DataIter, Library, observe
from support import write

LIBRARY = Library(fl.compat.library_folder() / "libfeedline_mxnet.so")
RED, GREEN = (255, 0, 0), (0, 255, 0)


def waves(height, width, channels=3, phase=0):
    y, x, c = np.ogrid[:height, :width, :channels]
    return (128 + 120 * np.sin(y / 2.1 + x * (c + 1) / 3.7 + c + phase)).astype(np.uint8)


def records(name, items):
    """A .rec of (label, image) whose ids count from 100, and its .idx."""
    parts = [
        writers.recordio([writers.image_record(label, image, 100 + i)])
        for i, (label, image) in enumerate(items)
    ]
    offsets = itertools.accumulate(map(len, parts[:-1]), initial=0)
    index = "".join(f"{100 + i}\t{offset}\n" for i, offset in enumerate(offsets))
    return {f"{name}.rec": b"".join(parts), f"{name}.idx": index.encode()}


def dot(level, spare=0):
    """An image of one pixel, in a file whose size is certain."""
    return encode(np.uint8([[level]]), compress_level=0) + bytes(spare)


def sideways_photo():
    exif = Image.Exif()
    exif[274] = 6
    return encode(waves(6, 9), "JPEG", quality=100, subsampling=0, exif=exif)


def marked_image():
    pixels = np.zeros((40, 60, 3), np.uint8)
    pixels[10:30, 12:30], pixels[4:12, 42:54] = RED, GREEN
    return encode(pixels)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    def lines(*rows):
        return "".join(f"{row}\n" for row in rows).encode()

    boxes = [
        [2, 5, 1, 0.125, 0.25, 0.5, 0.75],
        [3, 6, 9, 2, 0, 0, 0.5, 0.5, 7, 3, 0.5, 0.5, 0.5, 1, 8, 4, 0.25, 0, 1, 0.75, 9],
        [2, 5, 0, 0, 0, 1, 1],
    ]
    images = [encode(waves(*size, phase=i)) for i, size in enumerate([(11, 16), (15, 9), (3, 5)])]
    files = {
        "rows.csv": lines(*(f"{i},{i}.5,-1,2e3" for i in range(10))),
        "more.csv": b"20,1,2,3,\r\n\r\n21,4,5,6,\r\n",
        "labels.csv": lines(*(f"{i},{-i}" for i in range(10))),
        "whole.csv": lines("9007199254740993,-5", "16777217,0"),
        "ids.csv": lines("16777217,-5", "3,0"),
        "gap.csv": lines("1,,3,4"),
        "rows.svm": lines(*(f"{i} {i % 4}:{i}.5" + " 5:1" * (i % 3 == 0) for i in range(10))),
        "empty.svm": b"",
        "even.svm": lines(*(f"{i} 0:1" for i in range(6))),
        "images": writers.idx((np.arange(60, dtype=np.uint8) * 4).reshape(10, 2, 3)),
        "digits": writers.idx(np.arange(10, dtype=np.uint8)),
        "dots.lst": lines(*(f"{100 + i}\t{i}\t{-i}\tx.jpg" for i in range(10))),
        **records("dots", [(i, dot(i, spare=200 * (i < 2))) for i in range(10)]),
        **records("pairs", [([i, 0.5], dot(i)) for i in range(3)]),
        **records("waves", enumerate(images)),
        **records("first", enumerate(images[:1])),
        **records("sideways", [(0, sideways_photo())]),
        **records("sideways box", [(boxes[0], sideways_photo())]),
        **records("alpha", [(0, encode(waves(6, 7, 4)))]),
        **records("boxes", zip(boxes, images, strict=True)),
        **records(
            "marked", [([2, 5, 0, 0.2, 0.25, 0.5, 0.75, 1, 0.7, 0.1, 0.9, 0.3], marked_image())]
        ),
        **records("plain", [(0, b"P6\n5 4\n255\n" + bytes([160, 100, 60]) * 20)] * 100),
    }
    return write(tmp_path_factory.mktemp("mxnet"), files)


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def case(name, defaults, epochs):
    return lambda epochs=epochs, name=name, **own: [name, defaults | own, epochs]


DOTS = {"path_imgrec": "dots.rec", "data_shape": (1, 1, 1), "batch_size": 4, "verbose": 0}
WAVES = DOTS | {"path_imgrec": "waves.rec", "data_shape": (3, 4, 5), "batch_size": 3}
csv = case("CSVIter", {"data_csv": "rows.csv", "data_shape": "(4,)", "batch_size": 4}, 3)
svm = case("LibSVMIter", {"data_libsvm": "rows.svm", "data_shape": "[6]", "batch_size": 4}, 3)
mnist = case("MNISTIter", {"image": "images", "label": "digits", "batch_size": 4, "shuffle": 0}, 3)
dots = case("ImageRecordIter", DOTS, 3)
pixels = case("ImageRecordIter", WAVES, 1)
warped = case("ImageRecordIter", WAVES | {"path_imgrec": "first.rec", "batch_size": 1}, 1)
boxes = case("ImageDetRecordIter", WAVES | {"path_imgrec": "boxes.rec"}, 1)

SAME = {
    "csv": csv(),
    "csv labels": csv(data_shape="(2L, 2L)", label_csv="labels.csv", label_shape=2, batch_size=3),
    "csv list": csv(data_csv="rows.csv;rows.csv", batch_size=7, unknown="x"),
    "csv from Windows": csv(1, data_csv="more.csv", batch_size=2),
    "csv no labels": csv(1, label_shape=(2, 3)),
    "csv int64": csv(1, data_csv="whole.csv", data_shape=2, batch_size=2, dtype="int64"),
    "csv int32": csv(1, data_csv="ids.csv", data_shape=2, batch_size=2, dtype="int32"),
    "csv long batch": csv(2, batch_size=12),
    "svm": svm(),
    "svm labels": svm(label_libsvm="rows.svm", label_shape=7, batch_size=5),
    **{f"svm part {k}": svm(batch_size=2, num_parts=3, part_index=k) for k in range(3)},
    **{
        f"svm cut {k}": svm(1, data_libsvm="even.svm", batch_size=1, num_parts=2, part_index=k)
        for k in range(2)
    },
    "mnist": mnist(),
    "mnist part": mnist(flat=True, batch_size=2, num_parts=3, part_index=2),
    "boxes": boxes(3, batch_size=2, data_shape=(3, 2, 2)),
    "boxes oriented": boxes(path_imgrec="sideways box.rec", batch_size=1),
    "boxes mirrored": boxes(rand_mirror_prob=1, label_pad_width=22, label_pad_value=-7),
    "boxes normalised": boxes(resize=8, mean_r=100, std_g=2, scale=0.5),
}
REFUSED = {
    "csv wrong shape": csv(data_shape=3),
    "csv empty cell": csv(data_csv="gap.csv", batch_size=1),
    "csv too few samples": csv(batch_size=21),
    "csv too few labels": csv(label_csv="ids.csv", label_shape=2),
    "csv malformed": csv(round_batch="maybe"),
    "svm unrounded": svm(round_batch=False),
    "boxes too narrow": boxes(label_pad_width=8),
}
# These differ only in the index.
IMAGES = {
    "dots": dots(),
    "dots indexed": dots(path_imgidx="dots.idx", batch_size=5),
    **{f"dots part {k}": dots(1, batch_size=1, num_parts=3, part_index=k) for k in range(3)},
    **{
        f"dots indexed part {k}": dots(
            1, path_imgidx="dots.idx", batch_size=1, num_parts=3, part_index=k
        )
        for k in range(3)
    },
    "dots in two files": dots(1, path_imgrec="dots.rec;dots.rec", num_parts=3, part_index=1),
    "dots listed": dots(1, path_imglist="dots.lst", label_width=2),
    "pairs": dots(1, path_imgrec="pairs.rec", label_width=2, batch_size=3),
    "cropped": pixels(),
    "grey": warped(data_shape=(1, 4, 5)),
    "alpha": warped(path_imgrec="alpha.rec", data_shape=(4, 3, 3), mean_a=5),
    "oriented": warped(path_imgrec="sideways.rec"),
    "resized": pixels(resize=6, mirror=True),
    **{f"method {method}": pixels(resize=6, inter_method=method) for method in (0, 2, 3, 4, 9)},
    "nearest just smaller": warped(
        min_crop_size=6, max_crop_size=6, data_shape=(3, 5, 5), inter_method=0
    ),
    "area both ways": warped(
        min_crop_size=7, max_crop_size=7, data_shape=(3, 3, 9), inter_method=3
    ),
    "padded": pixels(resize=2, pad=2, fill_value=9),
    "squared": pixels(min_crop_size=3, max_crop_size=3),
    "normalised": pixels(mean_r=10, mean_b=30.5, std_g=4, scale=0.5),
    "uint8": pixels(name="ImageRecordUInt8Iter", mirror=1, mean_r=50),
    "int8": pixels(dtype="int8", mean_r=127.5, mean_g=20),
    "rotated": warped(rotate=30, data_shape=(3, 6, 10)),
    "scaled": warped(min_random_scale=0.7, max_random_scale=0.7, rotate_list="200"),
    "stretched": warped(min_aspect_ratio=1.5, max_aspect_ratio=1.5, max_img_size=12),
}
OTHERS = {
    "csv unrounded": csv(round_batch="False"),
    "dots unrounded": dots(round_batch=0),
    "dots at length": dots(12, prefetch_buffer=1),
    "csv left early": [*csv(2), 1],
    "boxes fitted": boxes(resize_mode="fit", data_shape=(3, 4, 4)),
    "boxes shrunk": boxes(resize_mode="shrink", data_shape=(3, 6, 6)),
}
NAMES = [
    "CSVIter",
    "LibSVMIter",
    "MNISTIter",
    "ImageRecordIter",
    "ImageRecordUInt8Iter",
    "ImageDetRecordIter",
]


@pytest.fixture(scope="module")
def original(folder):
    cases = SAME | REFUSED | IMAGES | OTHERS | {name: name for name in NAMES}
    return originals.original_results("mxnet", cases, folder)


def batches(epochs):
    return [batch for epoch in epochs for batch in epoch]


def pads(epochs):
    return [[batch[3] for batch in epoch] for epoch in epochs]


def assert_same_arrays(ours, theirs, name, levels):
    for (data, label, *_), (their_data, their_label, *_) in zip(
        batches(ours), batches(theirs), strict=True
    ):
        assert label == their_label, name
        if levels:
            np.testing.assert_allclose(data["values"], their_data["values"], atol=levels, rtol=0)
            data = data | {"values": their_data["values"]}
        assert data == their_data, name


@pytest.mark.parametrize("name", SAME)
def test_gives_what_mxnet_gives(name, original):
    ours, theirs = observe(LIBRARY, *SAME[name]), original[name]
    assert [[batch[2:] for batch in epoch] for epoch in ours] == [
        [batch[2:] for batch in epoch] for epoch in theirs
    ]
    # Resizing rounds in other places than OpenCV's does.
    assert_same_arrays(ours, theirs, name, levels=int(name.startswith("boxes")))


@pytest.mark.parametrize("name", REFUSED)
def test_refuses_what_mxnet_refuses(name, original):
    assert observe(LIBRARY, *REFUSED[name]) == original[name] == "error"


@pytest.mark.parametrize("name", IMAGES)
def test_images_are_mxnets_but_have_their_ids(name, original):
    ours, theirs = observe(LIBRARY, *IMAGES[name]), original[name]
    # OpenCV warps in steps of 1/32 pixel.
    is_warped = name in ("rotated", "scaled", "stretched")
    assert_same_arrays(ours, theirs, name, levels=0 if "dots" in name else 4 if is_warped else 1)
    assert pads(ours) == pads(theirs)
    for (_, label, index, _), (_, _, their_index, _) in zip(
        batches(ours), batches(theirs), strict=True
    ):
        assert index == [100 + n for n in label["values"][:: len(label["values"]) // len(index)]]
        assert their_index == [0] * len(index)


def test_pads_are_true_where_mxnets_are_not(original):
    ours = pads(observe(LIBRARY, *OTHERS["dots at length"]))
    assert ours == [[0, 0, 2], [0, 0]] * 6 != pads(original["dots at length"])
    assert pads(observe(LIBRARY, *OTHERS["dots unrounded"])) == [[0, 0, 2]] * 3
    assert pads(original["dots unrounded"]) == [[0, 0, 0]] * 3


def test_without_rounding_only_the_filler_differs(original):
    ours, theirs = observe(LIBRARY, *OTHERS["csv unrounded"]), original["csv unrounded"]
    assert pads(ours) == pads(theirs) == [[0, 0, 2]] * 3
    for (data, _, index, pad), (their_data, _, their_index, _) in zip(
        batches(ours), batches(theirs), strict=True
    ):
        assert data["values"][: 4 * (4 - pad)] == their_data["values"][: 4 * (4 - pad)]
        assert index[: 4 - pad] == their_index[: 4 - pad]


@pytest.mark.parametrize("name", ["boxes fitted", "boxes shrunk"])
def test_fitted_images_lie_top_left(name, original):
    ((data, label, *_),) = batches(observe(LIBRARY, *OTHERS[name]))
    ((their_data, their_label, *_),) = batches(original[name])
    assert label == their_label
    ours, theirs = (np.reshape(part["values"], part["shape"]) for part in (data, their_data))
    for i, (height, width) in enumerate(np.reshape(label["values"], (3, -1))[:, 1:3].astype(int)):
        np.testing.assert_allclose(
            ours[i, :, :height, :width], theirs[i, :, :height, :width], atol=1
        )
        assert not ours[i, :, height:].any() and not ours[i, :, :, width:].any()


@pytest.mark.parametrize("name", NAMES)
def test_has_mxnets_parameters_and_defaults(name, original):
    def value(default):
        try:
            return np.float32(default.strip("'"))
        except ValueError:
            return default

    ours = LIBRARY.creators()[name][1]
    for parameter, default in original[name].items():
        assert value(ours[parameter].partition("default=")[2]) == value(default), parameter


@pytest.mark.skipif(not originals.ENVIRONMENTS, reason="it runs MXNet: see ./run differential")
def test_photos_are_within_a_level_of_mxnets(data, tmp_path):
    photos = sorted((data / "photos").glob("*.JPEG"))[::20]
    write(tmp_path, records("photos", enumerate(path.read_bytes() for path in photos)))
    val = pixels(path_imgrec=str(tmp_path / "photos.rec"), data_shape=(3, 224, 224), resize=256)
    theirs = originals.run_original("mxnet", {"val": val}, tmp_path)["val"]
    assert_same_arrays(observe(LIBRARY, *val), theirs, "val", levels=1)


def iterate(case):
    name, parameters, epochs = case
    iterator = DataIter(LIBRARY, name, parameters)
    try:
        for _ in range(epochs):
            yield list(iterator)
            iterator.before_first()
    finally:
        iterator.free()


def samples(case):
    return [
        (data[i], label[i])
        for data, label, index, _ in batches(iterate(case))
        for i in range(len(index))
    ]


@given(batch_size=st.integers(1, 10), seed=st.integers(0, 9), shuffle=st.booleans())
def test_rounded_epochs_lose_and_repeat_nothing(batch_size, seed, shuffle):
    epochs = list(iterate(dots(4, batch_size=batch_size, seed=seed, shuffle=shuffle)))
    run = [index - 100 for batch in batches(epochs) for index in batch[2]]
    passes = np.reshape(run[:40], (4, 10))
    assert (np.sort(passes) == np.arange(10)).all() and len(run) == 40 + epochs[-1][-1][3]
    assert len(np.unique(passes, axis=0)) == (4 if shuffle else 1)


@given(parts=st.integers(1, 14), indexed=st.booleans())
def test_parts_cover_the_data(parts, indexed):
    index = {"path_imgidx": "dots.idx"} if indexed else {}
    each = (dots(1, batch_size=1, num_parts=parts, part_index=k, **index) for k in range(parts))
    assert [label for part in each for _, label in samples(part)] == list(range(10))


def test_an_early_reset_starts_at_the_first_sample(original):
    assert [batch[2][0] for batch in batches(original["csv left early"])] == [0, 2]
    iterator = DataIter(LIBRARY, *csv()[:2])
    for steps, first in [(1, 0), (2, 0), (3, 0), (0, 2), (1, 2), (3, 0), (2, 2), (1, 0)]:
        taken = list(itertools.islice(iterator, steps))
        assert not taken or taken[0][2][0] == first
        iterator.before_first()
    iterator.free()


def test_mnist_is_shuffled_once_and_may_be_gzipped(folder):
    write(folder, {"images.gz": gzip.compress((folder / "images").read_bytes())})
    drawn = samples(mnist(2, image="images.gz", shuffle=True, batch_size=5))
    labels = [label for _, label in drawn]
    assert labels[:10] == labels[10:] != sorted(labels[:10]) == list(range(10))
    assert all(image[0, 0, 0] * 256 == 24 * label for image, label in drawn)


def test_an_unknown_key_gets_one_warning(capfd):
    samples(csv(colour="red"))
    assert capfd.readouterr().err == "feedline: CSVIter has no parameter 'colour', and ignores it\n"


def test_random_crops_are_windows_and_follow_the_seed():
    whole = waves(11, 16).transpose(2, 0, 1)
    windows = {
        whole[:, y : y + 4, x : x + 5][..., ::step].tobytes(): (y, x, step)
        for y, x, step in itertools.product(range(8), range(12), (1, -1))
    }

    def drawn(**own):
        crops = samples(warped(200, rand_crop=1, rand_mirror=1, dtype="uint8", **own))
        return [windows[crop.tobytes()] for crop, _ in crops]

    first = drawn(preprocess_threads=1)
    assert [len(set(values)) for values in zip(*first, strict=True)] == [8, 12, 2]
    assert first == drawn(preprocess_threads=2) != drawn(seed_aug=1)


def test_a_random_interpolation_is_one_of_the_five():
    def results(epochs, method):
        return {
            data.tobytes() for data, _ in samples(warped(epochs, resize=6, inter_method=method))
        }

    assert results(60, 10) == set().union(*(results(1, method) for method in range(5)))


def test_random_resized_crops_have_their_area_and_aspect(folder):
    ramps = np.stack([*np.mgrid[:200, :200], np.zeros((200, 200))], -1).astype(np.uint8)
    write(folder, records("ramps", [(0, encode(ramps))]))
    crops = samples(
        warped(200, path_imgrec="ramps.rec", data_shape=(3, 20, 20), random_resized_crop=1,
               min_random_area=0.2, max_random_area=0.5, min_aspect_ratio=1, max_aspect_ratio=2)
    )  # fmt: skip
    heights, widths = np.array([np.ptp(crop[:2], axis=(1, 2)) / 190 for crop, _ in crops]).T
    assert (heights * widths).min() == pytest.approx(0.2, abs=0.02)
    assert (heights * widths).max() == pytest.approx(0.5, abs=0.02)
    assert [(widths / heights).min(), (widths / heights).max()] == pytest.approx([0.5, 2], rel=0.06)


def colours(**parameters):
    drawn = samples(warped(6, path_imgrec="plain.rec", batch_size=100, **parameters))
    return np.array([image[:, 0, 0] for image, _ in drawn])


@pytest.mark.parametrize(
    ("parameters", "lowest", "highest"),
    [
        ({"brightness": 0.5}, 80, 240),
        ({"contrast": 0.5}, 128, 192),
        ({"saturation": 0.5}, 128, 192),
        ({"max_random_contrast": 0.5, "mean_r": 100}, 30, 90),
        ({"max_random_illumination": 20, "std_r": 2}, 70, 90),
    ],
)
def test_colour_ranges(parameters, lowest, highest):
    reds = colours(**parameters)[:, 0]
    assert [reds.min(), reds.max()] == pytest.approx([lowest, highest], abs=2)


@pytest.mark.parametrize("axis", range(3))
def test_hls_shifts_move_one_axis(axis):
    def hls(rgb):
        return np.array(colorsys.rgb_to_hls(*np.divide(rgb, 255))) * [180, 255, 255]

    moved = np.array([hls(rgb) for rgb in colours(**{f"random_{'hls'[axis]}": 11})])
    assert np.abs(moved - hls([160, 100, 60])).max(axis=0) == pytest.approx(
        10 * np.eye(3)[axis], abs=1.6
    )


def test_lighting_noise_follows_imagenets_first_component():
    assert colours(pca_noise=0.1).std(axis=0) == pytest.approx([3.2] * 3, rel=0.15)


@pytest.mark.parametrize("emit", ["center", "overlap"])
def test_boxes_follow_the_image(emit):
    drawn = samples(
        boxes(150, path_imgrec="marked.rec", data_shape=(3, 60, 60), batch_size=1, fill_value=0,
              rand_mirror_prob=0.5, rand_pad_prob=0.5, max_pad_scale=2, rand_crop_prob=0.8,
              num_crop_sampler=2, min_crop_scales=0.5, min_crop_aspect_ratios=(0.5, 1),
              max_crop_aspect_ratios=2, crop_emit_mode=emit)
    )  # fmt: skip
    for image, label in drawn:
        for channel, *box in label[6 : 4 + int(label[3])].reshape(-1, 5):
            rows, columns = np.nonzero(image[int(channel)] > 127)
            seen = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            assert np.multiply(box, 60) == pytest.approx(seen, abs=1)
    assert {label[3] for _, label in drawn} == {7, 12}
    assert len({label.tobytes() for _, label in drawn}) > 100


def test_a_crop_meets_its_samplers_bounds():
    drawn = samples(
        boxes(100, path_imgrec="marked.rec", batch_size=1, rand_crop_prob=1, max_crop_trials=500,
              min_crop_sample_coverages=0.6)
    )  # fmt: skip
    for _, label in drawn:
        objects = label[6 : 4 + int(label[3])].reshape(-1, 5)
        assert np.prod(objects[:, 3:] - objects[:, 1:3], axis=1).max() >= 0.599


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (["CSVIter", {"data_csv": "rows.csv"}, 1], "CSVIter: the parameter data_shape is required"),
        (csv(batch_size="4.5"), "batch_size: expected an integer of 32 bits, got '4.5'"),
        (csv(batch_size=0), "batch_size must be from 1"),
        (csv(data_shape="(4,"), r"data_shape: expected an integer of 32 bits, got '\(4'"),
        (csv(data_shape=(0, 4)), "data_shape needs positive extents"),
        (csv(data_shape=3), r"rows.csv: line 1 .*it has 4 values.* the shape is \(3,\)"),
        (csv(dtype="int32"), "rows.csv: line 1 .*column 1 holds '0.5', which is no int32"),
        (csv(dtype="float16"), "dtype='float16' is not supported"),
        (csv(data_csv="nowhere.csv"), "nowhere.csv"),
        (svm(data_shape=5), "rows.svm: line 1 .*it has column 5"),
        (svm(data_libsvm="empty.svm"), "empty.svm: it is empty"),
        (csv(batch_size=2**31 - 1, round_batch=0), "batch_size must be from 1 to"),
        (svm(num_parts=2, part_index=2), "part_index must be from 0 to 1"),
        (mnist(image="digits"), "digits: it is no image file"),
        (dots(path_imgrec=""), "path_imgrec must name a file"),
        (dots(path_imgrec="rows.csv"), "rows.csv: not a RecordIO file"),
        (
            dots(path_imgrec="pairs.rec"),
            "pairs.rec: record 0 at byte 0: it has 2 labels, but label_w",
        ),
        (pixels(data_shape=(2, 4, 4)), "1, 3 or 4 channels"),
        (pixels(data_shape=(4, 2, 2)), "waves.rec: record 0.* the image has 3"),
        (pixels(data_shape=(3, 2**24, 2**24)), "max_"),
        (pixels(mean_img="mean.bin"), "mean_img is not supported"),
        (pixels(inter_method=5), "inter_method='5' is not supported"),
        (pixels(inter_method=4, rotate=1), "inter_method 4 is not supported with rotation"),
        (pixels(aug_seq="mine"), "aug_seq='mine' is not supported"),
        (pixels(scale="nan"), "scale: expected a number"),
        (pixels(random_resized_crop=1, rand_crop=1), "random_resized_crop excludes rand_crop"),
        (pixels(min_crop_size=9, max_crop_size=9), "record 2.* smaller than max_crop_size"),
        (pixels(min_random_scale=2), "min_random_scale must not exceed max_random_scale"),
        (boxes(path_imgrec="pairs.rec"), "pairs.rec: record 0.* its label of 2 values"),
        (boxes(num_crop_sampler=3, min_crop_scales=(0, 0.5)), "min_crop_scales has 2 values"),
    ],
)
def test_errors_name_their_cause(wrong, message):
    with pytest.raises(RuntimeError, match=message):
        list(iterate(wrong))
