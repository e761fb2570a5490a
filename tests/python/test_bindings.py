"""The C and Java interfaces, against Python's. tests/c has the wrong calls."""

import ctypes as c
import json

import numpy as np
import pytest
import soundfile

import feedline as fl
import writers
from chunked import write_hdf5
from images import encode, make_image
from programs import BUILD, java, output
from support import write
from videos import write_video

LIBRARY = c.CDLL(str(fl.compat.library_folder() / "libfeedline_c.so"))
LIBRARY.fl_last_error.restype = c.c_char_p


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    files = {f"{i % 2}/{i}.jpg": encode(make_image(30 + i, 50, i), "JPEG") for i in range(20)}
    return write(tmp_path_factory.mktemp("photos"), files)


def call(function, *arguments, results=(c.c_void_p,)):
    places = [kind() for kind in results]
    status = getattr(LIBRARY, function)(*arguments, *map(c.byref, places))
    assert status >= 0, LIBRARY.fl_last_error()
    return places[0] if len(places) == 1 else places


def options(**given):
    words = [w if isinstance(w, str) else json.dumps(w) for pair in given.items() for w in pair]
    return (c.c_char_p * (len(words) + 1))(*(word.encode() for word in words))


def to_array(tensor):
    rank, extents = call("fl_tensor_shape", tensor, results=(c.c_int, c.POINTER(c.c_int64)))
    data, size = call("fl_tensor_data", tensor, results=(c.c_void_p, c.c_int64))
    dtype = call("fl_tensor_dtype", tensor, results=(c.c_char_p,)).value.decode()
    return np.frombuffer(c.string_at(data, size.value), dtype).reshape(extents[: rank.value])


def mapped(path, *ops):
    """The same dataset in C and in Python."""
    made = [call("fl_op_create", name.encode(), options(**own)) for name, own in ops]
    files = call("fl_open", bytes(path), options(format="file", field="image"))
    chain = (c.c_void_p * len(made))(*made)
    dataset = call("fl_dataset_map", files, b"image", chain, c.c_size_t(len(made)), None)
    twins = [
        getattr(getattr(fl, name.split(".")[0]), name.split(".")[1])(**own) for name, own in ops
    ]
    return dataset, fl.readers.file(path, field="image").map("image", *twins)


def test_a_mosaic(photos):
    ours, twin = mapped(photos, ("image.decode", {}))
    given = {"size": [40, 50], "p": 0.9, "tile_size": 30, "fill": [1, 2, 3]}
    mosaics = call("fl_dataset_mosaic", ours, options(**given))
    loader = call("fl_loader_create", mosaics, options(batch_size=5))
    images = call("fl_batch_tensor", call("fl_loader_next", loader, c.c_double(-1)), b"image")
    assert np.array_equal(to_array(images), next(iter(fl.Loader(twin.mosaic(**given), 5)))["image"])


def test_patches_of_volumes(tmp_path):
    volume = np.arange(2 * 6 * 8).reshape(2, 6, 8)
    path = write_hdf5(tmp_path / "a.h5", {"a": volume, "b": -volume})
    tiles = call("fl_dataset_patches", call("fl_open", bytes(path), None), options(shape=[4, None]))
    twice = call("fl_dataset_repeat", tiles, c.c_int64(2))
    flip = call("fl_op_create", b"array.random_flip", options(axis=-1, p=1, also="b"))
    flipped = call("fl_dataset_map", twice, b"a", c.byref(flip), c.c_size_t(1), None)
    sample = call("fl_dataset_read", flipped, c.c_int64(3))
    assert np.array_equal(to_array(call("fl_batch_tensor", sample, b"b")), -volume[:, 2:, ::-1])
    assert to_array(call("fl_batch_tensor", sample, b"origin")).tolist() == [2, 0]


OPS = [
    ("image.resize", {"size": 20, "max_size": 25, "interpolation": "bicubic"}),
    ("image.resize", {"size": [9, 14], "antialias": False}),
    ("image.random_resize", {"min_size": 8, "max_size": 30}),
    ("image.center_crop", {"size": [8, 12]}),
    (
        "image.random_crop",
        {"size": 45, "padding": [1, 2], "pad_if_needed": True, "fill": [1, 2, 3]},
    ),
    ("image.random_resized_crop", {"size": 9, "scale": [0.2, 0.4], "ratio": [1, 2]}),
    ("image.random_flip", {"p": 1, "vertical": True}),
    ("image.pad", {"padding": [1, 2, 3, 4], "padding_mode": "reflect"}),
    ("image.color_jitter", {"brightness": 1.5, "contrast": [0.2, 0.3], "hue": 0.2}),
    ("image.random_grayscale", {"p": 1}),
    ("image.gaussian_blur", {"kernel_size": [3, 7], "sigma": 2}),
    ("image.solarize", {"threshold": 100}),
    ("image.rand_augment", {"num_ops": 3, "magnitude": 20, "interpolation": "bilinear", "fill": 9}),
    ("image.random_erasing", {"p": 1, "value": "random"}),
    ("image.normalize", {"mean": [0.1, 0.2, 0.3], "std": 2, "dtype": "float16", "layout": "HWC"}),
    ("array.view", {"dtype": "uint16", "shape": [-1, 3]}),
    ("array.slice", {"start": -2, "step": -3, "axis": 1}),
    ("array.cast", {"dtype": "float64"}),
    ("array.transpose", {"axes": [2, 0, 1]}),
    ("array.add", {"value": 0}),
]


