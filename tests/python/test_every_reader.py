"""What every container must do. Sample i of each holds the number i."""

import gzip
import io
import itertools
import pickle
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

import feedline as fl
import writers as w
from support import run_python, valid_rows

pytestmark = pytest.mark.filterwarnings("ignore::feedline.DataWarning")


class Case(NamedTuple):
    name: str
    # The file's bytes, or for an LMDB its values.
    write: Callable
    number: Callable
    options: tuple = ()
    # Whether a changed byte of a sample is noticed.
    checks_payload: bool = False


def rows(numbers):
    return np.repeat(np.uint8(numbers), 6).reshape(-1, 2, 3)


def tar_of(numbers):
    return w.tar((f"{i}.cls", b"%d" % i) for i in numbers)


def examples(numbers):
    return w.tfrecord(w.example({"n": [i]}) for i in numbers)


def table_of(write):
    def contents(numbers):
        sink = io.BytesIO()
        write(pa.table({"label": numbers}), sink)
        return sink.getvalue()

    return contents


def label(sample):
    return sample["label"]


def first_of(name):
    return lambda sample: sample[name].flat[0]


CASES = {
    "tfrecord": Case("a", examples, lambda s: s["n"], checks_payload=True),
    "tfrecord.gz": Case(
        "a", lambda ns: gzip.compress(examples(ns)), lambda s: s["n"], checks_payload=True
    ),
    "mxnet": Case(
        "a.rec",
        lambda ns: w.recordio(w.image_record(i, b"ab" * 2 + w.MAGIC * (i % 3)) for i in ns),
        label,
    ),
    "webdataset": Case("a.tar", tar_of, lambda s: s["cls"]),
    "webdataset.gz": Case(
        "a.tgz", lambda ns: gzip.compress(tar_of(ns)), lambda s: s["cls"], checks_payload=True
    ),
    "lmdb": Case("a.mdb", lambda ns: [bytes([i]) * 9 for i in ns], lambda s: s["value"][:1].sum()),
    "caffe": Case("a.mdb", lambda ns: [w.field(4, b"jpeg") + w.field(5, i) for i in ns], label),
    "caffe2": Case(
        "a.mdb",
        lambda ns: [
            w.field(1, w.field(2, 4) + w.field(6, b"jpeg"))
            + w.field(1, w.field(2, 2) + w.field(4, i))
            for i in ns
        ],
        label,
    ),
    "numpy": Case("a.npy", lambda ns: w.npy(rows(ns)), first_of("array"), (("rows", True),)),
    "numpy.npz": Case(
        "a.npz",
        lambda ns: w.npz(np.savez_compressed, x=rows(ns)),
        first_of("x"),
        (("rows", True),),
        True,
    ),
    "fixed_length": Case(
        "a", lambda ns: rows(ns).tobytes(), first_of("record"), (("record_bytes", 6),)
    ),
    "idx": Case("a", lambda ns: w.idx(rows(ns)), first_of("array")),
    "holo": Case("a.holo", lambda ns: w.holo(rows(ns)), first_of("frame")),
    "csv": Case(
        "a.csv", lambda ns: b"x,y\n" + b"".join(b"%d,1\n" % i for i in ns), first_of("data")
    ),
    "parquet": Case("a.parquet", table_of(parquet.write_table), label),
    "arrow": Case("a.arrow", table_of(feather.write_feather), label),
    "jsonl": Case("a.jsonl", lambda ns: b"".join(b'{"label": %d}\n' % i for i in ns), label),
    "libsvm": Case(
        "a",
        lambda ns: b"".join(b"%d 1:1\n" % i for i in ns),
        label,
        (("zero_based", False), ("num_features", 1)),
    ),
}


@pytest.fixture(params=CASES)
def kind(request):
    return request.param


def write_shard(kind, folder, numbers, prefix=""):
    path, contents = folder / (prefix + CASES[kind].name), CASES[kind].write(list(numbers))
    if isinstance(contents, list):
        return w.database(path, contents)
    path.write_bytes(contents)
    return path


def open_case(kind, path, detect=False, **options):
    return fl.open(
        path, None if detect else kind.partition(".")[0], **dict(CASES[kind].options), **options
    )


def numbers_in(kind, dataset):
    return [int(CASES[kind].number(sample)) for sample in dataset]


@pytest.fixture
def shards(kind, tmp_path):
    for prefix, numbers in {"0": range(7), "1": range(7, 8), "2": range(8, 20)}.items():
        write_shard(kind, tmp_path, numbers, prefix)
    return tmp_path


def test_is_detected_and_read_in_order_without_writing_beside_it(kind, shards):
    before = sorted(shards.iterdir())
    for path in (shards, shards / "*", before):
        dataset = open_case(kind, path, detect=True)
        assert dataset.schema == open_case(kind, path).schema
        assert numbers_in(kind, dataset) == list(range(20))
    assert dataset.source(8).startswith(str(before[2]))
    assert sorted(shards.iterdir()) == before


def test_ranks_resuming_and_pickling(kind, shards):
    dataset = pickle.loads(pickle.dumps(open_case(kind, shards)))
    first = fl.Loader(dataset, 4, shuffle=True)
    batches = list(itertools.islice(first, 2))
    for rank in range(3):
        loader = fl.Loader(dataset, 3, shuffle=True, rank=rank, world_size=3)
        loader.load_state_dict(first.state_dict())
        batches += loader
    assert sorted(valid_rows(batches)) == list(range(20)) != valid_rows(batches)
    for batch in batches:
        samples = [
            {name: values[row] for name, values in batch.items()} for row in range(len(batch.index))
        ]
        assert numbers_in(kind, samples) == batch.index.tolist()


