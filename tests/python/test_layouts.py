"""What `fl.open` makes of folders: well-known datasets as they lie after unpacking, and others."""

import gzip
import json
import lzma
import pickle
import struct

import numpy as np
import pytest

import feedline as fl
import writers
from images import encode, make_image
from support import write
from videos import write_video
from waveforms import stored, waveform

PNG = encode(make_image(8, 8))
JPEG = encode(make_image(8, 8), "JPEG")
PARQUET = b"PAR1\x15\x04\x15\x10" + bytes(40) + b"PAR1"


def names(ds, root):
    return [ds.source(i).removeprefix(f"{root}/") for i in range(len(ds))]


def labels(ds):
    return ds.column("label").tolist()


def shard(*keys):
    return writers.tar(
        [(f"{key}.{end}", file) for key in keys for end, file in [("jpg", JPEG), ("cls", b"1")]]
    )


def coco(*files):
    images = [{"id": i, "file_name": name, "width": 8, "height": 8} for i, name in enumerate(files)]
    box = {"id": 1, "image_id": 0, "category_id": 18, "bbox": [1, 2, 3, 4], "iscrowd": 0}
    categories = [{"id": 1, "name": "person"}, {"id": 18, "name": "dog"}]
    document = {"info": {}, "images": images, "annotations": [box], "categories": categories}
    return json.dumps(document).encode()


def test_imagenet(tmp_path):
    wnids = ["n01440764", "n01443537", "n01484850"]
    files = {
        "ILSVRC2012_devkit_t12/data/meta.mat": b"MATLAB 5.0 MAT-file",
        "ILSVRC2012_devkit_t12/evaluation/demo_eval.m": b"% demo",
        "ILSVRC2012_devkit_t12/readme.txt": b"",
        "ILSVRC2012_img_train.tar": writers.tar([(f"{wnid}.tar", b"") for wnid in wnids]),
        "meta.bin": b"PK\3\4",
        "test/ILSVRC2012_test_00000001.JPEG": JPEG,
        "test/ILSVRC2012_img_test.tar": writers.tar([("ILSVRC2012_test_00000001.JPEG", JPEG)]),
        "val/valprep.sh": b"mkdir",
        **{f"val/{wnid}/ILSVRC2012_val_0000000{i}.JPEG": JPEG for i, wnid in enumerate(wnids[1:])},
    }
    for wnid in wnids:
        files[f"train/{wnid}/{wnid}_18.JPEG"] = JPEG
        files[f"train/{wnid}.tar"] = writers.tar([(f"{wnid}_18.JPEG", JPEG)])
    write(tmp_path, files)

    with pytest.raises(fl.OptionError, match=r"splits test, train, val: .* split='train'"):
        fl.open(tmp_path)
    assert (
        labels(fl.open(tmp_path / "train")) == labels(fl.open(tmp_path, split="train")) == [0, 1, 2]
    )
    val = pickle.loads(pickle.dumps(fl.open(tmp_path, split="validation")))
    assert (labels(val), val.metadata["classes"]) == ([1, 2], wnids)
    test = fl.open(tmp_path, split="test")
    assert (names(test, tmp_path), list(test.schema)) == (
        ["test/ILSVRC2012_test_00000001.JPEG"],
        ["image"],
    )


def test_tiny_imagenet(tmp_path):
    files = ["train/n1/images/n1_0.JPEG", "train/n1/n1_boxes.txt", "train/n2/images/n2_0.JPEG"]
    write(tmp_path, [*files, "val/images/val_0.JPEG", "val/val_annotations.txt", "wnids.txt"])
    train = fl.open(tmp_path, split="train")
    assert (labels(train), train.metadata["classes"]) == ([0, 1], ["n1", "n2"])
    assert list(fl.open(tmp_path, split="val").schema) == ["image"]


def test_coco(tmp_path):
    files = {
        "annotations/captions_train2017.json": b'{"info": {}, "images": [], "annotations": []}',
        "annotations/instances_train2017.json": coco("000000000009.jpg", "000000000025.jpg"),
        "annotations/instances_val2017.json": coco("000000000139.jpg"),
        "annotations_trainval2017.zip": b"PK\3\4",
        "train2017.zip": b"PK\3\4",
        "train2017/000000000009.jpg": JPEG,
        "train2017/000000000025.jpg": JPEG,
        "val2017/000000000139.jpg": JPEG,
    }
    write(tmp_path, files)
    with pytest.raises(fl.OptionError, match="splits train2017, val2017: choose one"):
        fl.open(tmp_path)
    for train in (
        fl.open(tmp_path, split="train"),
        fl.open(tmp_path / "annotations/instances_train2017.json"),
    ):
        assert [sample["boxes"].tolist() for sample in train] == [[[1, 2, 3, 4]], []]
    assert labels(fl.open(tmp_path / "train2017")) == [0, 0]


