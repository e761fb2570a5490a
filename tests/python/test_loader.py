import itertools
import json
import shutil
import time
import warnings

import jax
import numpy as np
import pytest
import torch

import feedline as fl
from images import encode, make_image
from support import counting, valid_rows, write


def order(epoch, size=20, **options):
    loader = fl.Loader(counting(size), 4, shuffle=True, **options)
    loader.set_epoch(epoch)
    return valid_rows(loader)


@pytest.mark.parametrize("last_batch", ["partial", "pad"])
@pytest.mark.parametrize(("size", "ranks", "batch_size"), [(150, 8, 2), (26, 4, 6), (3, 8, 4)])
def test_ranks_take_equal_steps_and_each_sample_once(size, ranks, batch_size, last_batch):
    whole = valid_rows(fl.Loader(counting(size), size, shuffle=True))
    for rank in range(ranks):
        loader = fl.Loader(
            counting(size),
            batch_size,
            shuffle=True,
            rank=rank,
            world_size=ranks,
            last_batch=last_batch,
        )
        batches = list(loader)
        assert len(batches) == len(loader) == -(-size // (ranks * batch_size))
        assert valid_rows(batches) == whole[rank::ranks]
        assert min(len(b["value"]) for b in batches) >= (batch_size if last_batch == "pad" else 1)


def test_the_first_shuffled_batch_is_as_mixed_as_any():
    first = next(iter(fl.Loader(counting(20_000), 200, shuffle=True)))
    assert np.bincount(first.index // 1000, minlength=20).min() >= 2


def test_each_iter_starts_an_epoch_but_a_peek_uses_none():
    loader = fl.Loader(counting(20), 4, shuffle=True)
    iter(loader)
    assert valid_rows([next(iter(loader))]) == order(0)[:4]
    assert valid_rows(loader) == order(0) != order(1)
    assert (loader.epoch, loader.step) == (1, 0)
    assert valid_rows(itertools.islice(loader, 2)) == order(1)[:8]
    assert (loader.epoch, loader.step) == (1, 2)
    assert valid_rows(itertools.islice(loader, 5)) == order(2)
    assert valid_rows(loader) == order(3)
    loader.set_epoch(1)
    assert valid_rows(loader) == order(1) != order(1, seed=1)


def test_an_epoch_of_one_batch_is_no_peek():
    loader = fl.Loader(counting(20), 20, shuffle=True)
    assert [next(iter(loader)).index.tolist() for _ in range(2)] == [order(0), order(1)]


def test_iterators_stay_ended_and_old_ones_say_so():
    loader = fl.Loader(counting(4), 2)
    ended = iter(loader)
    assert (len(list(ended)), list(ended)) == (2, [])
    old, _ = iter(loader), iter(loader)
    with pytest.raises(fl.Error, match="stale"):
        next(old)
    with loader:
        pass
    with pytest.raises(fl.Error, match="closed"):
        iter(loader)


def test_repeat_and_empty_epochs():
    loader = fl.Loader(counting(20), 8, shuffle=True, repeat=True)
    assert valid_rows(itertools.islice(loader, 9)) == order(0) + order(1) + order(2)
    assert (
        list(fl.Loader(counting(0), 2)) == list(fl.Loader(counting(1), 2, last_batch="drop")) == []
    )
    with pytest.raises(ValueError, match="has no batch"):
        next(iter(fl.Loader(counting(1), 2, last_batch="drop", repeat=True)))


def test_without_a_batch_size_samples_come_alone():
    _, sample = fl.Loader(fl.readers.python([{"x": [1, 2], "s": "a"}] * 2), with_index=True)
    assert (sample["x"].shape, sample["s"], sample["index"].shape, int(sample.index)) == (
        (2,),
        "a",
        (),
        1,
    )


def state_after(steps, dataset=None, **options):
    loader = fl.Loader(dataset or counting(20), **{"batch_size": 4, **options})
    list(itertools.islice(loader, steps))
    return json.loads(json.dumps(loader.state_dict()))


def test_resuming():
    loader = fl.Loader(counting(20), 3, shuffle=True)
    loader.load_state_dict(state_after(7, shuffle=True, repeat=True, seed=-5))
    assert loader.state_dict() == state_after(7, shuffle=True, repeat=True, seed=-5)
    next(iter(loader))
    loader.set_epoch(1)
    assert valid_rows(loader) == order(1, seed=-5)[8:]
    assert valid_rows(loader) == order(2, seed=-5)
    loader.load_state_dict(state_after(5, shuffle=True))
    assert valid_rows(loader) == order(1)


def test_a_moved_dataset_resumes_and_another_is_refused(tmp_path):
    write(tmp_path / "old", [f"a/{i}.jpg" for i in range(8)])
    state = state_after(1, fl.open(tmp_path / "old"))
    listed = state_after(1, fl.open(files=sorted(tmp_path.glob("old/*/*"))))
    shutil.move(tmp_path / "old", tmp_path / "new")
    fl.Loader(fl.open(files=sorted(tmp_path.glob("new/*/*")))).load_state_dict(listed)
    loader = fl.Loader(fl.open(tmp_path / "new"), 8)
    loader.load_state_dict(state)
    assert valid_rows(loader) == [4, 5, 6, 7]

    (tmp_path / "new/a/7.jpg").rename(tmp_path / "new/a/8.jpg")
    for other in (fl.open(tmp_path / "new"), loader.dataset[::-1], loader.dataset[1:]):
        with pytest.raises(ValueError, match="another dataset"):
            fl.Loader(other).load_state_dict(state)


def test_states_that_cannot_go_on_are_refused():
    buckets = {"batch_size": None, "batch_sampler": fl.bucketed(range(20), 2)}
    for state, options, message in [
        (state_after(1), {"shuffle": True}, "order is sequential"),
        (state_after(1, **buckets), {**buckets, "world_size": 2}, "same number of ranks"),
        (
            state_after(1, **buckets),
            {"batch_sampler": fl.bucketed(range(20), 3)},
            "draws other samples",
        ),
        ({**state_after(1), "version": 2}, {}, "version 2"),
        ({**state_after(1), "position": 99}, {}, "at 99"),
        ({}, {}, "not a loader's state"),
    ]:
        with pytest.raises(ValueError, match=message):
            fl.Loader(counting(20), **options).load_state_dict(state)
    fl.Loader(counting(20), **buckets, world_size=2).load_state_dict(state_after(10, **buckets))


def test_weighted():
    loader = fl.Loader(counting(4), 500, sampler=fl.weighted([0, 1, 3, 0], 4000))
    first = valid_rows(loader)
    assert len(loader) == 8 and first != valid_rows(loader)
    assert set(first) == {1, 2} and 900 < first.count(1) < 1100
    with pytest.raises(ValueError, match="for 3 samples, but the dataset has 4"):
        fl.Loader(counting(4), sampler=fl.weighted([1, 1, 1]))
    with pytest.raises(ValueError, match=r"weights\[1\] is nan"):
        fl.weighted([1, np.nan])


def test_sampler_functions_need_not_know_later_epochs():
    orders = [[3, 3, 1], (i for i in (0, 2)), [4]]
    loader = fl.Loader(counting(4), 2, sampler=lambda epoch: orders[epoch])
    assert [valid_rows(loader), valid_rows(loader)] == [[3, 3, 1], [0, 2]]
    with pytest.raises(IndexError, match="epoch 2: the sampler drew 4"):
        list(loader)
    batches = fl.Loader(
        counting(4), batch_sampler=lambda epoch: [[[0], [3, 1], [2]]][epoch], rank=1, world_size=2
    )
    assert [(b.index.tolist(), b.valid.tolist()) for b in batches] == [
        ([3, 1], [True, True]),
        ([2], [False]),
    ]


@pytest.mark.parametrize(
    "limits", [{"batch_size": 16}, {"max_total": 4000}, {"batch_size": 16, "max_total": 4000}]
)
def test_bucketed(limits):
    lengths = np.random.default_rng(0).integers(20, 1000, 5000)
    loader = fl.Loader(counting(5000), batch_sampler=fl.bucketed(lengths, **limits))
    first, second = ([batch.index for batch in loader] for _ in range(2))
    assert sorted(np.concatenate(first)) == list(range(5000)) and len(first) == len(second) == len(
        loader
    )
    padded = [len(rows) * lengths[rows].max() for rows in first]
    assert max(padded) <= limits.get("max_total", np.inf) and sum(padded) < 1.06 * lengths.sum()
    assert max(map(len, first)) <= limits.get("batch_size", 5000)
    assert len({frozenset(rows) for rows in first} & {frozenset(rows) for rows in second}) < 5
    assert abs(np.corrcoef(range(len(first)), [lengths[rows[0]] for rows in first])[0, 1]) < 0.2


def test_padding():
    arrays = [
        np.full((2, 1, 3), 1, np.float16),
        np.full((1, 3, 3), 2, np.float16),
        np.zeros((0, 2, 3), np.float16),
    ]
    dataset = fl.readers.python(arrays, fields=["x"])
    (listed,), (padded,) = fl.Loader(dataset, 3), fl.Loader(dataset, 3, pad={"x": -1})
    np.testing.assert_equal(listed["x"], arrays)
    assert padded["x_shape"].tolist() == [list(array.shape) for array in arrays]
    expected = [
        np.pad(a, [(0, 2 - a.shape[0]), (0, 3 - a.shape[1]), (0, 0)], constant_values=-1)
        for a in arrays
    ]
    assert np.array_equal(padded["x"], expected)
    assert isinstance(next(iter(fl.Loader(dataset, 1)))["x"], list)


@pytest.fixture
def spoiled(tmp_path):
    files = {
        f"{i:02}.png": b"" if i in (5, 6, 13) else encode(make_image(4, 4, i)) for i in range(16)
    }
    return fl.open(write(tmp_path, files)).map("image", fl.image.decode(shape=(4, 4)))


def test_skipping(spoiled):
    loader = fl.Loader(spoiled, 4, on_error="skip", max_errors=3)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        progress = [(batch, len(loader.errors)) for batch in loader]
        again = list(loader)
    assert [count for _, count in progress] == [0, 2, 2, 3]
    assert [(w.category, w.filename, "05.png" in str(w.message)) for w in caught] == [
        (fl.DataWarning, __file__, True)
    ]
    assert [error.index for error in loader.errors] == [5, 6, 13] and "is empty" in loader.errors[
        2
    ].message
    assert valid_rows(again) == [i for i in range(16) if i not in (5, 6, 13)]
    for batch, _ in progress:
        assert np.array_equal(batch["image"], [make_image(4, 4, i) for i in batch.index])


@pytest.mark.filterwarnings("ignore::feedline.DataWarning")
def test_what_is_not_skipped(spoiled, tmp_path):
    with pytest.raises(fl.DataError, match=r"05\.png"):
        list(fl.Loader(spoiled, 4))
    with pytest.raises(fl.DataError, match=r"max_errors \(2\).*13\.png"):
        list(fl.Loader(spoiled, 4, on_error="skip", max_errors=2))
    with pytest.raises(fl.DataError, match=r"05\.png.*cannot be skipped"):
        list(fl.Loader(spoiled[5:7], 4, on_error="skip"))

    (tmp_path / "01.png").rename(tmp_path / "away")
    batches = iter(fl.Loader(spoiled, 4, on_error="skip"))
    with pytest.raises(FileNotFoundError, match=r"01\.png"):
        next(batches)
    (tmp_path / "away").rename(tmp_path / "01.png")
    assert next(batches).index.tolist() == [0, 1, 2, 3]


def test_kept_batches_never_change():
    dataset = fl.readers.python([np.full(10_000, i) for i in range(60)]).cache()
    loader = fl.Loader(dataset, 4, shuffle=True)
    kept = [(batch["data"][1:], batch.index[1:].copy()) for _ in range(3) for batch in loader]
    for batch in loader:
        batch["data"][:] = -1
    del loader
    assert all((rows == index[:, None]).all() for rows, index in kept)


def test_identical_bytes_at_any_thread_count(data):
    ops = [
        fl.image.decode(),
        fl.image.random_resized_crop(64),
        fl.image.random_flip(),
        fl.image.normalize(),
    ]
    dataset = fl.open(data / "photos").map("image", ops)
    runs = {
        b"".join(b["image"].tobytes() for b in fl.Loader(dataset, 32, shuffle=True, num_threads=n))
        for n in (1, 2, 8)
    }
    assert len(runs) == 1


@pytest.mark.parametrize(
    ("output", "kind"), [("torch", torch.Tensor), ("jax", jax.Array), ("dlpack", object)]
)
def test_outputs(output, kind):
    items = [
        {"x": np.full(3, i, np.float32), "v": np.ones(i, np.uint8), "s": "a"} for i in range(3)
    ]
    (batch,) = fl.Loader(fl.readers.python(items), 3, output=output, with_index=True)
    arrays = [batch["x"], batch["v"][2], batch["index"], batch.valid]
    assert all(isinstance(array, kind) and not isinstance(array, np.ndarray) for array in arrays)
    assert [np.from_dlpack(array).tolist() for array in arrays[1:]] == [
        [1, 1],
        [0, 1, 2],
        [True] * 3,
    ]
    assert batch["s"] == ["a"] * 3


def test_frameworks_adopt_the_memory_without_a_copy():
    (batch,) = fl.Loader(fl.readers.python([np.ones(5, np.float32)] * 3), 3, output="dlpack")
    address = np.from_dlpack(batch["data"]).ctypes.data
    assert torch.from_dlpack(batch["data"]).data_ptr() == address
    assert jax.dlpack.from_dlpack(batch["data"]).unsafe_buffer_pointer() == address


def test_stats_say_where_the_time_goes():
    def slow(sample):
        time.sleep(0.01)
        return sample

    loader = fl.Loader(counting(6).map(slow), 2, num_threads=1)
    list(loader)
    stats = loader.stats()
    assert (stats["batches"], stats["samples"], stats["threads"]) == (3, 6, 1)
    assert stats["decode_seconds"] >= 0.06 and min(stats["read_seconds"], stats["wait_seconds"]) > 0
    while loader.stats()["idle_seconds"] < stats["idle_seconds"] + 0.01:
        time.sleep(0.01)


def test_ranks_and_threads_from_the_launcher(monkeypatch, tmp_path):
    for name, value in {"RANK": "1", "WORLD_SIZE": "3", "LOCAL_WORLD_SIZE": "4096"}.items():
        monkeypatch.setenv(name, value)
    loader = fl.Loader(counting(7), 9, distributed=True)
    assert (valid_rows(loader), loader.stats()["threads"]) == ([1, 4], 1)
    assert len(valid_rows(fl.Loader(counting(7), 9))) == 7

    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/store", rank=0, world_size=1)
    try:
        assert len(valid_rows(fl.Loader(counting(7), 9, distributed=True))) == 7
    finally:
        torch.distributed.destroy_process_group()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size must be from 1"),
        ({"batch_size": 2.5}, "batch_size is of the wrong type"),
        ({"num_workers": 2}, "did you mean 'num_threads'"),
        ({"last_batch": "drop_last"}, "did you mean"),
        ({"output": "pytorch"}, "did you mean 'torch'"),
        ({"device": "tpu"}, "unknown device"),
        ({"rank": 2, "world_size": 2}, "no rank 2"),
        ({"pad": {"valeu": 0}}, "did you mean 'value'"),
        ({"pad": {"value": 0.5}}, "int64 cannot hold 0.5"),
        ({"sampler": [1, 2]}, "function from epoch"),
        ({"sampler": lambda epoch: [], "shuffle": True}, "leave out shuffle"),
        ({"batch_size": 2, "batch_sampler": lambda epoch: []}, "takes the place of"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(ValueError, match=message):
        fl.Loader(counting(4), **options)


def test_explain_gives_the_settings_the_collators_and_the_datasets_plan(tmp_path):
    samples = [{"a": i, "b": [0] * i, "c": "text", "d": 1.5, "e": [0] * i} for i in (1, 2)]
    dataset = fl.readers.python(samples)
    options = {"shuffle": True, "rank": 1, "world_size": 2, "num_threads": 3}
    text = fl.Loader(dataset, 4, pad={"e": -1}, **options).explain()
    assert text.splitlines() == [
        "loader: shuffled, rank 1 of 2, batches of 4, 3 threads, to cpu",
        "collate a, d: stacked",
        "collate b, c: a list",
        "collate e: padded with -1",
        *dataset.explain().splitlines(),
    ]
    assert repr(text) == text and repr(dataset.explain()) == dataset.explain()

    sparse = fl.open(write(tmp_path, {"a.libsvm": b"1 1:2\n"}) / "a.libsvm", sparse=True)
    assert ": sparse" in fl.Loader(sparse, 1).explain()
    unbatched = fl.Loader(sparse, num_threads=1).explain()
    assert unbatched.startswith("loader: in order, one sample at a time, 1 thread, to cpu\n")
    assert ": sparse" not in unbatched