def test_samples_per_shard_puts_off_the_other_shards(kind, shards):
    assert numbers_in(kind, open_case(kind, shards, samples_per_shard=[7, 1, 12])) == list(
        range(20)
    )
    wrong = open_case(kind, shards, samples_per_shard=7)
    assert numbers_in(kind, wrong[:7]) == list(range(7))
    with pytest.raises(
        fl.Error, match=rf"1{CASES[kind].name}: it has 1 samples, but samples_per_shard says 7"
    ):
        list(fl.Loader(wrong, 4, on_error="skip"))


def test_the_cache_never_decides_the_result(kind, tmp_path, cache_folder):
    path = write_shard(kind, tmp_path, range(5))
    open_case(kind, path)
    for entry in cache_folder.iterdir():
        entry.write_bytes(b"\xff" + entry.read_bytes()[1:])
    assert numbers_in(kind, open_case(kind, path)) == list(range(5))
    path.unlink()
    write_shard(kind, tmp_path, range(3, 9))
    assert numbers_in(kind, open_case(kind, path)) == list(range(3, 9))
    fl.configure(cache="/dev/null/nowhere")
    assert numbers_in(kind, open_case(kind, path)) == list(range(3, 9))


def salvage(kind, path):
    """The numbers that can be read, and whether an error that names the file was raised."""
    numbers, errors = [], []
    try:
        dataset = open_case(kind, path)
        for index in range(len(dataset)):
            try:
                numbers.append(CASES[kind].number(dataset[index]))
            except fl.DataError as error:
                errors.append(error)
    except fl.DataError as error:
        errors.append(error)
    except KeyError:
        return numbers, True  # A changed name is another field.
    assert all(path.name in str(error) for error in errors)
    return numbers, bool(errors)


def interesting_offsets(contents):
    """Every byte, but of long runs of zeros only the ends and a few between."""
    return [
        at for at in range(len(contents)) if any(contents[max(0, at - 3) : at + 3]) or at % 256 == 0
    ]


def test_a_cut_at_any_byte_loses_only_the_tail(kind, tmp_path):
    fl.configure(cache="/dev/null/nowhere")
    path = write_shard(kind, tmp_path, range(3))
    contents, silent = path.read_bytes(), set()
    for length in interesting_offsets(contents):
        path.write_bytes(contents[:length])
        numbers, noticed = salvage(kind, path)
        assert numbers == list(range(len(numbers))), length
        if not noticed and len(numbers) < 3:
            silent.add(length)
    # Without a count or an end mark, a cut between records cannot be seen.
    if kind not in ("csv", "jsonl", "libsvm"):
        most = {"tfrecord": 3, "mxnet": 3, "fixed_length": 3, "webdataset": 0}
        assert len(silent) <= most.get(kind, 1)


def test_a_flipped_byte_never_costs_the_other_records(kind, tmp_path):
    fl.configure(cache="/dev/null/nowhere")
    path = write_shard(kind, tmp_path, range(3))
    contents = path.read_bytes()
    for at, mask in itertools.product(interesting_offsets(contents), (0x04, 0x80)):
        path.write_bytes(contents[:at] + bytes([contents[at] ^ mask]) + contents[at + 1 :])
        numbers, noticed = salvage(kind, path)
        if kind in ("parquet", "arrow"):
            assert noticed or len(numbers) == 3, at
        if CASES[kind].checks_payload:
            assert set(numbers) <= {0, 1, 2} and (noticed or len(numbers) == 3), at
        if kind in ("tfrecord", "mxnet", "webdataset", "fixed_length"):
            assert len(set(numbers) & {0, 1, 2}) >= 2 and (noticed or len(numbers) == 3), at


@pytest.mark.parametrize(
    "name", ["a.tfrecord", "a.rec", "a.npy", "a.tar", "a.holo", "data.mdb", "a.csv"]
)
def test_a_git_lfs_pointer_is_named(tmp_path, name):
    (tmp_path / name).write_text(
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
    )
    with pytest.raises(fl.DataError, match=f"{name}: .*Git LFS pointer"):
        fl.open(tmp_path / name)


def test_more_shards_than_descriptors(tmp_path):
    for i in range(300):
        (tmp_path / f"{i:03}").write_bytes(gzip.compress(examples([i])) if i % 2 else examples([i]))
    code = """
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        loader = fl.Loader(fl.open(sys.argv[1]), 50, shuffle=True)
        print(all((batch["n"] == batch.index).all() for _ in range(2) for batch in loader))
    """
    assert run_python(code, tmp_path) == "True"


def test_a_stream_that_outgrows_the_cache_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress(bytes(1 << 20)) * 80)
    fl.configure(cache_bytes="1MiB")
    with pytest.raises(fl.Error, match="inflates to more than cache_bytes"):
        fl.readers.fixed_length(tmp_path / "a", record_bytes=8, encoding="GZIP")


def test_images_win_over_the_files_beside_them(tmp_path):
    (tmp_path / "cat").mkdir()
    for name, contents in {"cat/a.jpg": b"x", "all.tar": tar_of([1, 2]), "a.csv": b"1,2\n"}.items():
        (tmp_path / name).write_bytes(contents)
    assert list(fl.open(tmp_path).schema) == ["image", "label"]


def test_zstd(tmp_path):
    frame = bytes.fromhex("28b52ffd0458610000612c620a312c320a332c340ae1b3cb2e")
    (tmp_path / "a").write_bytes(frame)
    assert fl.open(tmp_path / "a").column("data").tolist() == [[1, 2], [3, 4]]
    (tmp_path / "a").write_bytes(frame[:-1])
    with pytest.raises(fl.DataError, match="cut short"):
        fl.readers.csv(tmp_path / "a").column("data")
