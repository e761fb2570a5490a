"""Batches on a real GPU, inside torch and JAX."""

import numpy as np
import pytest

import feedline as fl
from support import counting

try:
    fl.image.decode(device="cuda", exact=True)
except fl.Error as absence:
    pytest.skip(str(absence), allow_module_level=True)

import torch

SUMS = np.arange(6400).reshape(-1, 64).sum(1).tolist()


def numbers(output):
    return fl.Loader(counting(6400), 64, device="cuda", output=output)


def test_torch_takes_batches_without_a_copy():
    (batch,) = fl.Loader(counting(5), 5, device=torch.device("cuda"), output="torch")
    assert batch["value"].is_cuda and not batch.index.is_cuda
    assert batch["value"].tolist() == list(range(5))


@pytest.mark.parametrize("own_stream", [False, True])
def test_memory_outlasts_a_slow_stream(own_stream):
    sums = []
    with torch.cuda.stream(torch.cuda.Stream() if own_stream else None):
        for batch in numbers("torch"):
            torch.cuda._sleep(5_000_000)
            sums.append(batch["value"].sum())
        assert torch.stack(sums).tolist() == SUMS


def test_numpy_sees_a_change_in_place():
    array = next(iter(numbers("numpy")))["value"]
    torch.cuda._sleep(50_000_000)
    torch.from_dlpack(array).fill_(7)
    assert (array.numpy() == 7).all()


def test_a_loader_may_run_and_die_during_a_capture():
    total, graph = torch.zeros((), device="cuda"), torch.cuda.CUDAGraph()
    total += 0
    with torch.cuda.graph(graph):
        total += 1
        assert sum(len(batch["value"]) for batch in numbers("torch")) == 6400
    graph.replay()
    assert total.item() == 1


def test_memory_outlasts_a_slow_jax_step():
    jax = pytest.importorskip("jax")

    def step(values, valid, weights):
        weights = jax.lax.fori_loop(0, 20, lambda _, w: jax.numpy.tanh(w @ w), weights)
        # The values are read only once the slow part is done.
        return (values + (weights[0, 0] > 2)).sum(where=valid), weights

    step, weights, sums = jax.jit(step, donate_argnums=0), jax.numpy.ones((2048, 2048)), []
    for batch in numbers("jax"):
        total, weights = step(batch["value"], batch.valid, weights)
        sums.append(total)
    assert [int(total) for total in sums] == SUMS