def test_cifar(tmp_path):
    records = np.random.default_rng(0).integers(0, 10, (6, 2, 3073), np.uint8)
    batches = [*(f"data_batch_{i}.bin" for i in range(1, 6)), "test_batch.bin"]
    files = {
        f"cifar-10-batches-bin/{name}": rows.tobytes()
        for name, rows in zip(batches, records, strict=True)
    }
    files["cifar-10-batches-bin/batches.meta.txt"] = b"airplane\nautomobile\n"
    files["cifar-10-batches-bin/readme.html"] = b"<meta HTTP-EQUIV='REFRESH'>"
    write(tmp_path, {**files, "cifar-10-binary.tar.gz": gzip.compress(writers.tar(files.items()))})
    train = fl.open(tmp_path / "cifar-10-batches-bin/data_batch_*.bin", record_bytes=3073)
    assert np.array_equal(train.column("record"), records[:5].reshape(10, -1))
    assert len(fl.open(tmp_path, record_bytes=3073)) == 12
    with pytest.raises(fl.DataError, match=r"6 \.bin"):
        fl.open(tmp_path)


def test_cifar_100_as_images_has_a_class_named_train(tmp_path):
    classes = ["apple", "tractor", "train", "trout"]
    write(tmp_path, [f"{split}/{name}/0001.png" for split in ("train", "test") for name in classes])
    for ds in fl.open(tmp_path / "train"), fl.open(tmp_path, split="test"):
        assert (labels(ds), ds.metadata["classes"]) == ([0, 1, 2, 3], classes)


def test_mnist(tmp_path):
    digits = np.random.default_rng(0).integers(0, 256, (5, 28, 28), np.uint8)
    arrays = {"images-idx3": digits, "labels-idx1": np.arange(5, dtype=np.uint8)}
    files = {
        f"MNIST/raw/{split}-{name}-ubyte": writers.idx(array[rows])
        for split, rows in [("train", slice(3)), ("t10k", slice(3, 5))]
        for name, array in arrays.items()
    }
    raw = (
        write(tmp_path, files | {f"{name}.gz": gzip.compress(file) for name, file in files.items()})
        / "MNIST/raw"
    )
    for ending in "", ".gz":
        images = fl.open(raw / f"t10k-images-idx3-ubyte{ending}").rename({"array": "image"})
        ds = fl.zip(
            images, fl.open(raw / f"t10k-labels-idx1-ubyte{ending}").rename({"array": "label"})
        )
        assert np.array_equal(ds.column("image"), digits[3:]) and labels(ds) == [3, 4]


def test_cityscapes(tmp_path):
    splits = {"aachen": "train", "bochum": "train", "frankfurt": "val", "berlin": "test"}
    files = ["README", "license.txt", "gtFine_trainvaltest.zip", "leftImg8bit_trainvaltest.zip"]
    for city, split in splits.items():
        stem = f"{split}/{city}/{city}_000000_000019"
        files.append(f"leftImg8bit/{stem}_leftImg8bit.png")
        ends = "color.png", "instanceIds.png", "labelIds.png", "polygons.json"
        files += [f"gtFine/{stem}_gtFine_{end}" for end in ends]
    write(tmp_path, files)
    with pytest.raises(fl.OptionError, match="test, train, val lie one folder further down"):
        fl.open(tmp_path)
    images = fl.open(tmp_path / "leftImg8bit", split="train")
    masks = fl.open(tmp_path / "gtFine", split="train", file_filters="*_labelIds.png", field="mask")
    pairs = fl.zip(images.select("image"), masks.select("mask"))
    assert [bytes(sample["mask"]).decode() for sample in pairs] == [
        f"gtFine/train/{city}/{city}_000000_000019_gtFine_labelIds.png"
        for city in ("aachen", "bochum")
    ]
    assert len(fl.open(tmp_path / "leftImg8bit/val")) == 1


