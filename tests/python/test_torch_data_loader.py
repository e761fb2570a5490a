"""fl.compat.torch.DataLoader, with torch's own as the reference."""

import inspect
import io
import itertools
import os
import random
import signal
import time
import traceback

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils import data
from torchvision import tv_tensors

import feedline as fl
from feedline.compat.torch import DataLoader
from test_worker_processes import Items, drawn, workers

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:os.fork")

PAIRS = Items(
    11, lambda i: (torch.full((2, 3), i / 2).T, {"n": i, "text": str(i), "a": np.int8([i])})
)


def epochs(loader, count=2):
    return [repr(batch) for _ in range(count) for batch in loader]


@pytest.mark.parametrize(
    "options",
    [
        dict,
        lambda: {"batch_size": 4, "shuffle": True},
        lambda: {"batch_size": 4, "shuffle": True, "num_workers": 2, "drop_last": True},
        lambda: {"batch_size": 3, "shuffle": True, "num_workers": 2, "persistent_workers": True},
        lambda: {"shuffle": True, "num_workers": 1, "generator": torch.Generator().manual_seed(1)},
        lambda: {"batch_size": None, "num_workers": 1, "prefetch_factor": 5},
        lambda: {"batch_size": 5, "sampler": data.WeightedRandomSampler(range(11), 7)},
        lambda: {"batch_sampler": [[3, 1], [2]], "num_workers": 3, "collate_fn": tuple},
    ],
)
def test_the_same_seed_gives_torchs_batches(options):
    def run(kind):
        torch.manual_seed(0)
        loader = kind(PAIRS, **options())
        return len(loader), epochs(loader), torch.rand(1).item()

    assert run(DataLoader) == run(data.DataLoader)


def test_it_is_torchs_class_with_its_signature_but_refuses_a_stream():
    assert inspect.signature(DataLoader) == inspect.signature(data.DataLoader.__init__).replace(
        parameters=list(inspect.signature(data.DataLoader.__init__).parameters.values())[1:]
    )
    assert isinstance(fl.compat.torch.DataLoader(PAIRS), data.DataLoader)
    with pytest.raises(TypeError, match="IterableDataset can be read only from its start"):
        DataLoader(data.ChainDataset([]))


def test_any_number_of_workers_gives_the_same_bytes():
    def run(count):
        torch.manual_seed(0)
        loader = DataLoader(Items(23, drawn), 4, shuffle=True, num_workers=count)
        return [x for _ in "12" for batch in loader for v in batch.values() for x in v.tolist()]

    assert run(1) == run(2) == run(5) and len(set(run(1))) == 2 * 3 * 23


def test_any_object_comes_back_writable_and_not_through_dev_shm():
    def item(index):
        box = tv_tensors.BoundingBoxes([[0, 0, 1, index]], format="XYWH", canvas_size=(5, 6))
        odd = torch.zeros(0), torch.tensor(True), torch.ones(3, 2, dtype=torch.bfloat16)[:, 0]
        return Image.new("L", (2, 2), index), box, odd, torch.ones(2, 9)[:1, 1]

    def collate(samples):
        return samples, data.default_collate([torch.ones(2)] * 2).is_shared()

    ((samples, is_shared),) = DataLoader(Items(2, item), 2, num_workers=1, collate_fn=collate)
    image, box, *rest = samples[1]
    assert not is_shared and image.getpixel((0, 0)) == 1 and repr(tuple(rest)) == repr(item(1)[2:])
    assert (box.format.name, box.canvas_size, box.add_(1).tolist()) == (
        "XYWH",
        (5, 6),
        [[1, 1, 2, 2]],
    )


def test_workers_know_themselves_and_see_the_dataset_of_each_epoch():
    def initialize(number):
        data.get_worker_info().dataset.mark = 10 * number

    def item(index):
        info = data.get_worker_info()
        return info.id, info.num_workers, dataset.mark, dataset.epoch

    dataset = Items(3, item)
    loader = DataLoader(dataset, None, num_workers=2, worker_init_fn=initialize)
    for dataset.epoch in range(2):
        assert list(loader) == [[n, 2, 10 * n, dataset.epoch] for n in (0, 1, 0)]
        assert not workers()
    next(iter(loader))
    assert not workers()
    with pytest.raises(ZeroDivisionError):
        next(iter(DataLoader(dataset, num_workers=1, worker_init_fn=lambda n: 1 / n)))


def test_samplers_may_be_endless_and_give_any_keys():
    loader = DataLoader({"a": 1, "b": 2}, 3, sampler=itertools.cycle("ab"), num_workers=1)
    assert [b.tolist() for b in itertools.islice(loader, 2)] == [[1, 2, 1], [2, 1, 2]]