def assert_ops_are_pythons(path, *ops):
    dataset, twin = mapped(path, *ops)
    sample = call("fl_dataset_read", dataset, c.c_int64(-1))
    value = to_array(call("fl_batch_tensor", sample, b"image"))
    np.testing.assert_array_equal(value, twin.sample(-1)["image"], strict=True)


@pytest.mark.parametrize("op", OPS, ids=lambda op: op[0])
def test_image_and_array_ops(photos, op):
    assert_ops_are_pythons(photos, ("image.decode", {}), op)


def test_audio_video_and_npy_ops(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.sin(np.arange(4000)).reshape(-1, 2), 8000)
    stretch = {"downmix": False, "offset": 0.1, "duration": 0.1}
    resample = ("audio.resample", {"sample_rate": 3000, "quality": 10})
    assert_ops_are_pythons(tmp_path / "a.wav", ("audio.decode", stretch), resample)
    clip = {"sequence_length": 2, "stride": 3, "clips": "uniform", "fps": 12.5}
    assert_ops_are_pythons(write_video(tmp_path / "a.mp4"), ("video.decode", clip))
    np.save(tmp_path / "a.npy", np.eye(2))
    assert_ops_are_pythons(tmp_path / "a.npy", ("array.decode_npy", {}))


def test_a_state_from_python_resumes_in_c(photos):
    dataset, twin = mapped(photos, ("image.decode", {}), ("image.random_resize", OPS[2][1]))
    given = {"batch_size": 4, "shuffle": True, "seed": -3, "rank": 1, "world_size": 2,
             "last_batch": "pad", "pad": {"image": 7}}  # fmt: skip
    python_loader = fl.Loader(twin, **given)
    batches = iter(python_loader)
    next(batches)
    loader = call("fl_loader_create", dataset, options(**given))
    call(
        "fl_loader_load_state", loader, json.dumps(python_loader.state_dict()).encode(), results=()
    )
    for expected in batches:
        batch = call("fl_loader_next", loader, c.c_double(-1))
        np.testing.assert_array_equal(to_array(call("fl_batch_valid", batch)), expected.valid)
        for field, values in expected.items():
            np.testing.assert_array_equal(
                to_array(call("fl_batch_tensor", batch, field.encode())), values
            )
    assert not call("fl_loader_next", loader, c.c_double(-1))

    def text(function, handle):
        return json.loads(call(function, handle, results=(c.c_char_p,)).value)

    assert text("fl_loader_state", loader) == python_loader.state_dict()
    assert text("fl_loader_describe", loader) == {"epoch": 1, "step": 0, "errors": []}
    for name, handle, own in [("loader", loader, python_loader), ("dataset", dataset, twin)]:
        explanation = call(f"fl_{name}_explain", handle, results=(c.c_char_p,))
        assert explanation.value.decode() == own.explain()
    description = text("fl_dataset_describe", dataset)
    assert description["schema"]["image"] == {"dtype": "uint8", "shape": [None, None, 3]}
    assert description["metadata"] == twin.metadata
    LIBRARY.fl_loader_free(loader)


def test_the_c_example(photos):
    lines = output(BUILD / "bindings/c/c_example", photos).splitlines()
    assert lines[0].startswith("16 samples") and lines[2].startswith("4 samples")


def test_the_java_example(photos):
    normalize = fl.image.normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    ops = [fl.image.decode(), fl.image.random_resized_crop(224), fl.image.random_flip(), normalize]
    (batch,) = fl.Loader(fl.open(photos).map("image", ops), 32, shuffle=True)
    line = f"epoch 0: 20 samples, mean level {batch['image'].mean(dtype=float):.3f}\n"
    assert java("examples/TrainLoop.java", photos).startswith(line)


def test_java(tmp_path):
    members = [("a.txt", "café".encode()), ("a.bin", b"abcde"), ("b.txt", b""), ("b.bin", b"")]
    write(tmp_path, {"samples.tar": writers.tar(members)})
    assert java("tests/java/BindingTest.java", tmp_path) == "passed\n"
