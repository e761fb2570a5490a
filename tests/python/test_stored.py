"""What users stored with earlier releases. The files in stored/ are never rewritten."""

import json
import pickle
import zlib
from pathlib import Path

import numpy as np
import pytest

import changed_defaults as changed
import feedline as fl
from images import encode
from support import counting, write
from test_every_reader import CASES, open_case, write_shard
from videos import write_video
from waveforms import manifest

STORED = Path(__file__).parent / "stored"
RAMP = (np.arange(12 * 16 * 3) * 7 % 256).astype(np.uint8).reshape(12, 16, 3)
ORDERS = {
    "sequential": {"batch_size": 4},
    "shuffled": {"batch_size": 3, "shuffle": True, "rank": 1, "world_size": 2},
    "weighted": {"batch_size": 4, "sampler": fl.weighted(range(20))},
    "bucketed": {"batch_sampler": fl.bucketed(np.arange(20) % 7, 4)},
}


def make_files(folder):
    """Each pixel's level tells where it lies."""
    file = encode(np.arange(256, dtype=np.uint8).reshape(16, 16))
    return fl.open(write(folder, {f"{i % 3}/{i}.png": file for i in range(20)}))


def augmented(dataset):
    crop = fl.image.random_resized_crop(4, interpolation="nearest")
    return dataset.map("image", fl.image.decode("gray"), crop, fl.image.random_flip())


def summary(loader):
    return [[batch.index.tolist(), batch["image"][:, 0, 0, 0].tolist()] for batch in loader]


@pytest.mark.parametrize("order", ORDERS)
def test_a_stored_state_gives_the_same_samples(tmp_path, order):
    stored = json.loads((STORED / "states-1.json").read_text())[order]
    loader = fl.Loader(augmented(make_files(tmp_path)), **ORDERS[order])
    loader.load_state_dict(stored["state"])
    assert summary(loader) == stored["rest"]


def shards(kind, folder):
    for prefix, numbers in {"0": range(7), "1": range(7, 20)}.items():
        write_shard(kind, folder, numbers, prefix)
    return open_case(kind, folder)


def listed(folder):
    write(folder, {"list.txt": "".join(f"{19 - i}.jpg {i}\n" for i in range(20)).encode()})
    return fl.open(folder / "list.txt").select("label")


def arrays(folder):
    for i in range(20):
        np.save(folder / f"{i}.npy", i)
    return fl.open(folder)


def coco(folder):
    images = [{"id": 7 * i % 20, "file_name": f"{i}.png"} for i in range(20)]
    write(folder, {"a.json": json.dumps({"images": images}).encode()})
    return fl.open(folder / "a.json", file_root=folder).select("image_id")


def speech(folder):
    lines = [{"audio_filepath": "a.wav", "duration": i + 1} for i in range(25)]
    write(folder, {"a.json": manifest(*lines)})
    return fl.open(folder / "a.json", min_duration=6).select("duration")


def frames(folder):
    write(folder, [f"{stream}/{i}.jpg" for stream in "ab" for i in range(20)])
    return fl.open(folder, sequence_length=2).select("frame_numbers", "label")


def clips(folder, mode):
    write_video(folder / "a.mp4", 40)
    return fl.open(
        folder, sequence_length=2, clips=mode, clips_per_video=1 if mode == "all" else 20
    ).select("frame_numbers")


def drawn(op):
    return lambda _: fl.readers.python([RAMP] * 20).map("data", op)


def documents():
    return fl.readers.python([np.arange(n, 2 * n) for n in [*range(2, 14)] * 2])


def numpy_draw(sample, rng):
    return {"value": rng.bit_generator.random_raw() % 1000}


