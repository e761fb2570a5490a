"""The other loaders, and how to install them."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from settings import MXNET_WORKLOADS, OTHER_CODECS, PLAIN_WORKLOADS, RECIPES


class Peer(NamedTuple):
    module: str
    environment: str
    workloads: tuple[str, ...]
    pypi: tuple[str, ...]
    # Preferred where micromamba is present, being far smaller.
    conda_forge: tuple[str, ...] = ()


_CPU_TORCH = ("python=3.11", "pytorch=*=cpu*", "torchvision=*=cpu*")
_TORCH = ("torch", (*PLAIN_WORKLOADS, *RECIPES), ("torch", "torchvision"), _CPU_TORCH)
_TORCHCODEC = (("torch", "torchvision", "torchcodec"), (*_CPU_TORCH, "torchcodec=*=cpu*"))
_ULTRALYTICS = ("ultralytics", ("detect",), ("ultralytics",), (*_CPU_TORCH, "ultralytics"))

PEERS = {
    "dali": Peer(
        "with_dali",
        "dali",
        (*PLAIN_WORKLOADS, "tfrecord", "npy", "tar", "coco-open", "speech"),
        ("nvidia-dali-cuda130", "numpy"),
    ),
    "tf.data": Peer(
        "with_tensorflow",
        "tensorflow",
        (*PLAIN_WORKLOADS, "small", "tfrecord", "fixed", "fixed-large"),
        ("tensorflow-cpu",),
    ),
    "mlx-data": Peer("with_mlx", "mlx-data", ("train", "val", "png", "progressive"), ("mlx-data",)),
    "spdl": Peer("with_spdl", "spdl", ("train", "val", *OTHER_CODECS), ("spdl",)),
    "webdataset": Peer("with_webdataset", "webdataset", ("tar",), ("webdataset",)),
    "numpy": Peer("with_numpy", "webdataset", ("fixed-cached", "npy", "holo"), ("webdataset",)),
    # DALI decodes H.264 only on a GPU.
    "torchcodec": Peer("with_torchcodec", "torchcodec", ("clips",), *_TORCHCODEC),
    "decord": Peer("with_decord", "decord", ("clips",), ("decord",)),
    "mxnet": Peer("with_mxnet", "mxnet", MXNET_WORKLOADS, ("mxnet==1.9.1", "numpy<1.24")),
    "torch+pillow": Peer("with_torch_pillow", *_TORCH),
    "torch+decode_image": Peer("with_torch_tensors", *_TORCH),
    "torch+soundfile": Peer(
        "speech_with_soundfile",
        "soundfile",
        ("speech",),
        ("torch", "soundfile", "soxr"),
        ("python=3.11", "pytorch=*=cpu*", "pysoundfile", "soxr-python"),
    ),
    "timm": Peer("with_timm", "timm", ("timm",), ("timm",), (*_CPU_TORCH, "timm")),
    "ultralytics": Peer("with_ultralytics", *_ULTRALYTICS),
    "ultralytics-unbuffered": Peer("with_ultralytics_unbuffered", *_ULTRALYTICS),
    "torch+transformers": Peer(
        "with_transformers",
        "transformers",
        ("mel",),
        ("torch", "soundfile", "transformers"),
        (*_CPU_TORCH, "pysoundfile", "transformers"),
    ),
    "torch+AudioDecoder": Peer("speech_with_torchcodec", "torchcodec", ("speech",), *_TORCHCODEC),
}

# How the results spell a peer, where that differs from the command line.
TITLES = {
    "dali": "DALI",
    "numpy": "NumPy",
    "mxnet": "MXNet",
    "spdl": "SPDL",
    "ultralytics": "Ultralytics",
    "ultralytics-unbuffered": "Ultralytics",
}


def install(peer: Peer, environments: Path) -> Path | None:
    """The peer's interpreter, or None if it would not install."""
    folder = environments / f"peer-{peer.environment}"
    python = folder / "bin" / "python"
    if (folder / "installed").exists():
        return python

    print(f"Installing {peer.environment} into {folder}", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    if peer.conda_forge and shutil.which("micromamba"):
        steps = [
            [
                "micromamba",
                "create",
                "-qy",
                "-p",
                str(folder),
                "-c",
                "conda-forge",
                *peer.conda_forge,
            ]
        ]
    else:
        steps = [
            [sys.executable, "-m", "venv", str(folder)],
            [str(python), "-m", "pip", "install", "-q", *peer.pypi],
        ]
    if any(subprocess.run(step, check=False).returncode != 0 for step in steps):
        return None
    (folder / "installed").touch()
    return python


def installed_peers(names: list[str], workload: str, environments: Path) -> dict[str, Path]:
    """The interpreter of each of these peers that can do the workload."""
    pythons = {}
    for name in (name for name in names if workload in PEERS[name].workloads):
        if python := install(PEERS[name], environments):
            pythons[name] = python
        else:
            print(f"{name} would not install, and is left out")
    return pythons
