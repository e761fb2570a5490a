"""TFRecord, RecordIO, LMDB and tar."""

import gzip
import io
import tarfile
import zlib

import lmdb
import numpy as np
import pytest

import feedline as fl
import writers as w
from images import encode, make_image
from support import valid_rows

pytestmark = pytest.mark.filterwarnings("ignore::feedline.DataWarning")


@pytest.fixture
def saved(tmp_path):
    def save(contents, name="shard"):
        (tmp_path / name).write_bytes(contents)
        return tmp_path / name

    return save


def plain(sample):
    def convert(value):
        if isinstance(value, list):
            return [convert(item) for item in value]
        return (
            value
            if isinstance(value, str)
            else bytes(value)
            if value.dtype == np.uint8
            else value.tolist()
        )

    return {name: convert(value) for name, value in sample.items()}


def test_the_writer_matches_a_file_of_tensorflows(saved):
    file = bytes.fromhex("0e00000000000000 c5e5693f 0a0c0a0a0a016112051a030a0101 39e87850")
    assert w.tfrecord([w.example({"a": [1]})]) == file
    assert (
        list(fl.open(saved(file))) == list(fl.open(saved(zlib.compress(file), "z"))) == [{"a": 1}]
    )


@pytest.mark.parametrize("packed", [True, False])
def test_example_features(saved, packed):
    records = [
        {
            "one": [-(2**63)],
            "pair": [0.5, 2.0],
            "some": [1, 2],
            "file": [b"ab"],
            "words": [b"a", b""],
        },
        {"words": [b"b"], "file": [b""], "some": [], "pair": [1.0, 3.0], "one": [7]},
    ]
    dataset = fl.open(saved(w.tfrecord(w.example(record, packed=packed) for record in records)))
    assert dataset.schema == {
        "file": fl.Feature("bytes"),
        "one": fl.Feature("int64"),
        "pair": fl.Feature("float32", 2),
        "some": fl.Feature("int64", (None,)),
        "words": fl.Feature("bytes", (None,)),
    }
    assert [plain(s) for s in dataset] == [
        {**r, "one": r["one"][0], "file": r["file"][0]} for r in records
    ]


def test_declared_features_and_defaults(saved):
    usual = {"x": [1, 2, 3, 4], "y": [1], "raw": [np.int16([1, -2]).tobytes()], "s": ["é".encode()]}
    path = saved(
        w.tfrecord([w.example(usual)] * 100 + [w.example({"x": [1, 2], "raw": usual["raw"]})])
    )
    with pytest.raises(
        fl.DataError, match=r"record 100 at byte \d+: feature 'x': it has 2 values.*None"
    ):
        fl.open(path)[100]
    with pytest.raises(fl.DataError, match=r"record 100 .*feature 'y': it is missing.*default"):
        fl.open(path).select("y")[100]
    features = {"x": fl.Feature("int8", (None, 2)), "y": fl.Feature("float32", default=-1)}
    features |= {"raw": fl.Feature("int16", 2), "s": fl.Feature(str, default="?")}
    dataset = fl.open(path, features=features)
    assert plain(dataset[0]) == {"x": [[1, 2], [3, 4]], "y": 1, "raw": [1, -2], "s": "é"}
    assert plain(dataset[100]) == {"x": [[1, 2]], "y": -1, "raw": [1, -2], "s": "?"}


def test_sequence_examples_and_raw_records(saved):
    frames = [encode(make_image(4, 4, seed)) for seed in range(3)]
    records = [
        w.example(
            {"id": [n]}, {"xy": [[0.5, 1.0]] * n, "t": [[9]] * n, "f": [[f] for f in frames[:n]]}
        )
        for n in (0, 1, 3)
    ]
    path = saved(w.tfrecord(records))
    dataset = fl.open(path)
    assert (dataset.schema["xy"].shape, dataset.schema["t"].shape, dataset[0]["xy"].shape) == (
        (None, 2),
        (None,),
        (0, 2),
    )
    assert dataset.map("f", fl.image.decode())[2]["f"].shape == (3, 4, 4, 3)
    assert [bytes(sample["record"]) for sample in fl.open(path, raw=True)] == records
    with pytest.raises(fl.DataError, match="raw=True"):
        fl.open(saved(w.tfrecord([b"plain text"]), "text"))


def test_damage_is_named_and_skipped(saved):
    file = bytearray(w.tfrecord(w.example({"n": [i]}) for i in range(6)))
    file[30] ^= 1
    file[90 + 20] ^= 1
    loader = fl.Loader(fl.open([saved(b"", "empty"), saved(bytes(file[:-3]))]), 6, on_error="skip")
    assert valid_rows(loader) == [0, 2, 4]
    assert [error.message.split("shard: ")[1] for error in loader.errors] == [
        "record 1 at byte 30: length checksum does not match",
        "record 3 at byte 90: payload checksum does not match",
        "record 5 at byte 150: it is cut short after 27 bytes",
    ]