SHUFFLED = {"batch_size": 3, "shuffle": True}
DATASETS = {
    **{kind: lambda folder, kind=kind: shards(kind, folder) for kind in CASES},
    **{make.__name__: make for make in (listed, arrays, coco, speech, frames)},
    **{f"{m} clips": lambda f, m=m: clips(f, m) for m in ("all", "random", "uniform")},
    "slice": lambda _: counting(50)[45:5:-2],
    "indices": lambda _: counting(9)[[i * i % 9 for i in range(20)]],
    "shard": lambda _: counting(61).shard(1, 3),
    "split": lambda _: counting(40).split([0.5, 0.5], seed=3)[1],
    "stratified": lambda f: make_files(f).split([0.8], stratify="label")[0].select("label"),
    "concat": lambda _: fl.concat([counting(7), counting(13)]),
    "zip": lambda _: fl.zip(counting(20), counting(20)[::-1].rename({"value": "other"})),
    "mix": lambda _: fl.mix([counting(7), counting(60)[30:]], [1, 2], 20),
    "repeat": lambda _: counting(7).repeat(3),
    "patches": lambda _: documents().patches(2),
    **{
        f"pack {m}": lambda _, m=m: documents().pack("data", length=16, method=m)
        for m in ("best_fit", "concat")
    },
    "array.random_crop": lambda _: documents().map("data", fl.array.random_crop(2)),
    "cache": lambda _: counting(20).cache(),
    "function": lambda _: counting(20).map(numpy_draw, rng=True),
    "random_resize": drawn(fl.image.random_resize(4, 20)),
    "random_crop": drawn(fl.image.random_crop(5, padding=1)),
    "color_jitter": drawn(fl.image.color_jitter(0.4, 0.4, 0.4, 0.1)),
    "random_grayscale": drawn(fl.image.random_grayscale(0.5)),
    "gaussian_blur": drawn(fl.image.gaussian_blur(3)),
    "solarize": drawn(fl.image.solarize(p=0.5)),
    "rand_augment": drawn(fl.image.rand_augment()),
    "random_erasing": drawn(fl.image.random_erasing(value="random")),
    "random_apply": drawn(fl.random_apply([fl.image.random_flip()])),
}
RUNS = {
    **{name: (make, SHUFFLED) for name, make in DATASETS.items()},
    "blocks": (
        lambda _: counting(6000),
        {"batch_size": 3, "shuffle": "blocks", "rank": 2, "world_size": 3},
    ),
    "chunks": (lambda f: shards("parquet", f), {"batch_size": 3, "shuffle": "chunks"}),
    "sampler": (
        lambda _: counting(20),
        {"batch_size": 3, "sampler": lambda epoch: [i * epoch % 20 for i in range(20)]},
    ),
    "batch_sampler": (
        lambda _: counting(20),
        {"batch_sampler": lambda epoch: [[i, i + epoch] for i in range(7)]},
    ),
    "filler": (
        lambda _: counting(20),
        {**SHUFFLED, "last_batch": "pad", "rank": 1, "world_size": 2},
    ),
}


def digest(loader):
    """Of the rest of an epoch and of the next: the first sample numbers, and a checksum of all."""
    numbers, checksum = [], 0
    for batch in (*loader, *loader):
        numbers += batch.index.tolist()
        for rows in (batch.index, batch.valid, *batch.values()):
            checksum = zlib.crc32(b"".join(np.asarray(row).tobytes() for row in rows), checksum)
    return [numbers[:20], checksum]


@pytest.mark.parametrize("run", RUNS)
def test_stored_states_of_every_reader_view_op_and_order(tmp_path, run):
    files = (json.loads(path.read_text()) for path in STORED.glob("states-2*.json"))
    (stored,) = (states[run] for states in files if run in states)
    make, options = RUNS[run]
    loader = fl.Loader(make(tmp_path), **options)
    loader.load_state_dict(stored["state"])
    assert digest(loader) == stored["rest"]


def test_a_stored_dataset_gives_the_same_samples():
    dataset = pickle.loads((STORED / "dataset-1.pickle").read_bytes())
    expected = [
        (4, [42, 39]),
        (2, [42, 45]),
        (0, [15, 12]),
        (1, [0, 3]),
        (5, [18, 21]),
        (3, [12, 15]),
        (1, [42, 45]),
    ]
    samples = map(dataset.sample, range(len(dataset)))
    assert [(sample["y"], sample["crop"][0, :, 0].tolist()) for sample in samples] == expected


@pytest.fixture(scope="module")
def changed_files(tmp_path_factory):
    return changed.make_files(tmp_path_factory.mktemp("changed"))


@pytest.fixture
def stored_datasets(changed_files, monkeypatch):
    """By version and name: a pickle, a state from before its first batch, and its checksums."""
    monkeypatch.chdir(changed_files)
    return {n: pickle.loads((STORED / f"datasets-{n}.pickle").read_bytes()) for n in (1, 2)}


@pytest.mark.parametrize("name", changed.DATASETS)
@pytest.mark.parametrize("version", [1, 2])
def test_no_new_default_changes_a_stored_dataset(stored_datasets, version, name):
    dataset, state, expected = stored_datasets[version][name]
    loader = fl.Loader(pickle.loads(dataset), 1, shuffle=True)
    loader.load_state_dict(state)
    assert changed.checksums(loader) == expected


@pytest.mark.parametrize(
    ("name", "make", "argument"),
    [
        ("short video", changed.clips, {"short": "skip"}),
        ("zip", changed.twins, {"match": "position"}),
        (
            "split of clips",
            lambda **group: changed.clips(short="skip")[:12].split([0.5, 0.5], **group)[0],
            {"group": False},
        ),
    ],
)
def test_a_state_resumes_with_the_argument_that_its_error_names(
    stored_datasets, name, make, argument
):
    _, state, expected = stored_datasets[1][name]
    with pytest.raises(fl.OptionError, match=f"{next(iter(argument))}="):
        fl.Loader(make(), 1, shuffle=True).load_state_dict(state)
    loader = fl.Loader(make(**argument), 1, shuffle=True)
    loader.load_state_dict(state)
    assert changed.checksums(loader) == expected


def test_a_stored_record_reader_goes_on(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"records": b"abcdefgh"}))
    reader = fl.compat.FixedLengthRecordReader(2)
    reader.restore_state((STORED / "record-reader-1.state").read_bytes())
    assert reader.read(fl.compat.FilenameQueue([]))[1] == b"cd"