def test_kinetics(tmp_path):
    video = write_video(tmp_path / "a.mp4", 16, size=(16, 16)).read_bytes()
    clips = [
        "train/abseiling/0wR5jVB-WPk_000417_000427",
        "train/air drumming/03V2idM7_KY_000003_000013",
    ]
    clips += ["val/air drumming/-VtLx-mcPds_000012_000022", "test/--6bJUbfpnQ_000017_000027"]
    clips += ["replacement/replacement_for_corrupted_k400/1ZO9cTzJe9M_000001_000011"]
    files = {f"{name}.mp4": video for name in clips}
    files["annotations/train.csv"] = b"label,youtube_id,time_start\nabseiling,0wR5jVB-WPk,417\n"
    files["test/part_0.tar.gz"] = gzip.compress(
        writers.tar([("./--6bJUbfpnQ_000017_000027.mp4", video)])
    )
    root = write(tmp_path / "k400", files)
    for open_root in fl.open, fl.readers.video:
        with pytest.raises(fl.OptionError, match="splits replacement, test, train, val"):
            open_root(root)
    assert [labels(fl.open(root, split=split)) for split in ("train", "val")] == [[0, 1], [1]]
    assert labels(fl.readers.video(root, split="val")) == [1]
    assert list(fl.open(root, split="test")[0]) == ["frames", "frame_numbers", "timestamps"]


def test_librispeech(tmp_path):
    flac = stored(waveform(1600), 16000, "FLAC")
    chapters = [
        "train-clean-100/103/1240",
        "train-clean-100/19/198",
        "train-other-500/20/205",
        "dev-clean/84/121123",
    ]
    files = dict.fromkeys(
        ["BOOKS.TXT", "CHAPTERS.TXT", "LICENSE.TXT", "README.TXT", "SPEAKERS.TXT"], b";"
    )
    for chapter in chapters:
        stem = f"{chapter}/{'-'.join(chapter.split('/')[1:])}"
        files |= {f"{stem}-0000.flac": flac, f"{stem}-0001.flac": flac, f"{stem}.trans.txt": b"A"}
    root = write(tmp_path / "LibriSpeech", files)
    ds = fl.open(root / "train-clean-100")
    assert (labels(ds), ds.metadata["classes"]) == ([0, 0, 1, 1], ["103", "19"])
    assert ds.map("audio", fl.audio.decode())[0]["audio"].shape == (1600,)
    assert labels(fl.open(root, split="train-other-500")) == [2, 2]
    assert labels(fl.open(root, split="dev")) == [3, 3]
    for split in None, "train", "train-clean-360":
        with pytest.raises(fl.OptionError, match="dev-clean, train-clean-100, train-other-500"):
            fl.open(root, split=split)


@pytest.mark.parametrize("output_format", ["webdataset", "files", "tfrecord"])
def test_img2dataset(tmp_path, output_format):
    files = {}
    for number in "00000", "00001":
        members = {
            f"{number}000{i}.{end}": file
            for i in range(2)
            for end, file in [("jpg", JPEG), ("json", b"{}"), ("txt", b"a cat")]
        }
        files |= {f"{number}.parquet": PARQUET, f"{number}_stats.json": b'{"count": 2}'}
        files |= {
            "webdataset": {f"{number}.tar": writers.tar(members.items())},
            "files": {f"{number}/{name}": file for name, file in members.items()},
            "tfrecord": {
                f"{number}.tfrecord": writers.tfrecord([writers.example({"jpg": [JPEG]})] * 2)
            },
        }[output_format]
    ds = fl.open(write(tmp_path, files))
    assert [bytes(file) for file in ds.column("image" if output_format == "files" else "jpg")] == [
        JPEG
    ] * 4


def test_a_folder_above_a_root_is_no_class_folder(data):
    with pytest.raises(fl.DataError, match=r"no folder of classes.* VOC dataset: open .*datumaro"):
        fl.open(data / "voc")
    assert len(fl.readers.file(data / "voc")) > 0


@pytest.mark.parametrize(
    "files",
    [
        {"valid/a.jpg": b"", "valid/_annotations.coco.json": coco("a.jpg")},
        {
            "val2017/a.jpg": b"",
            "annotations/captions_val2017.json": b"{}",
            "annotations/instances_train2017.json": coco("b.jpg"),
            "annotations/instances_val2017.json": coco("a.jpg"),
        },
    ],
)
def test_the_root_of_a_coco_dataset(tmp_path, files):
    dataset = fl.open(write(tmp_path, files), split="val")
    assert dataset.source(0).endswith("/a.jpg") and "boxes" in dataset[0]


