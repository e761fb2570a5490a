"""fl.compat.dali, against DALI's CPU readers."""

import io
import itertools
import json
import wave

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import feedline as fl
import originals
import writers
from feedline.compat.dali import readers, tfrecord, types
from images import encode
from originals.on_dali import observe, plain, resolve
from support import error, write
from videos import straight, write_video
from writers import field


def index_of(parts, line):
    offsets = itertools.accumulate(map(len, parts), initial=0)
    lines = (line.format(i=i, offset=next(offsets), size=len(part)) for i, part in enumerate(parts))
    return "".join(lines).encode()


def tensor(kind, values):
    """One of a TensorProtos."""
    if kind == "string":
        return field(1, field(2, 4) + field(6, values))
    if kind == "pixels":
        return field(1, field(1, 2) + field(1, 1) + field(1, 3) + field(2, 3) + field(5, values))
    if kind == "float":
        return field(1, field(2, 1) + field(3, np.float32(values).tobytes()))
    code, tag = (2, 4) if kind == "int32" else (10, 10)
    return field(1, field(2, code) + field(tag, b"".join(map(writers.varint, values))))


def write_databases(root):
    planar = field(1, 3) + field(2, 1) + field(3, 2) + field(4, b"rRgGbB") + field(5, 1)
    databases = {
        "caffe": [
            field(4, b"first") + field(5, -3) + field(7, 1),
            field(4, b"no label") + field(7, 1),
        ],
        "grey": [
            field(1, 1)
            + field(2, n)
            + field(3, 2)
            + field(4, b"ab" * n)
            + field(5, n)
            + field(7, 0)
            for n in (1, 2)
        ],
        "planar": [planar + field(7, 0)] * 2,
        "caffe2": [
            tensor("string", b"x" * n)
            + tensor("int32", [n])
            + tensor("float", [0.5] * n)
            + tensor("int64", [2**40])
            + tensor("int32", [1, 2, 3, n])
            for n in (1, 2)
        ],
        "dense": [tensor("pixels", b"abcdef") + tensor("float", [n, 0.25]) for n in (1, 2)],
        "sparse": [tensor("string", b"x") + tensor("int32", [0, n]) for n in (1, 2)],
    }
    for name, values in databases.items():
        (root / name).mkdir()
        writers.database(root / name / "data.mdb", values)


def coco_files():
    def thing(image, category, box, **more):
        x, y, width, height = box
        corners = [x, y, x + width, y, x + width, y + height, x, y + height]
        return {"id": 0, "image_id": image, "category_id": category, "bbox": box, "iscrowd": 0,
                "segmentation": [corners]} | more  # fmt: skip

    def document(*things):
        images = [{"id": i, "file_name": f"{i}.jpg", "width": 8, "height": 4} for i in (7, 2, 5)]
        categories = [{"id": i, "name": str(i)} for i in (24, 11)]
        numbered = [own | {"id": i} for i, own in enumerate(things)]
        return json.dumps({"images": images, "categories": categories, "annotations": numbered})

    things = [thing(7, 11, [1, 1, 4, 2]), thing(2, 24, [0, 0, 2, 1], iscrowd=1)]
    return {
        "coco.json": document(*things, thing(7, 24, [6, 0, 1, 4])).encode(),
        "overlap.json": document(thing(2, 24, [0, 0, 8, 4]), thing(2, 11, [0, 0, 8, 4])).encode(),
        "unlisted.json": document(thing(2, 99, [1, 1, 2, 2])).encode(),
    }


def speech_files():
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as audio:
        audio.setparams((2, 2, 8, 0, "NONE", ""))
        audio.writeframes((np.arange(-8, 8, dtype="<i2") * 4096).tobytes())
    lines = [{"text": "café", "duration": 1}, {"offset": 0.25, "duration": 0.5}]
    manifest = "".join(json.dumps({"audio_filepath": "a.wav"} | line) + "\n" for line in lines)
    return {"a.wav": buffer.getvalue(), "speech.json": manifest.encode()}


