"""Runs clang-tidy on every file of a build, skipping those that passed with the same inputs.

python tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = "clang-tidy-19"
ROOT = Path(__file__).resolve().parents[1]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def fingerprint(build: Path, entry: dict[str, str], tool: str) -> str:
    """Covers the command, the settings, and every file that the compiler read."""
    target = entry["command"].partition(" -o ")[2].split()[0]
    listing = output_of("ninja", "-C", build, "-t", "deps", target).splitlines()[1:]
    inputs = [(build / line.strip()).resolve() for line in listing if line.strip()]
    inputs += [folder / ".clang-tidy" for folder in Path(entry["file"]).parents]
    digest = hashlib.sha256((tool + entry["command"].replace(str(ROOT), "")).encode())
    for path in filter(Path.exists, inputs):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def source_count(entry: dict[str, str]) -> int:
    """The largest unity files start first, so that no core idles at the end."""
    return Path(entry["file"]).read_text().count('.cc"')


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    tool = output_of(CLANG_TIDY, "--version")
    entries = json.loads((build / "compile_commands.json").read_text())
    ours = [entry for entry in entries if Path(entry["file"]).is_relative_to(ROOT)]

    def check(entry: dict[str, str]) -> bool:
        stamp = cache / fingerprint(build, entry, tool)
        if not stamp.exists():
            result = subprocess.run(
                [CLANG_TIDY, "--quiet", "-p", build, entry["file"]], capture_output=True, text=True
            )
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
                return False
            stamp.touch()
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(check, sorted(ours, key=source_count, reverse=True)))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
