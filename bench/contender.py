"""A loader in its own process: the side that asks for epochs, and the side that runs them."""

import contextlib
import ctypes
import errno
import importlib
import json
import os
import signal
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from settings import (
    BATCH_SIZE,
    CLIP_FRAMES,
    CROP,
    DETECT_SIDE,
    MEL_BANDS,
    PHOTO_WORKLOADS,
    SPEECH_RATE,
    Settings,
)


class Epoch(NamedTuple):
    rate: float
    cpu_ms_per_sample: float
    resident_mb: float
    peak_mb: float


def megabytes(file: Path, prefix: str) -> float:
    """The sum of some lines of a file under /proc."""
    lines = file.read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(prefix)) / 1024


class Contender:
    """Its processes are frozen between its turns, so that their prefetching slows nobody else."""

    def __init__(
        self, name: str, python: Path, module: str, settings: Settings, **variables: str
    ) -> None:
        self.name = name
        self._process = subprocess.Popen(
            [python, __file__, module, json.dumps(settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            process_group=0,
            env={**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", **variables},
        )
        self._samples = settings.samples
        self.version: str = self._ask()

    def run_epoch(self) -> Epoch:
        cpu_before = self._cpu_seconds()
        seconds = self._ask()
        cpu_ms = 1000 * (self._cpu_seconds() - cpu_before) / self._samples
        resident, peak = self._memory_mb()
        return Epoch(self._samples / seconds, cpu_ms, resident, peak)

    def close(self) -> None:
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _ask(self) -> Any:
        assert self._process.stdin and self._process.stdout
        os.killpg(self._process.pid, signal.SIGCONT)
        print(file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            raise SystemExit(f"{self.name} failed")
        os.killpg(self._process.pid, signal.SIGSTOP)
        return json.loads(answer)

    def _family(self) -> Iterator[tuple[Path, list[str]]]:
        """Each of its processes, with the fields of its stat file after the name."""
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                fields = (folder / "stat").read_text().rpartition(")")[2].split()
                if int(fields[2]) == self._process.pid:
                    yield folder, fields

    def _cpu_seconds(self) -> float:
        ticks = sum(int(fields[11]) + int(fields[12]) for _, fields in self._family())
        return ticks / os.sysconf("SC_CLK_TCK")

    def _memory_mb(self) -> tuple[float, float]:
        """Now and at the peak. Of a worker process, only its private pages count."""
        main = Path(f"/proc/{self._process.pid}")
        workers = sum(
            megabytes(f / "smaps_rollup", "Private_") for f, _ in self._family() if f != main
        )
        return megabytes(main / "status", "VmRSS") + workers, megabytes(
            main / "status", "VmHWM"
        ) + workers


def serve(module_name: str, settings: Settings) -> None:
    module = importlib.import_module(f"contenders.{module_name}")
    epoch = module.make_epoch(settings)
    sys.stdin.readline()
    print(json.dumps(module.VERSION), flush=True)
    for _ in sys.stdin:
        samples = 0
        started = time.perf_counter()
        for images, labels in epoch():
            if settings.workload in PHOTO_WORKLOADS:
                assert sorted(images.shape[1:]) == [3, CROP, CROP] and len(labels) == len(images)
                assert images.dtype == ("float32" if settings.normalize else "uint8")
            if settings.workload == "detect":
                assert sorted(images.shape[1:]) == [3, DETECT_SIDE, DETECT_SIDE] and len(labels)
            if settings.workload == "mel":
                assert images.dtype == "float32" and images.shape[1:] == (MEL_BANDS, 3000)
            if settings.workload == "clips":
                assert images.shape[1:] == (CLIP_FRAMES, CROP, CROP, 3) and images.dtype == "uint8"
            if settings.workload == "speech":
                assert images.dtype == "float32" and 9 <= images.shape[1] / SPEECH_RATE <= 11
            if settings.workload == "dali-speech":
                assert images.dtype == "float32" and images.shape[:2] == (BATCH_SIZE, MEL_BANDS)
            samples += len(images)
        seconds = time.perf_counter() - started
        assert 0 <= samples - settings.samples < settings.batch_size
        print(json.dumps(seconds), flush=True)


def forbid_io_uring() -> None:
    """As Docker does by default: a seccomp filter fails the call that makes a ring."""
    load_number, jump_if_equal, give, io_uring_setup = 0x20, 0x15, 0x06, 425
    steps = [
        (load_number, 0, 0, 0),
        (jump_if_equal, 0, 1, io_uring_setup),
        (give, 0, 0, 0x50000 | errno.EPERM),
        (give, 0, 0, 0x7FFF0000),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl, no_new_privileges, set_seccomp = ctypes.CDLL(None).prctl, 38, 22
    assert prctl(no_new_privileges, 1, 0, 0, 0) == prctl(set_seccomp, 2, program, 0, 0) == 0


if __name__ == "__main__":
    if os.environ.get("FORBID_IO_URING"):
        forbid_io_uring()
    serve(sys.argv[1], Settings(*json.loads(sys.argv[2])))
