"""Loads the interpreter's own C++ runtime, if it has one that is newer than the system's.

A process has one libstdc++: the first that is loaded. A conda environment's packages need its own,
so the native library must not bring in an older one ahead of them.
"""

import os
import sys
from pathlib import Path

_NAME = "libstdc++.so.6"


def _version(folder: Path) -> list[int]:
    """[6, 0, 30] for a link to libstdc++.so.6.0.30. Empty if there is none."""
    library = folder / _NAME
    parts = library.resolve().name.split(".") if os.access(library, os.R_OK) else []
    return [int(part) for part in parts if part.isdigit()]


def _system_folders() -> list[Path]:
    chosen = [name for name in os.environ.get("LD_LIBRARY_PATH", "").split(":") if name]
    usual = [f"/usr/lib/{os.uname().machine}-linux-gnu", "/usr/lib64", "/usr/lib"]
    return [Path(name) for name in chosen + usual]


def _load_newer_runtime() -> None:
    folder = Path(sys.base_prefix, "lib")
    own = _version(folder)
    if not own or own <= max(map(_version, _system_folders())):
        return
    import ctypes

    try:
        ctypes.CDLL(_NAME, os.RTLD_NOLOAD)
    except OSError:
        ctypes.CDLL(str(folder / _NAME))


_load_newer_runtime()