def test_index_files_select_records_and_stale_ones_are_noticed(saved):
    path = saved(w.tfrecord(w.example({"n": [i]}) for i in range(3)))
    assert len(fl.open(path, index_path=saved(b"0 30\r\n30 30\r\n60 30\r\n", "i"))) == 3
    assert fl.open(path, index_path=saved(b"60 30\n0 30\n", "i")).column("n").tolist() == [0, 2]
    for stale in (b"0 31\n31 31\n62 31\n", b"0 30\n30 30\n"):
        with pytest.raises(fl.DataError, match="is stale"):
            fl.open(path, index_path=saved(stale, "i"))
    with pytest.raises(fl.DataError, match="line 2"):
        fl.open(path, index_path=saved(b"0 30\nx\n", "i"))


def test_real_tfrecords(data):
    imagenet = fl.open(data / "tfrecord/imagenet_schema").map("image/encoded", fl.image.decode())
    assert (
        len(imagenet) == 256
        and imagenet[255]["image/encoded"].shape[0] == imagenet[255]["image/height"]
    )
    assert len(list(fl.open(data / "tfrecord/tfx/tfrecord_sequence"))) == 4500
    assert np.bincount(fl.open(data / "tfrecord/tfx/penguin").column("species")).sum() == 334


def test_recordio(saved):
    assert (
        w.recordio([w.image_record(5, b"abc")]).hex()
        == "0a23d7ce1b00000000000000" + "0000a040" + "00" * 16 + "61626300"
    )
    images = [w.MAGIC, b"1234" + w.MAGIC * 2 + b"5", b"x" + w.MAGIC]
    records = [w.image_record([i, 0.5], image, id=0xCED7230A + i) for i, image in enumerate(images)]
    path = saved(w.recordio(records), "a.rec")
    expected = [
        {"image": image, "label": [i, 0.5], "id": 0xCED7230A + i} for i, image in enumerate(images)
    ]
    offsets = [len(w.recordio(records[:i])) for i in range(3)]
    index = saved(b"".join(b"%d\t%d\n" % (key, offsets[2 - key]) for key in range(3)), "a.idx")
    assert [plain(sample) for sample in fl.open(path, index_path=index)] == expected
    assert [bytes(sample["record"]) for sample in fl.open(path, raw=True)] == records
    listed = saved(
        b"".join(b"%d\t%d.0\tmy cat/1.jpg\n" % (0xCED7230A + i, 9 - i) for i in (2, 0, 1)), "a.lst"
    )
    assert fl.open(path, list_path=listed).column("label").tolist() == [9, 8, 7]


