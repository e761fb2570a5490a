"""Python code with parallel="processes"."""

import contextlib
import gc
import os
import random
import signal
import subprocess
import sys
import time
import traceback
from pathlib import Path

import ml_dtypes
import numpy as np
import psutil
import pytest
import torch

import feedline as fl
from support import counting, run_python, valid_rows

pytestmark = pytest.mark.filterwarnings("ignore:os.fork")


class Items:
    def __init__(self, size, make):
        self.size, self.make = size, make

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return self.make(index)


def in_processes(size, make, **options):
    return fl.readers.python(Items(size, make), parallel="processes", **options)


def workers():
    children = psutil.Process().children()
    return [c for c in children if c.status() == "zombie" or c.cmdline() == OWN_COMMAND]


OWN_COMMAND = psutil.Process().cmdline()


def shared_memory():
    return [f for f in Path("/proc/self/fd").iterdir() if "memfd:feedline" in os.path.realpath(f)]


def drawn(index):
    return {"a": random.random(), "b": np.random.random(), "c": torch.rand(()).item()}


def test_any_number_of_processes_gives_the_same_bytes():
    dataset = in_processes(23, drawn).map("a", lambda a: a + random.random(), parallel="processes")

    def epochs(**options):
        with fl.Loader(dataset, 4, shuffle=True, **options) as loader:
            return [x for _ in "12" for batch in loader for v in batch.values() for x in v.tolist()]

    first = epochs(num_threads=1)
    assert first == epochs(num_threads=2) == epochs(num_threads=5) != epochs(seed=1)
    assert len(set(first)) == 2 * 3 * 23


def test_reads_by_index_repeat_the_loaders_draws_and_leave_the_generators_alone():
    random.seed(1)
    before = random.getstate(), np.random.get_state()[1].tolist()
    dataset = in_processes(5, drawn)
    (batch,) = fl.Loader(dataset, 5, seed=7)
    assert dataset.sample(3, seed=7) == {name: rows[3] for name, rows in batch.items()}
    assert dataset[3] != dataset[3]
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    with pytest.raises(fl.OptionError, match="cannot cache after a random"):
        dataset.cache()


def test_every_kind_of_value_crosses_both_ways():
    def item(i):
        return {
            "large": np.full((i * 100_000, 3), i, np.int16),
            "half": torch.full((2,), i, dtype=torch.bfloat16),
            "text": "é" * i,
            "words": ["a"] * i,
            "files": [b"x" * i, b""],
            "file": b"y" * i,
            "chat": [{"role": "user", "n": i}],
            "maybe": None if i % 2 else "here",
        }

    plain = fl.readers.python(Items(6, item))
    crossed = in_processes(6, item).map(lambda sample: sample, parallel="processes")
    assert crossed.schema == plain.schema and plain.schema["half"].dtype == "bfloat16"
    for ours, expected in zip(fl.Loader(crossed, 4), fl.Loader(plain, 4), strict=True):
        assert ours.pop("half").astype(float).tolist() == expected.pop("half").tolist()
        np.testing.assert_equal(dict(ours), dict(expected))
    assert plain[1]["half"].dtype == ml_dtypes.bfloat16


def test_the_code_runs_only_in_workers_of_which_each_loader_has_its_own():
    own = os.getpid()
    source = Items(40, lambda i: (os.getpid(), "old"))
    dataset = fl.readers.python(source, fields=["pid", "age"], parallel="processes")
    assert os.getpid() not in {*dataset.column("pid"), *dataset.cache().column("pid")}
    late = in_processes(200, lambda i: os.getpid())[150:]
    assert late.map("data", lambda pid: [0] * int(pid == own)).schema["data"].shape == (0,)
    assert not workers()
    with fl.Loader(dataset, 40, num_threads=3) as first, fl.Loader(dataset, 40) as second:
        (batch,) = first
        assert set(batch["pid"]) <= {worker.pid for worker in workers()} and len(workers()) == 3
        source.make = lambda i: (os.getpid(), "new")
        assert [set(b["age"]) for b in (*second, *first)] == [{"new"}, {"old"}]


def test_a_file_that_was_open_before_the_fork_is_read_right(tmp_path):
    (tmp_path / "numbers").write_bytes(np.arange(300, dtype=np.int64).tobytes())
    with (tmp_path / "numbers").open("rb", buffering=0) as file:

        def read(index):
            file.seek(8 * index)
            time.sleep(0.0002)
            return int.from_bytes(file.read(8), sys.byteorder)

        for batch in fl.Loader(in_processes(300, read), 50, shuffle=True, num_threads=4):
            assert batch["data"].tolist() == batch.index.tolist()


class Odd(Exception):
    def __init__(self, a, b):
        super().__init__(f"{a} and {b}")


