"""Samples that are read by index, and Python code that is called from several threads."""

import functools
import threading
import time

import numpy as np
import pytest
import torch

import feedline as fl
from support import counting, run_python, values

RAMP = np.arange(10000, dtype=np.int32).reshape(100, 100)


def crops(count=8):
    return fl.readers.python([RAMP] * count).map("data", fl.image.random_crop(1))


@pytest.mark.parametrize("workers", [0, 2])
def test_a_dataloader_sees_new_draws_in_every_epoch(workers):
    def two_epochs():
        torch.manual_seed(0)
        loader = torch.utils.data.DataLoader(crops(), 2, num_workers=workers)
        return [int(value) for _ in range(2) for batch in loader for value in batch["data"]]

    assert len(set(two_epochs())) == 16
    assert two_epochs() == two_epochs()


def test_each_call_draws_afresh():
    torch.manual_seed(0)
    dataset = crops()
    assert len({dataset[0]["data"].item() for _ in range(8)}) == 8
    assert len({sample["data"].item() for _ in range(2) for sample in dataset}) == 16
    assert len({sample["data"].item() for sample in dataset.__getitems__([0] * 8)}) == 8


def test_indexing_a_mix_reaches_every_sample():
    torch.manual_seed(0)
    mixed = fl.mix([counting(3), counting(30)[3:]], [1, 1], 6)
    assert {mixed[i]["value"] for _ in range(100) for i in range(6)} == set(range(30))


def test_without_torch_the_draws_come_from_random():
    code = """
        import random
        ds = fl.readers.python([np.arange(9999)[None]]).map("data", fl.image.random_crop(1))
        for seed in (1, 1):
            random.seed(seed)
            print(ds[0]["data"].item(), ds[0]["data"].item())
    """
    a, b, c, d = run_python(code).split()
    assert a == c != b == d


def test_a_dataset_without_random_ops_leaves_the_generator_alone():
    state = torch.get_rng_state()
    assert [sample["value"] for sample in counting(3).__getitems__([2, -3])] == [2, 0]
    assert counting(3)[1] == {"value": 1}
    assert torch.equal(state, torch.get_rng_state())


def test_sample_repeats_what_a_loader_and_column_give():
    dataset = crops()
    assert np.array_equal([dataset.sample(i)["data"] for i in range(8)], dataset.column("data"))
    loader = fl.Loader(dataset, 8, seed=5)
    loader.set_epoch(3)
    drawn = [dataset.sample(i, seed=5, epoch=3)["data"] for i in range(8)]
    assert np.array_equal(drawn, next(iter(loader))["data"])


class Seeking:
    """One position and one buffer, as a source with an open file has."""

    def __init__(self):
        self.buffer = np.zeros(1, np.int64)

    def __len__(self):
        return 300

    def __getitem__(self, index):
        self.position = index
        time.sleep(0)
        self.buffer[0] = self.position
        return {"value": self.buffer}

    def look_up(self, sample, key="value"):
        return self[int(sample[key])]


def test_one_call_at_a_time_for_each_object():
    source = Seeking()
    views = [
        fl.readers.python(source),
        fl.open(source),
        counting(300).map(source.look_up),
        counting(300).map(functools.partial(source.look_up, key="value")),
    ]
    for batches in zip(*(fl.Loader(view, 10, num_threads=4) for view in views), strict=True):
        for batch in batches:
            assert batch["value"][:, 0].tolist() == batch.index.tolist()


def test_threads_are_the_users_word():
    meeting = threading.Barrier(2, timeout=60)

    def meet(sample):
        if sample["value"] >= 100 and not met.is_set():
            meeting.wait()
            met.set()
        return sample

    met = threading.Event()
    dataset = counting(140).map(meet, parallel="threads")[100:]
    assert sum(len(batch["value"]) for batch in fl.Loader(dataset, 2, num_threads=2)) == 40
    with pytest.raises(fl.OptionError, match="threads"):
        counting(3).map(dict, parallel="thread")
    assert values(fl.readers.python(range(3), fields=["value"], parallel="threads")) == [0, 1, 2]
