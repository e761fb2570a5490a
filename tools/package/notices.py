"""Adds the notices of all that a repaired wheel carries, and writes it to a folder.

python notices.py WHEEL FOLDER
"""

import os
import platform
import re
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

# Compiled in, or in the font's case embedded.
INCLUDED = (
    "fonts-dejavu-core",
    "libcli11-dev",
    "libdlpack-dev",
    "libprotozero-dev",
    "libstb-dev",
    "libxxhash-dev",
    "nlohmann-json3-dev",
)
UNDER_THE_GPL = re.compile(r"lib(jbig|av[a-z]+|sw[a-z]+|postproc|x26[45])\b")
COMMON_LICENCE = re.compile(r"/usr/share/common-licenses/[\w.+-]*\w")
PREFACE = """\
This wheel carries the software below. Each has a file here with its copyright and licence.
The shared libraries lie in feedline.libs, where they can be replaced. They are unchanged builds of
the source packages named here, except that libtiff is built without JBIG; `apt-get source` on
{system} fetches those sources.

"""
CUDA = "libfeedline_cuda.so holds NVIDIA's CUDA runtime, under the CUDA Toolkit's licence."


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def package_of(library: Path) -> str:
    """auditwheel has put a hash into the library's name."""
    name = re.sub(r"-[0-9a-f]{8}\.so.*", ".so", library.name)
    if UNDER_THE_GPL.match(name):
        raise SystemExit(f"{name} is under the GPL, and must not be bundled")
    return output_of("dpkg-query", "--search", f"*/{name}.*").partition(":")[0]


def source_of(package: str) -> str:
    form = "--showformat=${source:Package} ${source:Version}\n"
    name, version, *_ = output_of("dpkg-query", "--show", form, package).split()
    return f"{name} {os.environ['LIBTIFF_VERSION'] if name == 'tiff' else version}"


def nanobind_notice() -> str:
    """Its hash map has a notice of its own, at the top of its header."""
    texts = {f.name: f for f in metadata.files("nanobind") or []}
    return texts["LICENSE"].read_text() + texts["robin_map.h"].read_text().partition("#ifndef")[0]


def write_notices(tree: Path) -> None:
    (information,) = tree.glob("*.dist-info")
    folder = information / "licenses"
    folder.mkdir(exist_ok=True)
    lines = []
    for package in sorted({*map(package_of, tree.glob("feedline.libs/*")), *INCLUDED}):
        notice = Path("/usr/share/doc", package, "copyright").read_text()
        (folder / f"{package}.txt").write_text(notice)
        for licence in filter(Path.exists, map(Path, COMMON_LICENCE.findall(notice))):
            (folder / licence.name).write_text(licence.read_text())
        lines.append(f"{package}: {source_of(package)}")
    (folder / "nanobind.txt").write_text(nanobind_notice())
    if (tree / "feedline/lib/libfeedline_cuda.so").exists():
        lines.append(CUDA)
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    (folder / "README.txt").write_text(PREFACE.format(system=system) + "\n".join(lines) + "\n")


def main(wheel: Path, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        output_of(sys.executable, "-m", "wheel", "unpack", wheel, "--dest", folder)
        (tree,) = Path(folder).iterdir()
        write_notices(tree)
        output_of(sys.executable, "-m", "wheel", "pack", tree, "--dest-dir", destination)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
