"""Signals, forks, exits and settings, each in a process of its own."""

import os
import pty
import subprocess
import sys

import pytest

import feedline as fl
from support import run_python, write

STUCK = """
def stuck(sample):
    if sample["data"] >= 100:
        {}
    return sample
dataset = fl.readers.python(range(1000)).map(stuck)
"""


@pytest.mark.parametrize("wait", ["time.sleep(1000)", "while True: time.sleep(0.001)"])
def test_ctrl_c_close_and_exit_with_a_function_that_never_returns(wait):
    code = """
import signal
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    with fl.Loader(dataset, 200) as loader:
        next(iter(loader))
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run_python(STUCK.format(wait) + code) == "interrupted"


def test_ctrl_c_during_a_long_step():
    code = """
import signal
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    dataset.cache()
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run_python(STUCK.format("time.sleep(0.5)") + code) == "interrupted"


def test_ctrl_c_just_as_a_loader_is_dropped():
    code = """
        import _thread, operator
        loaders = [fl.Loader(fl.readers.python(range(10)), 2)]
        try:
            # No Python code runs between the two calls, so the signal is still pending.
            list(map(operator.call, [_thread.interrupt_main, loaders.clear]))
            time.sleep(0)
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(code) == "interrupted"


def test_exit_with_loaders_running_also_on_daemon_threads():
    code = """
        dataset = fl.readers.python(range(1000)).map(lambda sample: sample)
        def consume(source):
            try:
                for _ in fl.Loader(source, 2, repeat=True):
                    pass
            except fl.Error:
                time.sleep(1000)
        def read():
            while True:
                dataset[3]
        for target, arguments in [(consume, [dataset]), (consume, [dataset.cache()]), (read, [])]:
            threading.Thread(target=target, args=arguments, daemon=True).start()
        batches = iter(fl.Loader(dataset, 2))
        print(next(batches).index)
        time.sleep(0.05)
    """
    assert {run_python(code) for _ in range(5)} == {"[0 1]"}


def test_dropped_loaders_leave_no_threads():
    code = """
        dataset = fl.readers.python(range(1000))
        before = len(os.listdir("/proc/self/task"))
        for _ in range(50):
            next(iter(fl.Loader(dataset, 2, num_threads=4)))
        while len(os.listdir("/proc/self/task")) > before:
            time.sleep(0.01)
        print("gone")
    """
    assert run_python(code) == "gone"


def test_fork(tmp_path):
    code = """
        import warnings
        warnings.simplefilter("ignore")
        dataset = fl.open(sys.argv[1]).map(lambda sample: sample)
        running, unused = fl.Loader(dataset, 4, repeat=True), fl.Loader(dataset, 4)
        batches = iter(running)
        for _ in range(10):
            kept = next(batches)
            if os.fork() == 0:
                try:
                    next(batches)
                except fl.Error as error:
                    assert "forked" in str(error)
                    del kept, batches, running
                    assert len(list(unused)) == len(list(fl.Loader(dataset.cache(), 4))) == 5
                    sys.exit(0)
                sys.exit(1)
            assert os.wait()[1] == 0
        print(running.epoch)
    """
    write(tmp_path, {f"{i}.jpg": bytes(50_000) for i in range(20)})
    assert run_python(code, tmp_path) == "1"


def test_settings_come_from_calls_then_variables(monkeypatch, tmp_path):
    dataset = fl.open(write(tmp_path, {"a.jpg": bytes(2000)}))
    monkeypatch.setenv("FEEDLINE_MAX_SAMPLE_BYTES", "1KiB")
    assert (
        fl.configure(max_sample_bytes=2e3)["max_sample_bytes"] == len(dataset[0]["image"]) == 2000
    )
    fl.configure(max_sample_bytes=None)
    with pytest.raises(
        fl.DataError, match=r"a\.jpg: 2000 bytes are more than max_sample_bytes \(1024\)"
    ):
        dataset[0]
    with pytest.raises(ValueError, match="did you mean 'max_pixels'"):
        fl.configure(max_pixel=1)
    monkeypatch.setenv("FEEDLINE_MAX_SAMPLE_BYTES", "lots")
    with pytest.raises(ValueError, match="FEEDLINE_MAX_SAMPLE_BYTES"):
        fl.open(tmp_path)
    monkeypatch.delenv("FEEDLINE_MAX_SAMPLE_BYTES")


@pytest.mark.parametrize("progress", ["1", "0"])
def test_a_long_step_draws_a_bar_on_a_terminal(progress):
    code = "import time, feedline as fl; fl.open(range(30)).map(lambda s: time.sleep(0.045) or s)"
    ours, theirs = pty.openpty()
    subprocess.run(
        [sys.executable, "-c", code],
        stderr=theirs,
        env={**os.environ, "FEEDLINE_PROGRESS": progress},
        check=True,
    )
    os.write(theirs, b"end")
    drawn = b""
    while not drawn.endswith(b"end"):
        drawn += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert (b"Inferring the schema [####" in drawn) == (progress == "1")
