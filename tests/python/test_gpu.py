"""Batches on a GPU. Without one, test_no_gpu.py runs these on fakes of NVIDIA's libraries."""

import ctypes
import io
import pickle
import struct

import numpy as np
import pytest
from PIL import Image

import feedline as fl
from feedline import image
from images import encode, make_image
from support import counting, error, write

try:
    image.decode(device="cuda")
except fl.Error as absence:
    pytest.skip(str(absence), allow_module_level=True)


def on_host(value):
    if isinstance(value, list | tuple):
        return [on_host(item) for item in value]
    if isinstance(value, str):
        return value
    assert isinstance(value, fl.DeviceArray) and value.device == "cuda:0"
    return value.numpy()


def assert_same_batches(on_gpu, reference, device="cuda", **options):
    options = {"batch_size": 5, "shuffle": True, **options}
    ours = list(fl.Loader(on_gpu, device=device, **options))
    for batch, expected in zip(ours, fl.Loader(reference, **options), strict=True):
        assert list(batch) == list(expected)
        assert np.array_equal(batch.index, expected.index)
        for name, value in batch.items():
            assert getattr(value, "dtype", None) == getattr(expected[name], "dtype", None)
            np.testing.assert_equal(on_host(value), expected[name])


def photos(count=13, format="JPEG", **options):
    files = [
        encode(make_image(40 + 7 * n, 150 - 5 * n, n), format, **options) for n in range(count)
    ]
    return fl.readers.python(files, fields=["image"])


NORMALIZE = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


@pytest.mark.parametrize(
    "ops",
    [
        [],
        [image.random_resized_crop(24), image.random_flip()],
        [image.resize(9), image.random_flip(vertical=True)],
        [image.resize((200, 33), interpolation="bicubic"), image.normalize(**NORMALIZE)],
        [image.resize(30, antialias=False), image.normalize(**NORMALIZE, dtype="float16")],
        [image.center_crop(50), image.normalize(**NORMALIZE, dtype="bfloat16", layout="HWC")],
        [image.resize((20, 20), interpolation="nearest"), image.color_jitter(0.4, 0.4)],
        [image.random_crop(32), image.normalize(**NORMALIZE), image.random_erasing(1)],
    ],
)
def test_the_kernels_give_the_bytes_of_the_cpu(ops):
    dataset = photos().map("image", image.decode(), *ops)
    assert_same_batches(dataset, dataset)


@pytest.mark.parametrize("layout", ["TCHW", "CTHW", "THWC"])
@pytest.mark.parametrize("channels", [1, 3, 4, 5])
def test_clips_of_any_channels(layout, channels):
    clips = np.random.default_rng(0).integers(0, 256, (7, 3, 21, 30, channels), dtype=np.uint8)
    ops = image.random_resized_crop(16), image.normalize(0.5, 0.2, layout=layout)
    dataset = fl.readers.python(clips).map("data", *ops)
    assert_same_batches(dataset, dataset)
    assert_same_batches(fl.readers.python(clips).cache("cuda").map("data", *ops), dataset, "cpu")


def test_two_views_of_an_image():
    def views(dataset):
        return dataset.map("image", image.random_crop(20), to="view")

    plain = photos().map("image", image.decode())
    assert_same_batches(views(plain), views(plain))
    assert_same_batches(views(photos().map("image", image.decode(device="cuda"))), views(plain))


def test_every_form_of_field():
    samples = [
        {"n": n, "flag": n % 2 == 0, "row": np.arange(n % 4, dtype="f"), "text": "a" * n}
        for n in range(23)
    ]
    dataset = fl.readers.python(samples)
    assert_same_batches(dataset, dataset, with_index=True, last_batch="pad")
    assert_same_batches(dataset, dataset, pad={"row": -1})
    assert_same_batches(dataset, dataset, batch_size=None)
    images = photos().map("image", image.decode(), image.resize(12))
    assert_same_batches(images, images, pad={"image": 7})


@pytest.mark.parametrize("shape", [(), (1,), (7, 3), (64, 64), (0, 2)])
def test_a_cached_dataset(shape):
    values = np.random.default_rng(0).integers(0, 99, (41, *shape), dtype=np.int16)
    dataset = fl.readers.python(values)
    cached = pickle.loads(pickle.dumps(dataset.cache("cuda")))
    assert_same_batches(cached[::-2], dataset[::-2], "cpu")
    assert np.array_equal(on_host(cached[3]["data"]), values[3])
    assert np.array_equal(on_host(cached.column("data")), values)
    ops = [fl.array.cast("float32")]
    assert_same_batches(cached.map("data", *ops), dataset.map("data", *ops), "cpu")


def test_what_cannot_be_done_on_a_gpu_is_refused():
    with pytest.raises(ValueError, match="fixed shape"):
        photos().cache("cuda")
    cached = counting(3).cache("cuda")
    for step in (cached.cache, lambda: cached.map(dict)):
        with pytest.raises(ValueError, match="'value' is on a GPU"):
            step()
    with pytest.raises(TypeError, match=r"numpy\(\)"):
        np.asarray(cached[0]["value"])
    with pytest.raises(ValueError, match="there is no device cuda:99"):
        fl.Loader(cached, device="cuda:99")