def test_insightface(saved):
    records = [
        w.image_record([4, 6], b""),
        *(w.image_record([i // 2, 9], b"face") for i in range(3)),
    ]
    dataset = fl.open(
        saved(w.recordio([*records, w.image_record([1, 3], b""), w.image_record([3, 4], b"")]))
    )
    assert dataset.column("label").tolist() == [0, 0, 1]


def test_lmdb_equals_liblmdb(tmp_path):
    rng = np.random.default_rng(0)
    values = {
        rng.bytes(rng.integers(1, 300)): rng.bytes(rng.choice([0, 30, 9000])) for _ in range(3000)
    }
    path = w.database(tmp_path / "db", values)
    w.database(path, {b"later": b"transaction"})
    assert [tuple(plain(s).values()) for s in fl.open(path)] == sorted(
        {**values, b"later": b"transaction"}.items()
    )


def test_real_lmdbs(data):
    for folder in ("mmocr/imgs.lmdb", "mmocr/label.lmdb", "tfio/test_lmdb"):
        with (
            lmdb.open(str(data / "lmdb" / folder), readonly=True, lock=False) as env,
            env.begin() as txn,
        ):
            assert [tuple(plain(s).values()) for s in fl.open(data / "lmdb" / folder)] == list(
                txn.cursor()
            )
    with pytest.raises(fl.DataError, match=r"key 'image-000000001': not a Datum \(fl.readers.lmdb"):
        fl.readers.caffe(data / "lmdb/mmocr/imgs.lmdb")


def test_caffe_raw_pixels(tmp_path):
    planes = make_image(2, 4).transpose(2, 0, 1)
    size = w.field(1, 3) + w.field(2, 2) + w.field(3, 4) + w.field(5, -2)
    path = w.database(tmp_path / "bytes", [size + w.field(4, planes.tobytes())])
    assert (
        np.array_equal(fl.open(path)[0]["image"], make_image(2, 4))
        and fl.open(path)[0]["label"] == -2
    )
    assert np.array_equal(fl.open(path, bgr=True)[0]["image"], make_image(2, 4)[..., ::-1])
    floats = w.database(
        tmp_path / "floats", [size + b"".join(w.field(6, float(x)) for x in planes.flat)]
    )
    assert np.array_equal(fl.open(floats, label_available=False)[0]["image"], make_image(2, 4))


def integers(*values, type=2):
    return w.field(
        1, w.field(2, type) + w.field(4 if type == 2 else 10, b"".join(map(w.varint, values)))
    )


def floats(*values):
    return w.field(1, w.field(3, np.float32(values).tobytes()))


@pytest.mark.parametrize(
    ("label_type", "stored", "expected"),
    [
        (0, integers(-3, type=10), -3),
        (1, integers(0, 2), [1, 0, 1]),
        (2, floats(0.5, 2), [0.5, 2]),
        (3, integers(2, 1) + floats(0.5, 0.25), [0, 0.25, 0.5]),
        (4, b"", None),
    ],
)
def test_caffe2(tmp_path, label_type, stored, expected):
    image = w.field(1, w.field(1, 2) + w.field(1, 3) + w.field(2, 3) + w.field(5, b"abcdef"))
    path = w.database(tmp_path / "db", [image + stored + floats(1.5) + integers(1, 2, 3, 4)])
    sample = fl.open(path, label_type=label_type, num_labels=3, additional_inputs=1, bbox=True)[0]
    assert sample["image"].shape == (2, 3, 1)
    label = {} if expected is None else {"label": expected}
    assert plain(sample) == {"image": b"abcdef", **label, "extra_0": [1.5], "bbox": [1, 2, 3, 4]}


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_tar_names(saved, format):
    long = "d" * 90 + "/" + "é" * 40
    members = [
        ("./22.0", None),
        ("./22.0/1.left.png", b"a"),
        ("22.0/._1.cls", b"?"),
        ("22.0/1.cls", b"3\n"),
    ]
    members += [
        ("22.0/1.txt.gz", gzip.compress(b"one")),
        ("README", b"?"),
        ("__meta__/a.txt", b"?"),
    ]
    members += [(f"{long}.txt", b"two"), (f"{long}.cls", b"-1"), (f"{long}.left.png", b"b" * 513)]
    dataset = fl.open(saved(w.tar(members[:7], format) + w.tar(members[7:], format)))
    assert [plain(sample) for sample in dataset] == [
        {"left.png": b"a", "cls": 3, "txt": "one"},
        {"left.png": b"b" * 513, "cls": -1, "txt": "two"},
    ]
    assert long in dataset.source(1)


def test_dalis_tar_options(saved):
    path = saved(
        w.tar(
            [
                ("a.jpg", b"12"),
                ("a.bin", b"\1\0\2\0"),
                ("b.PNG", b"34"),
                ("c.png", b"56"),
                ("c.bin", b""),
            ]
        )
    )
    with pytest.raises(fl.DataError, match=r"\(b\): it has only PNG; field 'jpg'"):
        fl.open(path)[1]
    options = {"ext": ["jpg;png", "bin"], "dtypes": [np.uint8, "int16"]}
    empty = fl.open(
        path, **options, missing_component_behavior="empty", case_sensitive_extensions=False
    )
    assert [tuple(plain(s).values()) for s in empty] == [(b"12", [1, 2]), (b"34", []), (b"56", [])]
    assert len(fl.open(path, **options, missing_component_behavior="skip")) == 2
    with pytest.raises(fl.DataError, match="'b' has no jpg, only PNG"):
        fl.open(path, **options, missing_component_behavior="error")
    index = b"v1.2 3\njpg 512 2 a.jpg bin 1536 4 a.bin\nPNG 2560 2 b.PNG\npng 3584 2 c.png\n"
    assert len(fl.open(path, index_paths=saved(index, "i"))) == 3
    with pytest.raises(fl.DataError, match="stale"):
        fl.open(path, index_paths=saved(index.replace(b"3584", b"9216"), "i"))


def test_real_tars_equal_tarfile(data):
    for path in [*data.glob("webdataset/*/*.tar"), *data.glob("webdataset/*/*.tgz")]:
        with tarfile.open(path) as archive:
            members = [(m.name, archive.extractfile(m).read()) for m in archive if m.isfile()]
        parse = {"cls": int, "gz": lambda b: gzip.GzipFile(fileobj=io.BytesIO(b)).read().decode()}
        expected = [
            parse.get(name.rpartition(".")[2], bytes)(contents) for name, contents in members
        ]
        assert [
            value for sample in fl.open(path) for value in plain(sample).values()
        ] == expected, path


@pytest.mark.parametrize("shards", [1, 5, 40])
def test_small_records_read_in_groups_are_the_right_ones(tmp_path, shards):
    records = np.random.default_rng(0).integers(0, 256, (20_000, 100), dtype=np.uint8)
    for number, part in enumerate(np.split(records, shards)):
        (tmp_path / f"{number:02}").write_bytes(part.tobytes())
    dataset = fl.open(tmp_path, record_bytes=100)
    loader = fl.Loader(
        fl.zip(dataset, dataset[::-1].rename({"record": "other"})), 500, shuffle=True
    )
    for batch in loader:
        assert np.array_equal(batch["record"], records[batch.index])
        assert np.array_equal(batch["other"], records[::-1][batch.index])
    (tmp_path / "00").write_bytes(b"shrunk")
    with pytest.raises(OSError, match=r"00: record \d+"):
        list(loader)