@pytest.mark.filterwarnings("ignore::feedline.DataWarning")
def test_an_exception_brings_its_traceback_and_source_and_bad_data_is_skipped():
    def failing_at_150(error):
        def the_culprit(index):
            if index == 150:
                raise error
            return index

        source = Items(200, the_culprit)
        source.source = lambda index: f"file-{index}.txt"
        return fl.Loader(fl.readers.python(source, parallel="processes"), 16, on_error="skip")

    for error, kind, words in [
        (KeyError("oops"), KeyError, "oops"),
        (Odd(1, 2), fl.Error, "Odd: 1 and 2"),
        (StopIteration(), RuntimeError, "StopIteration"),
    ]:
        with failing_at_150(error) as loader, pytest.raises(kind, match=words) as caught:
            list(loader)
        report = "".join(traceback.format_exception(caught.value))
        assert "the_culprit" in report and "file-150.txt" in report

    with failing_at_150(fl.DataError("unusable")) as loader:
        assert len(valid_rows(loader)) == 199
        assert loader.errors == [(150, 0, "file-150.txt: unusable")]


@pytest.mark.parametrize(
    ("end", "words"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "killed by SIGKILL"),
        (lambda: os.kill(os.getpid(), signal.SIGTERM), "killed by SIGTERM"),
        (lambda: sys.exit(3), "exited with status 3"),
    ],
)
@pytest.mark.parametrize("threads", [1, 3])
def test_a_death_names_the_sample_and_the_loader_goes_on(tmp_path, end, words, threads):
    def make(index):
        if index == 150 and not (tmp_path / "mended").exists():
            end()
        return index

    with fl.Loader(in_processes(200, make), 16, num_threads=threads, on_error="skip") as loader:
        batches = iter(loader)
        seen = [next(batches) for _ in range(9)]
        for _ in range(2):
            with pytest.raises(fl.Error, match=f"sample 150: the worker process .*{words}"):
                next(batches)
        (tmp_path / "mended").touch()
        assert [n for batch in (*seen, *batches) for n in batch["data"]] == list(range(200))


def test_a_death_outside_a_loader_is_an_error_too():
    def dying_at(fatal):
        return lambda index: os.kill(os.getpid(), signal.SIGKILL) if index >= fatal else index

    with pytest.raises(fl.WorkerError, match=r"sample 7: .*SIGKILL"):
        in_processes(200, dying_at(7))
    with pytest.raises(fl.WorkerError, match=r"sample 150: .*SIGKILL"):
        in_processes(200, dying_at(150)).cache()
    assert not workers()


def test_closing_or_dropping_leaves_no_process_and_no_shared_memory():
    gc.collect()
    dataset = counting(300).map(
        lambda s: s if s["value"] < 100 else time.sleep(1000), parallel="processes"
    )
    for end in (fl.Loader.close, lambda loader: None):
        loader = fl.Loader(dataset, 100, num_threads=2)
        next(iter(loader))
        assert len(workers()) == len(shared_memory()) == 2
        end(loader)
        del loader
        assert not workers() and not shared_memory()


STUCK = """
import feedline as fl, os, re, sys
def stuck(index):
    if index >= {first}:
        os.write(1, b"%d\\n" % os.getpid())
        re.match("(a*)*b", "a" * 99)  # It never lets go of the GIL.
    return index
try:
    dataset = fl.readers.python(range(999)).map("data", stuck, parallel="processes")
    with fl.Loader(dataset, 200, num_threads=2) as loader:
        next(iter(loader))
except KeyboardInterrupt:
    sys.exit(7)
"""


@pytest.mark.parametrize(("first", "count"), [(100, 2), (5, 1)])
@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
def test_no_worker_outlives_a_parent_that_is_killed_or_interrupted(sent, first, count):
    command = [sys.executable, "-c", STUCK.format(first=first)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    parent = subprocess.Popen(command, process_group=0, **pipes)
    try:
        assert len({parent.stdout.readline() for _ in range(count)}) == count
        (os.killpg if sent == signal.SIGINT else os.kill)(parent.pid, sent)
        # The pipes close only once the workers are gone too.
        assert parent.communicate(timeout=60) == (b"", b"")
        assert parent.returncode == (7 if sent == signal.SIGINT else -sent)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(parent.pid, signal.SIGKILL)


def test_a_forked_child_leaves_its_parents_workers_alone():
    code = """
        import warnings
        warnings.simplefilter("ignore")
        dataset = fl.readers.python(range(50), parallel="processes")
        batches = iter(fl.Loader(dataset, 5))
        first = next(batches)
        if os.fork() == 0:
            try:
                next(batches)
            except fl.Error as error:
                sys.exit("forked" not in str(error) or len(list(fl.Loader(dataset, 5))) != 10)
            sys.exit(1)
        print(os.wait()[1], sum(batch["data"].sum() for batch in [first, *batches]))
    """
    assert run_python(code) == "0 1225"


def test_a_state_resumes_with_another_number_of_processes():
    dataset = in_processes(20, drawn).map("a", fl.array.multiply(2))
    first, second = (fl.Loader(dataset, 4, shuffle=True, num_threads=n) for n in (1, 3))
    batches = iter(first)
    next(batches), next(batches)
    second.load_state_dict(first.state_dict())
    assert [b["a"].tolist() for b in second] == [b["a"].tolist() for b in batches]
    first.close(), second.close()
