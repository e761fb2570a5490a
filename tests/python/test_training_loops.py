"""The loader under the habits of training loops: peeks, ranks, threads and padding."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
import torch

import feedline as fl
import writers as w
from support import counting, run_python, valid_rows, write


def shuffled(**options):
    return fl.Loader(counting(40), 4, shuffle=True, **options)


def epochs(count, **options):
    loader = shuffled(**options)
    return [valid_rows(loader) for _ in range(count)]


def peek(loader):
    return valid_rows([next(iter(loader))])


def test_one_peek_between_two_epochs_is_free_and_each_further_one_moves_on():
    order, loader = epochs(7), shuffled()
    assert [peek(loader) for _ in range(4)] == [order[epoch][:4] for epoch in (0, 0, 1, 2)]
    assert valid_rows(loader) == order[3]
    assert (peek(loader), valid_rows(loader)) == (order[4][:4], order[4])
    assert valid_rows(itertools.islice(loader, 2)) == order[5][:8]
    assert (peek(loader), valid_rows(loader)) == (order[6][:4], order[6])


def test_no_peek_moves_one_of_several_ranks():
    ranks = {"rank": 1, "world_size": 2}
    order, loader = epochs(3, **ranks), shuffled(**ranks)
    assert [peek(loader), peek(loader), valid_rows(loader)] == [*[order[0][:4]] * 2, order[0]]
    assert [peek(loader) for _ in range(3)] == [order[1][:4]] * 3
    for _ in range(2):
        with pytest.raises(fl.OptionError, match=r"first batch of epoch 1.*set_epoch"):
            iter(loader)
    for epoch in (2, 1, 0, 2, 2):
        loader.set_epoch(epoch)
        assert peek(loader) == order[epoch][:4]

    loader.set_epoch(1, step=len(loader) - 1)
    assert peek(loader) == valid_rows(loader) == order[1][-4:]


def test_trainers_announce_the_epoch_to_the_sampler():
    order, loader = epochs(4), shuffled()
    batches = iter(loader)
    loader.sampler.set_epoch(3)
    assert valid_rows(batches) == order[3]
    loader.sampler.set_epoch(1, step=2)
    assert valid_rows(loader) == order[1][8:]


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 3, "shuffle": True},
        {"batch_size": 3, "shuffle": "blocks", "rank": 1, "world_size": 3},
        {"batch_size": 3, "last_batch": "drop"},
        {"batch_size": 3, "sampler": fl.weighted(range(1, 21), 10)},
        {"batch_sampler": fl.bucketed(range(20), 3), "rank": 1, "world_size": 2},
    ],
)
def test_set_epoch_skips_steps(options):
    loader = fl.Loader(counting(20), **options)
    _, first, second = ([batch.index.tolist() for batch in loader] for _ in range(3))
    for step in range(len(first) + 1):
        loader.set_epoch(1, step=step)
        assert (loader.epoch, loader.step) == (1, step)
        assert [batch.index.tolist() for batch in loader] == first[step:]
        assert [batch.index.tolist() for batch in loader] == second
    for step in (-1, len(first) + 1):
        with pytest.raises(fl.OptionError, match=f"no step {step}"):
            loader.set_epoch(1, step=step)


def test_skipped_steps_are_not_read():
    read = []
    dataset = counting(400).map(lambda sample: read.append(int(sample["value"])) or sample)
    loader = fl.Loader(dataset, 10, prefetch=1)
    read.clear()
    loader.set_epoch(0, step=30)
    assert next(iter(loader)).index[0] == min(read) == 300


@pytest.fixture
def start_two_ranks(monkeypatch):
    def start():
        monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
        monkeypatch.setattr(torch.distributed, "get_rank", lambda: 1)
        monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 2)

    return start


def test_several_ranks_need_a_word_on_sharing(start_two_ranks):
    made_before = fl.Loader(counting(4), 4)
    shared_too_early = fl.Loader(counting(4), 4, distributed=True)
    start_two_ranks()
    for loader in (made_before, fl.Loader(counting(4), 4)):
        with pytest.raises(fl.OptionError, match=r"2 processes.*distributed=True.*=False"):
            iter(loader)
    with pytest.raises(fl.OptionError, match=r"rank 0 of 1.*make the loader after"):
        iter(shared_too_early)
    assert valid_rows(fl.Loader(counting(4), 4, distributed=True)) == [1, 3]
    for options in ({"distributed": False}, {"rank": 0}, {"world_size": 1}):
        assert valid_rows(fl.Loader(counting(4), 4, **options)) == [0, 1, 2, 3]


def test_looking_for_ranks_does_not_start_jax():
    code = """
        import jax
        list(fl.Loader(fl.readers.python(range(3)), distributed=True))
        print(jax._src.xla_bridge.backends_are_initialized())
    """
    assert run_python(code) == "False"


def test_threads_drain_one_epoch_from_one_iterator():
    loader = fl.Loader(counting(300), 3, shuffle=True)
    with ThreadPoolExecutor(4) as pool:
        for epoch in range(1, 11):
            batches = iter(loader)
            parts = pool.map(valid_rows, [itertools.islice(batches, 101) for _ in range(4)])
            assert sorted(itertools.chain(*parts)) == list(range(300))
            assert (loader.epoch, loader.step) == (epoch, 0)


@pytest.mark.parametrize(
    "read", [lambda ds: list(fl.Loader(ds, 8, num_threads=3)), fl.Dataset.cache]
)
def test_thread_locals_last_as_long_as_their_thread(read):
    local, opened, closed = threading.local(), [], []

    class Handle:
        def __init__(self):
            self.thread = threading.get_native_id()
            opened.append(self.thread)

        def __del__(self):
            closed.append(self.thread)

    def with_handle(sample):
        if not hasattr(local, "handle"):
            local.handle = Handle()
        return sample

    dataset = counting(200).map(with_handle)
    opened.clear()
    read(dataset)
    assert sorted(opened) == sorted(set(opened)) == sorted(closed) != []


def test_a_function_may_ask_where_its_loader_stands():
    code = """
        import faulthandler
        faulthandler.dump_traceback_later(30, exit=True)
        loader = None
        def progress(sample):
            if loader is not None:
                assert loader.step <= len(loader) and loader.epoch <= 1 and not loader.errors
                assert loader.state_dict() and repr(loader) and loader.stats()
            return sample
        with fl.Loader(fl.readers.python(range(200)).map(progress), 8) as loader:
            print(sum(len(batch.index) for batch in loader))
    """
    assert run_python(code) == "200"


@pytest.mark.parametrize("step", ['column("array")', "cache()"])
def test_ctrl_c_once_samples_turn_slow(step, tmp_path):
    np.save(tmp_path / "quick.npy", np.zeros(100_003, np.int64))
    code = f"""
        import signal
        slow = []
        def read_slowly(sample):
            if sample["array"] >= 100 and len(slow) < 100:
                slow.append(sample)
                if len(slow) == 1:
                    os.kill(os.getpid(), signal.SIGINT)
                time.sleep(0.1)
            return sample
        os.sched_setaffinity(0, list(os.sched_getaffinity(0))[:1])
        later = fl.readers.python(range(10_000), fields=["array"]).map(read_slowly)[100:]
        dataset = fl.concat([fl.open(sys.argv[1], rows=True), later])
        try:
            dataset.{step}
        except KeyboardInterrupt:
            print(len(slow))
    """
    assert int(run_python(code, tmp_path / "quick.npy")) < 20


@pytest.mark.parametrize(
    "value",
    [np.int64(2**31), np.int64(-(2**31) - 1), np.uint64(2**32), np.float64(1e39)],
    ids=repr,
)
@pytest.mark.parametrize("ragged", [False, True])
def test_jax_never_narrows_a_value_out_of_range(value, ragged):
    items = [{"id": np.full(1 + i * ragged, value * i, value.dtype)} for i in range(2)]
    loader = fl.Loader(fl.readers.python(items), 2, output="jax")
    with pytest.raises(fl.OptionError, match=r"field 'id'.*jax_enable_x64"):
        list(loader)
    with jax.enable_x64():
        (batch,) = fl.Loader(fl.readers.python(items), 2, output="jax")
        assert np.asarray(batch["id"][1])[0] == value


def test_jax_takes_what_fits():
    items = [{"id": np.int64([2**31 - 1, -(2**31)]), "x": np.float64([0.1, np.inf, np.nan])}]
    (batch,) = fl.Loader(fl.readers.python(items), 1, output="jax")
    assert batch["id"].tolist() == [[2**31 - 1, -(2**31)]]
    np.testing.assert_equal(np.asarray(batch["x"]), np.float32([[0.1, np.inf, np.nan]]))


ROWS = [[7, 8, 9]] * 110 + [[1], [1, 2, 3, 4, 5], [6, 6, 6]]


def two_of(dataset):
    return fl.Feature(dataset.schema["ids"].dtype, (2,))


def from_python(folder):
    return fl.readers.python([{"ids": np.int64(row)} for row in ROWS])


def from_a_function(folder):
    return counting(len(ROWS)).map(lambda sample: {"ids": np.int64(ROWS[sample["value"]])})


def from_tfrecord(folder):
    write(folder, {"a.tfrecord": w.tfrecord(w.example({"ids": row}) for row in ROWS)})
    return fl.open(folder / "a.tfrecord")


def from_npy_files(folder):
    write(folder, {f"{i:03}.npy": w.npy(np.int64(row)) for i, row in enumerate(ROWS)})
    return fl.open(folder).rename({"array": "ids"})


def from_npy_in_a_tar(folder):
    members = [(f"{i:03}.ids", w.npy(np.int64(row))) for i, row in enumerate(ROWS)]
    return fl.open(write(folder, {"a.tar": w.tar(members)})).map("ids", fl.array.decode_npy())


def from_recordio(folder):
    write(folder, {"a.rec": w.recordio([w.image_record(row, b"x") for row in ROWS])})
    return fl.open(folder / "a.rec").select("label").rename({"label": "ids"})


@pytest.mark.parametrize(
    "source",
    [from_python, from_a_function, from_tfrecord, from_npy_files, from_npy_in_a_tar, from_recordio],
)
@pytest.mark.parametrize(
    "view",
    [
        lambda ds: ds,
        lambda ds: fl.concat([ds[:0].map(dict, schema={"ids": two_of(ds)}), ds[:50], ds[50:]]),
        lambda ds: ds.map("ids", fl.array.cast("int32"), fl.array.add(0)),
        lambda ds: ds.map("ids", fl.array.slice(step=-1), fl.array.slice(step=-1)),
        lambda ds: ds.map(lambda sample: sample),
    ],
    ids=["plain", "concat", "cast", "slice", "function"],
)
def test_a_padded_field_may_vary_after_the_first_samples(source, view, tmp_path):
    dataset = view(source(tmp_path))
    *_, last = fl.Loader(dataset, 109, pad={"ids": -1})
    assert last["ids"].tolist() == [row + [-1] * (5 - len(row)) for row in ROWS[109:]]
    assert last["ids_shape"].tolist() == [[3], [1], [5], [3]]
    with pytest.raises(fl.DataError):
        list(fl.Loader(dataset, 109))