def test_dlpack_names_the_gpu():
    (batch,) = fl.Loader(counting(3), 3, device="cuda")
    assert batch["value"].__dlpack_device__() == (2, 0)
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    capsule = batch["value"].__dlpack__(stream=1)
    # After the data's address come the device's kind and number, and the rank.
    assert list((ctypes.c_int * 3).from_address(pointer_in(capsule, b"dltensor") + 8)) == [2, 0, 1]


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_jpegs_are_shared_with_the_gpu(share):
    fl.configure(gpu_jpeg_share=share)
    grey = encode(make_image()[..., 0], "JPEG")
    cmyk = encode(Image.fromarray(make_image()).convert("CMYK"), "JPEG")
    files = fl.concat(
        [photos(subsampling=n) for n in range(3)]
        + [photos(3, progressive=True), photos(3, "PNG")]
        + [fl.readers.python([grey, cmyk], fields=["image"])]
    )
    ops = image.random_resized_crop(32, scale=(0.5, 1)), image.random_flip()
    dataset = files.map("image", image.decode(device="cuda"), *ops)
    expected = files.map("image", image.decode(exact=True), *ops).column("image")

    def decoded(**options):
        loader = fl.Loader(dataset, **options)
        images = np.concatenate([on_host(batch["image"]) for batch in loader])
        stats = loader.stats()
        on_gpu = stats["nvjpeg_hardware_images"] + stats["nvjpeg_hybrid_images"]
        assert on_gpu == pytest.approx(39 * share, abs=12 if share == 0.5 else 0), loader.explain()
        assert stats["nvjpeg_refusals"] == 0
        return images

    errors = error(decoded(batch_size=16), expected).mean((1, 2, 3))
    assert errors.mean() < 1 and errors.max() < 2.5
    assert np.array_equal(decoded(batch_size=16), decoded(batch_size=5, num_threads=1))


@pytest.mark.filterwarnings("ignore::feedline.DataWarning")
def test_a_bad_jpeg_is_named_or_skipped(tmp_path):
    fl.configure(gpu_jpeg_share=1)
    valid = encode(make_image(), "JPEG")
    files = {
        "0.jpg": valid,
        "1.jpg": valid[:-600],
        "2.jpg": valid[:700] + valid[-2:],
        "3.jpg": valid,
    }
    dataset = fl.open(write(tmp_path, files)).map("image", image.decode(device="cuda"))
    with pytest.raises(fl.DataError, match=r"2\.jpg"):
        list(fl.Loader(dataset[[0, 2]], 2))
    (batch,) = fl.Loader(dataset, 4, on_error="skip")
    assert batch.valid.tolist() == [True, False, False, True]
    assert error(on_host(batch["image"][3]), np.asarray(Image.open(io.BytesIO(valid)))).mean() < 1


def test_too_little_memory():
    huge = fl.readers.python([np.zeros(1 << 24, np.uint8)])[[0] * 100_000]
    with pytest.raises(fl.Error, match=r"too little memory: 1600000.0 MiB are needed, and \d+"):
        huge.cache("cuda")


def clips(data, **options):
    path = data / "video/torchcodec/nasa_13013.mp4"
    return fl.readers.video(
        path, sequence_length=4, stride=3, step=97, pad_sequences=True, **options
    )


def test_clips_decoded_on_the_host(data):
    dataset = clips(data).map("frames", image.random_resized_crop(32), image.normalize(0.5, 0.2))
    assert_same_batches(dataset, dataset)


@pytest.mark.parametrize(
    "ops", [[], [image.random_resized_crop(32), image.normalize(0.5, 0.2)], [image.solarize()]]
)
def test_nvdec_gives_the_frames_of_the_cpu(data, ops):
    ours, reference = (clips(data, device=device) for device in ("cuda", "cpu"))
    if ops:
        ours, reference = ours.map("frames", *ops), reference.map("frames", *ops)
    assert_same_batches(ours, reference)


def test_nvdec_on_real_videos(data):
    options = {"sequence_length": 3, "clips": "random", "clips_per_video": 4, "size": [48, 64]}
    compared = 0
    for path in sorted((data / "video").glob("*/*.mp4")):
        try:
            expected = list(fl.readers.video_resize(path, **options))
        except fl.DataError:
            continue
        try:
            ours = list(fl.readers.video_resize(path, device="cuda", **options))
        except fl.Error as refusal:
            assert "cannot decode" in str(refusal) and not isinstance(refusal, fl.DataError)
            continue
        compared += 1
        for clip, reference in zip(ours, expected, strict=True):
            assert np.array_equal(clip["timestamps"], reference["timestamps"])
            assert error(on_host(clip["frames"]), reference["frames"]).mean() < 2, path
    assert compared >= 3