def frame_files():
    def frame(level):
        return encode(np.uint8([[[level, 100, 200]]]))

    files = {
        f"frames/{name}/{i}.png": frame(i) for name, n in [("a", 7), ("b", 4)] for i in range(n)
    }
    return files | {f"counted/a/{i}.png": frame(i) for i in (1, 2, 10)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    images = [
        writers.recordio([writers.image_record(label, image)])
        for label, image in [(5, b"abc"), ([1, 2.5], b"defg" + writers.MAGIC + b"h")]
    ]
    examples = [
        writers.tfrecord(
            [writers.example({"s": [b"ab" * n], "i": [n], "f": [0.5] * 4 * n, "p": [1, 2]})]
        )
        for n in (1, 2)
    ]
    members = [
        ("a.jpg", b"A"),
        ("a.cls", b"12"),
        ("b.PNG", b"BB"),
        ("b.cls", b"34"),
        ("c.png", b"C"),
    ]
    files = {
        **{f"ten/{i}.jpg": bytes([i]) for i in range(10)},
        **{
            f"classes/{name}": name.encode()
            for name in ["10/b.jpg", "10/B.PNG", "2/a.jpg", "2/x.txt"]
        },
        "nested/a/1.jpg": b"1",
        "nested/a/deep/2.jpg": b"2",
        "list.txt": b"classes/2/a.jpg 7\r\n\r\nten/3.jpg 0\r\n",
        "negative.txt": b"ten/3.jpg -1\n",
        "arrays/b.npy": writers.npy(np.arange(6, dtype="i2").reshape(2, 3)),
        "arrays/a/c.npy": writers.npy(np.arange(8, dtype="i2").reshape(4, 2).copy("F")),
        "big.npy": writers.npy(np.arange(2, dtype=">i2")),
        "data.rec": b"".join(images),
        "data.idx": index_of(images, "{i}\t{offset}\n"),
        "data.tfrecord": b"".join(examples),
        "data.index": index_of(examples, "{offset} {size}\n"),
        "flipped.tfrecord": b"".join(examples).replace(b"abab", b"abAb"),
        "data.tar": writers.tar(members),
    }
    root = write(
        tmp_path_factory.mktemp("dali"), files | coco_files() | speech_files() | frame_files()
    )
    write_databases(root)
    return root


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def case(name, batch_size=2, batches=2, **keywords):
    return [name, keywords, batch_size, batches]


def examples(path="data.tfrecord", **features):
    return case("tfrecord", path=path, index_path="data.index", features=features)


TEN = [f"ten/{i}.jpg" for i in range(10)]
FIXED, VARYING = "tfrecord.FixedLenFeature", "tfrecord.VarLenFeature"
TAR = {"paths": "data.tar", "ext": ["jpg;png", "cls"]}

COCO = {"annotations_file": "coco.json", "file_root": "ten"}
SPEECH = {"manifest_filepaths": ["speech.json"]}

SAME = {
    "coco": case("coco", **COCO, image_ids=True),
    "coco polygons": case("coco", **COCO, polygon_masks=True, ltrb=True, ratio=True),
    "coco old polygons": case("coco", **COCO, masks=True, skip_empty=True, size_threshold=2),
    "coco mask": case("coco", **COCO, pixelwise_masks=True, include_iscrowd=False),
    "coco chosen": case("coco", **COCO, images=["7.jpg", "2.jpg"], avoid_class_remapping=True),
    "speech": case("nemo_asr", **SPEECH, read_idxs=True),
    "speech in stereo": case(
        "nemo_asr", **SPEECH, downmix=False, dtype="types.INT16", max_duration=0.5, read_text=False
    ),
    "sequence": case("sequence", 3, file_root="frames", sequence_length=2, stride=2),
    "sequence steps": case(
        "sequence", file_root="frames", sequence_length=3, step=3, image_type="types.BGR"
    ),
    **{
        f"shard {k} of {n}, batch {size}, stick {stick}, pad {pad}": case(
            "file",
            size,
            24 // size,
            files=TEN,
            num_shards=n,
            shard_id=k,
            stick_to_shard=stick,
            pad_last_batch=pad,
        )
        for (k, n, size), stick, pad in itertools.product(
            [(0, 3, 3), (2, 3, 2), (2, 4, 7)], [False, True], [False, True]
        )
    },
    "too many shards": case("file", files=TEN, num_shards=11),
    "two shuffles": case("file", files=TEN, random_shuffle=True, shuffle_after_epoch=True),
    "classes": case("file", file_root="classes", read_ahead=True),
    "filters": case(
        "file", file_root="classes", file_filters=["*.txt", "*.png"], case_sensitive_filter=True
    ),
    "list": case("file", file_list="list.txt"),
    "labels": case("file", file_root="ten", files=["4.jpg", "2.jpg"], labels=[9, 8]),
    "one label": case("file", files=["ten/4.jpg"], labels=9, lazy_init=True),
    "numpy": case("numpy", file_root="arrays"),
    "region": case(
        "numpy",
        files=["arrays/b.npy"],
        roi_start=[-1],
        rel_roi_end=[0.5],
        roi_axes=[1],
        out_of_bounds_policy="pad",
        fill_value=9,
    ),
    "caffe": case("caffe", 3, path=["caffe", "caffe"]),
    "caffe grey": case("caffe", path="grey", label_available=False),
    "caffe labels": case("caffe", path="grey", image_available=False),
    "caffe2": case("caffe2", path="caffe2", additional_inputs=2, bbox=True),
    "caffe2 dense": case("caffe2", path="dense", label_type=2),
    "mxnet": case("mxnet", 3, path="data.rec", index_path="data.idx"),
    "tfrecord": examples(
        s=[FIXED, [], "tfrecord.string", ""],
        i=[FIXED, [], "tfrecord.int64", -1],
        p=[FIXED, [2, 1], "tfrecord.int64", 0],
        f=[VARYING, [2], "tfrecord.float32", 0.0],
    ),
    "tfrecord flat": examples(
        f=[VARYING, "tfrecord.float32", 0.0], i=[FIXED, [1], "tfrecord.int64", -1]
    ),
    "webdataset": case("webdataset", **TAR),
    "webdataset skip": case(
        "webdataset",
        **TAR,
        missing_component_behavior="skip",
        case_sensitive_extensions=False,
        dtypes=["types.UINT8", "types.INT16"],
    ),
    "webdataset error": case("webdataset", **TAR, missing_component_behavior="error"),
}

# With the first sample of the last output that Feedline gives, which DALI does not.
FLAWS = {
    "unlisted class": (case("coco", annotations_file="unlisted.json", file_root="ten"), "error"),
    "overlap": (
        case("coco", annotations_file="overlap.json", file_root="ten", pixelwise_masks=True),
        ["int32", [4, 8, 1], [2] * 32],
    ),
    "resampled": (
        case("nemo_asr", **SPEECH, sample_rate=16, read_text=False),
        ["float32", [], [16]],
    ),
    "frame order": (
        case("sequence", file_root="counted", sequence_length=2),
        ["uint8", [2, 1, 1, 3], [1, 100, 200, 2, 100, 200]],
    ),
    "negative label": (case("file", file_list="negative.txt"), ["int32", [1], [-1]]),
    "nested": (case("file", file_root="nested"), ["int32", [1], [0]]),
    "big-endian": (case("numpy", files=["big.npy"]), ["int16", [2], [0, 1]]),
    "planar": (
        case("caffe", path="planar", label_available=False),
        ["uint8", [1, 2, 3], list(b"rgbRGB")],
    ),
    "sparse": (
        case("caffe2", path="sparse", label_type=1, num_labels=3),
        ["int32", [3], [1, 1, 0]],
    ),
    "default": (examples(absent=[FIXED, [2], "tfrecord.int64", 7]), ["int64", [2], [7, 7]]),
    "checksum": (examples("flipped.tfrecord", s=[FIXED, [], "tfrecord.string", ""]), "error"),
}


@pytest.fixture(scope="module")
def original(folder):
    cases = SAME | {name: flaw[0] for name, flaw in FLAWS.items()}
    return originals.original_results("dali", cases, folder)


def ours(case):
    name, keywords, batch_size, count = case
    try:
        reader = getattr(readers, name)(batch_size=batch_size, **resolve(keywords, tfrecord, types))
        run = (lambda: reader.run().values()) if name == "tfrecord" else reader.run
        return observe(run, reader.reader_meta("reader"), count)
    except fl.Error:
        return "error"


@pytest.mark.parametrize("name", SAME)
def test_gives_what_dali_gives(name, original):
    assert ours(SAME[name]) == original[name]


@pytest.mark.parametrize("name", FLAWS)
def test_dalis_flaws_are_left_out(name, original):
    flawed, expected = FLAWS[name]
    result = ours(flawed)
    assert (result if result == "error" else result["outputs"][-1][0]) == expected
    assert result != original[name]


def stream(count, **keywords):
    reader = readers.file(files=TEN, **keywords)
    batches = (labels.as_array()[:, 0].tolist() for _, labels in reader)
    return list(itertools.islice(itertools.chain.from_iterable(batches), count))


@given(
    shards=st.integers(1, 5),
    batch_size=st.integers(1, 12),
    pad=st.booleans(),
    mode=st.sampled_from(["", "random_shuffle", "shuffle_after_epoch"]),
    stick=st.booleans(),
)
def test_each_epoch_has_every_sample_once(shards, batch_size, pad, mode, stick):
    keywords = {"num_shards": shards, "batch_size": batch_size, "pad_last_batch": pad}
    keywords |= {mode: True} if mode else {}
    keywords["stick_to_shard"] = stick and mode != "shuffle_after_epoch"
    stick = stick or mode == "shuffle_after_epoch"
    padded = -(-10 // (shards * batch_size)) * batch_size
    epochs = [[] for _ in range(4)]
    for shard in range(shards):
        samples = iter(stream(4 * max(padded, 10), shard_id=shard, **keywords))
        for number, epoch in enumerate(epochs):
            k = shard if stick else (shard + number) % shards
            size = 10 * (k + 1) // shards - 10 * k // shards
            epoch += itertools.islice(samples, size)
            assert all(next(samples) == epoch[-1] for _ in range(padded - size if pad else 0))
    assert all(sorted(epoch) == list(range(10)) for epoch in epochs)
    assert (epochs[0] != sorted(epochs[0])) == bool(mode)


def test_seeds():
    def shuffled(**keywords):
        return stream(30, batch_size=5, **keywords)

    first = shuffled(random_shuffle=True, seed=1)
    assert first == shuffled(random_shuffle=True, seed=1) != shuffled(random_shuffle=True, seed=2)
    assert shuffled(random_shuffle=True) != shuffled(random_shuffle=True)
    assert first[:10] != first[10:20]
    fixed = shuffled(shuffle_after_epoch=True, seed=1)
    assert fixed == shuffled(shuffle_after_epoch=True, seed=2) and fixed[:10] != fixed[10:20]


@pytest.fixture(scope="module")
def clips(folder):
    (folder / "videos/cats").mkdir(parents=True)
    write_video(folder / "videos/cats/a.mp4", 10)
    write(folder, {"lists/videos.txt": b"videos/cats/a.mp4 4 2 8\n"})
    return straight(folder / "videos/cats/a.mp4")


def test_video_outputs(clips):
    """DALI's own video readers need a GPU, so this holds them against PyAV."""
    keywords = {"sequence_length": 3, "stride": 2, "batch_size": 2, "pad_sequences": True}
    frames, labels, numbers, times = readers.video(
        file_root="videos", enable_frame_num=True, enable_timestamps=True, step=-1, **keywords
    ).run()
    assert error(frames.at(0), clips.frames[0:6:2]).max() <= 3 and not frames.at(1)[2].any()
    assert [plain(labels.at(1)), plain(numbers.at(1))] == [["int32", [1], [0]], ["int32", [1], [6]]]
    assert times.at(1).tolist() == pytest.approx([clips.times[6], clips.times[8], -1])

    (floats,) = readers.video(
        filenames=["videos/cats/a.mp4"], dtype=types.FLOAT, normalized=True, **keywords
    ).run()
    np.testing.assert_allclose(floats.as_array() * 255, frames.as_array(), atol=1e-3)
    small, labels, numbers = readers.video_resize(
        file_list="lists/videos.txt", file_list_frame_num=True, enable_frame_num="sequence",
        resize_shorter=20, interp_type=types.INTERP_CUBIC, **keywords,
    ).run()  # fmt: skip
    assert (small.shape()[0], labels.at(0)[0], numbers.at(0).tolist()) == (
        (3, 20, 27, 3),
        4,
        [2, 4, 6],
    )
    with pytest.raises(fl.OptionError, match="exactly one of"):
        readers.video(file_root="videos", filenames=["a.mp4"], **keywords)


def test_shapes_may_change_late(tmp_path):
    write(tmp_path, {f"{i:03}.npy": writers.npy(np.zeros(1 + i // 101)) for i in range(102)})
    reader = readers.numpy(file_root=tmp_path, batch_size=51)
    assert reader.run()[0].as_array().shape == (51, 1)
    (arrays,) = reader.run()
    assert arrays.shape()[-2:] == [(1,), (2,)] and arrays.at(50).shape == (2,)
    with pytest.raises(fl.Error, match="differ in shape"):
        arrays.as_array()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"batch_size": None}, "needs batch_size"),
        ({"batch_size": 0}, "batch_size must be from 1"),
        ({"random_shufle": True}, "did you mean 'random_shuffle'"),
        ({"shard_id": 1}, "no shard_id 1 of 1"),
        ({"num_shards": "2"}, "num_shards must be an integer"),
        ({"device": "gpu"}, "device='gpu' is for numpy, video"),
        ({"labels": [2**31] * 10}, "0.jpg.*int32 cannot hold 2147483648"),
    ],
)
def test_errors_name_their_cause(keywords, message):
    with pytest.raises(fl.Error, match=message):
        readers.file(**{"files": TEN, "batch_size": 2} | keywords).run()