@pytest.mark.parametrize(
    ("files", "layout"),
    [
        (dict.fromkeys(["obj.data", "obj_train_data/a.jpg", "obj_train_data/a.txt"], b""), "YOLO"),
        ({"images/a.jpg": b"", "result.json": coco("a.jpg")}, "COCO"),
        ({"x/a.wav": b"", "x/metadata.jsonl": b'{"file_name": "a.wav"}'}, "Hugging Face"),
        (dict.fromkeys(["images/a.jpg", "masks/a.png"], b""), "images and their masks"),
    ],
)
def test_other_annotated_roots(tmp_path, files, layout):
    with pytest.raises(fl.DataError, match=f"no folder of classes.*{layout}"):
        fl.open(write(tmp_path, files))


@pytest.mark.parametrize(
    "folders",
    [
        ["train"],
        ["Training", "Testing"],
        ["train2017", "val2017"],
        ["cars_test", "cars_train"],
        ["train_256", "val_256"],
    ],
)
def test_a_folder_of_splits_needs_split(tmp_path, folders):
    write(tmp_path, [f"{folder}/{name}/1.jpg" for folder in folders for name in ("cat", "dog")])
    with pytest.raises(fl.OptionError, match=f"splits {', '.join(sorted(folders))}: .*split="):
        fl.open(tmp_path)
    assert labels(fl.open(tmp_path, split="train")) == [0, 1]
    assert fl.readers.file(tmp_path).metadata["classes"] == sorted(folders)


@pytest.mark.parametrize(
    "folders",
    [
        ["car", "train"],
        ["invalid", "valid"],
        ["bullet_train", "test_tube"],
        ["test_negative", "test_positive"],
        ["test1", "test2"],
        ["test", "train", "tree"],
        ["images", "text"],
    ],
)
def test_classes_that_are_named_a_little_like_splits(tmp_path, folders):
    write(tmp_path, [f"{folder}/1.jpg" for folder in folders])
    assert fl.open(tmp_path).metadata["classes"] == folders


def test_splits_of_shards(tmp_path):
    write(
        tmp_path,
        {"train/0.tar": shard("a", "b"), "train/1.tar": shard("c"), "val/0.tar": shard("d")},
    )
    for format in None, "webdataset":
        assert [len(fl.open(tmp_path, format, split=split)) for split in ("train", "val")] == [3, 1]
        with pytest.raises(fl.OptionError, match="splits train, val"):
            fl.open(tmp_path, format)
    assert len(fl.open(tmp_path / "*")) == 4


def test_options_beside_split(tmp_path):
    write(
        tmp_path,
        ["train/train/a/1.jpg", "train/train/b/2.jpg", "train/train/c/3.jpg", "val/c/4.jpg"],
    )
    assert labels(fl.open(tmp_path, split="train")) == [0, 1, 2]
    assert labels(fl.open(tmp_path, split="val", dir_filters="[bc]")) == [1]
    assert labels(fl.open(tmp_path, split="val", classes=["c"])) == [0]
    assert labels(fl.open(tmp_path, files=["val/c/4.jpg"], labels=[7])) == [7]
    for path, options, message in [
        (tmp_path, {"split": "test"}, "no split 'test': choose one of train, val"),
        (tmp_path / "val", {"split": "val"}, "no folders of splits"),
        (tmp_path / "val/c/4.jpg", {"split": "val"}, "needs one folder"),
        (tmp_path, {"split": "val", "config": "en"}, "no configurations"),
    ]:
        with pytest.raises(fl.OptionError, match=message):
            fl.open(path, **options)


SHARDS = {
    "tar": shard("a", "b"),
    "tfrecord": writers.tfrecord([writers.example({"n": [1]})] * 2),
    "rec": writers.recordio([writers.image_record(1.0, JPEG)] * 2),
    "csv": b"1,2\n3,4\n",
}


@pytest.mark.parametrize("ending", SHARDS)
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("stray", ["sheet.png", "assets/teaser.jpg", "a-sample.wav"])
def test_an_image_among_shards_is_no_dataset(tmp_path, ending, count, stray):
    write(tmp_path, {f"part-{i}.{ending}": SHARDS[ending] for i in range(count)} | {stray: PNG})
    assert len(fl.open(tmp_path)) == 2 * count