def test_nvdec_creates_one_decoder_for_each_thread(data):
    path = data / "video/torchcodec/nasa_13013.mp4"
    options = {"sequence_length": 2, "clips": "random", "clips_per_video": 100, "size": [24, 32]}
    loader = fl.Loader(fl.readers.video_resize(path, device="cuda", **options), 4, num_threads=2)
    assert sum(len(batch["frames"]) for batch in loader) == 100
    assert loader.stats()["nvdec_frames"] == 200 and 1 <= loader.stats()["nvdec_decoders"] <= 2


def test_holofile_source(tmp_path):
    frames = np.random.default_rng(0).integers(0, 9999, (7, 4, 5), dtype=np.uint16)
    header = struct.pack("<4sHHIIIQ36x", b"HOLO", 7, 16, 5, 4, 7, frames.nbytes)
    path = write(tmp_path, {"a.holo": header + frames.tobytes()}) / "a.holo"
    source = fl.compat.HolofileSource(
        {"path": path, "load_kind": "GPUCached", "start_frame": 1, "end_frame": 6, "batch_size": 2}
    )
    for first in (1, 3, 1):
        assert np.array_equal(on_host(source.next()), frames[first : first + 2])


def test_dalis_readers(tmp_path):
    for number in range(3):
        np.save(tmp_path / f"{number}.npy", np.arange(number + 1))
    (arrays,) = fl.compat.dali.readers.numpy(file_root=tmp_path, batch_size=3, device="gpu").run()
    assert [on_host(array).tolist() for array in arrays] == [[0], [0, 1], [0, 1, 2]]
    assert arrays.as_cpu().at(1).tolist() == [0, 1]


@pytest.mark.parametrize("size", [{"size": 12}, {"resize_shorter": 12}])
def test_dalis_outputs_lie_where_the_program_says(tmp_path, size):
    write(tmp_path, {f"{i}/a.jpg": encode(make_image(30, 40 + 9 * i, i), "JPEG") for i in range(3)})
    fn = fl.compat.dali.fn

    @fl.compat.dali.pipeline_def(batch_size=3, device_id=0, seed=1)
    def graph(decoder):
        files, labels = fn.readers.file(file_root=tmp_path)
        images = fn.resize(fn.decoders.image(files, device=decoder), **size)
        images = fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip())
        return images, labels, images.shape(), labels.gpu() if decoder == "mixed" else labels

    outputs, expected = graph("mixed").run(), graph("cpu").run()
    assert [type(own).__name__[-3:] for own in outputs] == ["GPU", "CPU", "CPU", "GPU"]
    for batch, same in zip(outputs, expected, strict=True):
        for row in range(3):
            np.testing.assert_allclose(batch.as_cpu().at(row), same.at(row), 0, 1)


@pytest.mark.parametrize("dtype", ["u1", "?", ">i2", "<f4", ">f8", ">c8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_numpy_files(tmp_path, dtype, order):
    rng = np.random.default_rng(0)
    arrays = rng.uniform(0, 2 if dtype == "?" else 200, (2, 6, 5, 7)).round().astype(dtype)
    for name, array in zip(("a.npy", "b.npy"), arrays, strict=True):
        np.save(tmp_path / name, np.asarray(array, order=order))
    assert np.array_equal(on_host(fl.open(tmp_path, device="cuda").column("array")), arrays)
    for _ in range(12):
        options = {
            "roi_start": rng.integers(-3, 8, 3).tolist(),
            "roi_shape": rng.integers(1, 7, 3).tolist(),
            "out_of_bounds_policy": "pad",
            "fill_value": 0 if dtype == ">c8" else 1,
        }
        on_gpu = fl.open(tmp_path, device="cuda", **options)
        assert_same_batches(on_gpu, fl.open(tmp_path, **options), "cpu")
    rows = fl.open(tmp_path, rows=True, device="cuda")
    assert np.array_equal(on_host(rows.column("array")), np.concatenate(arrays))


def test_pads_missing_values_tuples_and_moves():
    rows = fl.readers.python([{"ids": [1, 2, 3], "n": 0}, {"ids": None, "n": 1}])
    assert_same_batches(rows, rows, pad={"ids": fl.Pad(9, "left", 4, "mask")})
    decoded = photos().map("image", image.decode())
    assert_same_batches(decoded, decoded, pad={"image": fl.Pad(7, multiple=32, mask="mask")})
    with pytest.raises(fl.OptionError, match="only on the right"):
        fl.Loader(decoded, 2, device="cuda", pad={"image": fl.Pad(side="left")})

    options = {"batch_size": 3, "last_batch": "pad", "device": "cuda"}
    ((ids, numbers),) = fl.Loader(rows, as_tuple=("ids", "n"), **options)
    assert (on_host(numbers).tolist(), on_host(ids[0]).tolist(), ids[1]) == (
        [0, 1],
        [1, 2, 3],
        None,
    )
    (samples,) = fl.Loader(rows, collate=list, **options)
    assert [on_host(sample["n"]) for sample in samples] == [0, 1]

    moved = next(iter(fl.Loader(rows, 2))).to("cuda")
    assert on_host(moved.index).tolist() == moved.to("cpu")["n"].tolist() == [0, 1]
