"""Token files, tokenizing and packing."""

import json
import os
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from contender import Contender, megabytes
from peers import Peer, install
from results import RATIO, Row
from rounds import summary, take_turns
from settings import TOKEN_WINDOW, Run, Settings
from workloads import Workload

ROW_LENGTH = 4096
TRILLION_SHARDS = 10_000
PEERS = {
    "nanogpt": Peer(
        "with_nanogpt",
        "torch",
        ("tokens", "tokens-large"),
        ("torch", "torchvision"),
        ("python=3.11", "pytorch=*=cpu*", "torchvision=*=cpu*"),
    )
}
WORKLOADS = {
    "tokens": Workload(
        "Windows of tokens",
        "Windows of 1,025 uint16 tokens are shuffled, in batches of 64. nanoGPT's loader slices a "
        "memmap on one thread, and converts to int64. The bare memmap only stacks the windows, and "
        "so does the same work as Feedline. Feedline keeps a file of this size in memory, as it "
        "does by default.",
        rounds=15,
        samples=100_000,
        in_chart=True,
    ),
    "tokens-large": Workload(
        "Ten times the tokens", "This is `tokens` on a file of 2 GB.", rounds=3, samples=1_000_000
    ),
    "tokenize": Workload(
        "Tokenizing",
        "Paragraphs of Python's documentation strings go through GPT-2's tokenizer, from JSON "
        "Lines, in batches of 256. The library gets the same batches from memory, on its own "
        "threads. It makes each text's list of ids too, except in its last row.",
        rounds=7,
    ),
    "pack": Workload(
        "Packing",
        "The documents of a Megatron index have log-normal lengths around 400 tokens. They are "
        "packed whole into rows of 4,096, with an empty cache.",
        rounds=1,
        samples=10_000_000,
    ),
    "trillion": Workload(
        "A trillion tokens",
        "A new process opens 10,000 sparse files of llm.c, and takes one shuffled batch of 64 "
        "windows as one of 1,024 ranks. The time counts from `fl.open`.",
        rounds=1,
    ),
}


def tokens(run: Run) -> list[Row]:
    rng = np.random.default_rng(0)
    rng.integers(50257, size=run.samples * TOKEN_WINDOW, dtype=np.uint16).tofile(
        run.folder / "a.bin"
    )
    settings = Settings(str(run.folder), run.samples, run.threads, run.workload)
    contenders = [Contender("Feedline", Path(sys.executable), "with_feedline", settings)]
    if "nanogpt" in run.peers and (python := install(PEERS["nanogpt"], run.environments)):
        contenders.append(Contender("nanoGPT", python, "with_nanogpt", settings))
        contenders.append(Contender("Bare memmap", python, "with_nanogpt", settings, BARE="1"))
    return summary(take_turns(contenders, run.rounds), RATIO)


def paragraphs() -> list[str]:
    """English that every machine has."""
    from pydoc_data.topics import topics

    return [text for topic in topics.values() for text in topic.split("\n\n") if len(text) > 200]


def tokenize(run: Run) -> list[Row]:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_pretrained("openai-community/gpt2")
    tokenizer.save(str(run.folder / "tokenizer.json"))
    texts = paragraphs() * (100 if hasattr(tokenizer, "compile") else 4)
    (run.folder / "a.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    settings = Settings(str(run.folder), len(texts), run.threads, run.workload)
    python, library = Path(sys.executable), f"tokenizers {tokenizers.__version__}"
    threads = {"RAYON_NUM_THREADS": str(run.threads)}
    contenders = [
        Contender("Feedline", python, "with_feedline", settings),
        Contender(library, python, "with_tokenizers", settings, **threads),
        Contender(
            f"{library}, without the ids", python, "with_tokenizers", settings, BARE="1", **threads
        ),
    ]
    return summary(take_turns(contenders, run.rounds), RATIO)


def in_new_process(run: Run) -> list[Row]:
    command = [sys.executable, __file__, run.workload, str(run.folder)]
    return [json.loads(subprocess.check_output(command))]


def pack(run: Run) -> list[Row]:
    rng = np.random.default_rng(0)
    lengths = np.clip(rng.lognormal(6, 1, run.samples), 1, ROW_LENGTH).astype("<i4")
    ends = 2 * np.cumsum(lengths, dtype="<i8")
    header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 8, len(lengths), len(lengths) + 1)
    tables = lengths, ends - 2 * lengths, np.arange(len(lengths) + 1, dtype="<i8")
    (run.folder / "a.idx").write_bytes(header + b"".join(table.tobytes() for table in tables))
    (run.folder / "a.bin").touch()
    os.truncate(run.folder / "a.bin", ends[-1])
    return in_new_process(run)


def trillion(run: Run) -> list[Row]:
    count = 10**12 // TRILLION_SHARDS
    for shard in range(TRILLION_SHARDS):
        path = run.folder / f"{shard:05}.bin"
        path.write_bytes(struct.pack("<3i", 20240520, 1, count))
        os.truncate(path, 1024 + 2 * count)
    return in_new_process(run)


def measure(workload: str, folder: str) -> dict[str, Any]:
    import feedline as fl

    started = time.perf_counter()
    if workload == "pack":
        documents = fl.open(folder)
        rows = documents.pack("tokens", length=ROW_LENGTH)
        waste = 100 * (1 - documents.metadata["tokens"] / ROW_LENGTH / len(rows))
        found = {"Documents": len(documents), "Rows": len(rows), "Padding, in %": waste}
    else:
        windows = fl.open(folder, length=TOKEN_WINDOW)
        next(iter(fl.Loader(windows, 64, shuffle=True, rank=7, world_size=1024)))
        found = {"Windows": len(windows)}
    seconds = time.perf_counter() - started
    return found | {"Seconds": seconds, "Peak MB": megabytes(Path("/proc/self/status"), "VmHWM")}


MEASURES: dict[str, Callable[[Run], list[Row]]] = {
    "tokens": tokens,
    "tokens-large": tokens,
    "tokenize": tokenize,
    "pack": pack,
    "trillion": trillion,
}

if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