@pytest.mark.parametrize(
    "others",
    [
        {"download.tar": writers.tar([("photos/a.jpg", JPEG)])},
        {"download.zip": b"PK\3\4", "download.tar.gz": b"<html>"},
        {"labels.csv": b"a.jpg,1\n"},
        {"a.npy": writers.npy([1]), "a.xml": b"<annotation/>"},
    ],
)
def test_what_lies_beside_one_image_is_no_dataset(tmp_path, others):
    assert names(fl.open(write(tmp_path, {"a.jpg": JPEG} | others)), tmp_path) == ["a.jpg"]


def test_an_image_among_videos_or_unknown_files(tmp_path):
    write_video(tmp_path / "videos/cat/a.mp4", 16, size=(16, 16))
    write(
        tmp_path,
        {"videos/sheet.png": PNG, "bin/sheet.png": PNG, "bin/0.bin": b"\1", "bin/1.bin": b"\2"},
    )
    assert "frames" in fl.open(tmp_path / "videos").schema
    with pytest.raises(fl.DataError, match=r"0\.bin: cannot tell"):
        fl.open(tmp_path / "bin")


def test_no_image_is_left_out_for_its_format(tmp_path):
    avif = b"\0\0\0\x1cftypavif" + bytes(20)
    files = {"a.jpg": JPEG, "b.avif": avif, "c.HEIC": avif.replace(b"avif", b"heic"), "d.jpe": JPEG}
    ds = fl.open(write(tmp_path, files | {"a.xmp": b"", "old.zip": b"", "theme.mp3": b""}))
    assert names(ds, tmp_path) == list(files)
    decoded = ds.map("image", fl.image.decode())
    assert decoded[3]["image"].shape == (8, 8, 3)
    for index, format in (1, "AVIF"), (2, "HEIC"):
        with pytest.raises(fl.DataError, match=format):
            decoded[index]


def test_a_folder_of_audio(tmp_path):
    formats = {
        "a.wav": ["WAV"],
        "b.mp3": ["MP3"],
        "c.opus": ["OGG", "OPUS"],
        "d.sph": ["NIST"],
        "e.aiff": ["AIFF"],
    }
    write(
        tmp_path, {name: stored(waveform(8000), 8000, *format) for name, format in formats.items()}
    )
    ds = fl.open(write(tmp_path, {"cover.jpg": JPEG}))
    assert (names(ds, tmp_path), ds.metadata["ignored_files"]) == (list(formats), {".jpg": 1})
    assert [len(sample["audio"]) for sample in ds.map("audio", fl.audio.decode())] == [8000] * 5
    for path in "b.mp3", "*.wav":
        assert list(fl.open(tmp_path / path).schema) == ["audio", "label"]

    write(tmp_path, {f"{name}.png": PNG for name in formats})
    with pytest.raises(fl.DataError, match=r"6 images and 5 audio files.*file_filters"):
        fl.open(tmp_path)


def test_a_shard_that_cannot_be_inflated_is_a_bad_sample(tmp_path):
    write(
        tmp_path,
        {
            "0.tar": shard("a"),
            "1.tar.xz": lzma.compress(shard("b")),
            "0.tar.xz": lzma.compress(shard("a")),
        },
    )
    ds = fl.open(tmp_path)
    assert len(ds) == 2
    with pytest.raises(fl.DataError, match=r"1\.tar\.xz.* xz data"):
        ds[1]


def test_leftovers_among_shards_are_no_shards(tmp_path):
    records = SHARDS["tfrecord"]
    files = {
        "train-0": records,
        "train-0.gz": gzip.compress(records),
        "train-1.gz": gzip.compress(records),
    }
    write(tmp_path, files | {"download.tar": writers.tar(files.items()), "download.zip": b"PK\3\4"})
    assert fl.open(tmp_path).column("n").ravel().tolist() == [1] * 4


def test_formats_without_a_reader_are_named(tmp_path):
    write(tmp_path, {"a.avro": b"Obj\x01\x00"})
    with pytest.raises(fl.DataError, match="it is an Avro file"):
        fl.open(tmp_path / "a.avro")
    with pytest.raises(fl.OptionError, match="'avro': Feedline has no reader"):
        fl.open(tmp_path, format="avro")
    with pytest.raises(fl.OptionError, match="format='webdataset'"):
        fl.open(tmp_path, format="tar")

    mp3 = stored(waveform(800), 8000, "MP3")
    for file in mp3, b"ID3\3\0\0" + struct.pack(">I", 0) + mp3:
        with pytest.raises(fl.DataError, match="it is MP3 audio"):
            fl.open(write(tmp_path, {"a.jpg": file}) / "a.jpg").map("image", fl.image.decode())[0]