class Shuffled(data.Sampler):
    def __len__(self):
        return 11

    def __iter__(self):
        return iter(random.sample(range(11), 11))


@pytest.mark.parametrize("stop", [0, 2, 4, 5])
@pytest.mark.parametrize(
    "options",
    [
        lambda: {"shuffle": True},
        lambda: {
            "shuffle": True,
            "generator": torch.Generator().manual_seed(random.getrandbits(9)),
        },
        lambda: {"shuffle": True, "persistent_workers": True},
        lambda: {"sampler": Shuffled()},
    ],
)
def test_a_state_resumes_without_reading_what_was_had(tmp_path, options, stop):
    def item(index):
        (tmp_path / str(index)).touch()
        return index, random.random()

    loader = DataLoader(Items(11, item), 3, num_workers=1, **options())
    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    for _ in range(stop):
        next(batches)
    stored = io.BytesIO()
    torch.save((loader.state_dict(), torch.get_rng_state(), random.getstate()), stored)
    expected = [repr(next(batches)) for _ in range(8 - stop)]
    del loader, batches

    resumed = DataLoader(Items(11, item), 3, num_workers=2, **options())
    state, of_torch, of_random = torch.load(io.BytesIO(stored.getvalue()))
    resumed.load_state_dict(state)
    torch.set_rng_state(of_torch), random.setstate(of_random)
    for path in list(tmp_path.iterdir()):
        path.unlink()
    first = epochs(resumed, 1)
    assert len(list(tmp_path.iterdir())) == 11 - 3 * (stop % 4)
    assert first + epochs(resumed, stop < 4) == expected


def test_rank_zeros_state_resumes_every_rank_and_another_order_is_refused():
    def of_rank(rank, seed=0):
        return DataLoader(
            range(20), 2, sampler=data.DistributedSampler(range(20), 2, rank, seed=seed)
        )

    first, second = of_rank(0), of_rank(1)
    first.sampler.set_epoch(3), second.sampler.set_epoch(3)
    next(iter(first))
    resumed, other = of_rank(1), of_rank(0, seed=1)
    resumed.load_state_dict(first.state_dict()), other.load_state_dict(first.state_dict())
    assert epochs(resumed, 1) == epochs(second, 1)[1:]
    with pytest.raises(fl.OptionError, match="draws other batches"):
        iter(other)
    with pytest.raises(fl.OptionError, match="another dataset"):
        DataLoader(range(3)).load_state_dict(first.state_dict())


def test_errors_deaths_and_timeouts(tmp_path):
    def the_culprit(index):
        if index == 3:
            raise KeyError("oops")
        if index == 7 and not (tmp_path / "mended").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        return index

    batches = iter(DataLoader(Items(10, the_culprit), 2, num_workers=2))
    next(batches)
    with pytest.raises(KeyError, match="oops") as caught:
        next(batches)
    report = "".join(traceback.format_exception(caught.value))
    assert "the_culprit" in report and "sample 3" in report
    assert next(batches).tolist() == [4, 5]
    with pytest.raises(RuntimeError, match=r"sample 7: .*SIGKILL"):
        next(batches)
    (tmp_path / "mended").touch()
    assert [batch.tolist() for batch in batches] == [[6, 7], [8, 9]]

    with pytest.raises(RuntimeError, match="timed out"):
        next(iter(DataLoader(Items(1, lambda _: time.sleep(1000)), num_workers=1, timeout=0.05)))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_workers_that_are_not_forked(method):
    loader = DataLoader(range(5), 2, num_workers=1, multiprocessing_context=method)
    assert [batch.tolist() for batch in loader] == [[0, 1], [2, 3], [4]]


@pytest.mark.slow
def test_lightning_resumes_it_in_the_middle_of_an_epoch(tmp_path):
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight, self.seen = torch.nn.Parameter(torch.ones(())), []

        def training_step(self, batch):
            self.seen.append(repr(batch))
            return self.weight * 1

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters())

        def train_dataloader(self):
            return DataLoader(Items(11, drawn), 3, True, num_workers=1, generator=torch.Generator())

    def fit(**options):
        saver = lightning.pytorch.callbacks.ModelCheckpoint(
            tmp_path, "{step}", save_top_k=-1, every_n_train_steps=1
        )
        module = Module()
        quiet = {"logger": False, "enable_progress_bar": False, "accelerator": "cpu"}
        lightning.Trainer(max_epochs=2, callbacks=[saver], **quiet).fit(module, **options)
        return module.seen

    assert fit()[2:] == fit(ckpt_path=tmp_path / "step=2.ckpt")
