"""Reports how much of the CUDA module and the NVDEC path a sanitizer build's tests have run.

It fails if they missed a function.

python coverage.py BUILD_FOLDER
"""

import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = (
    "modules/cuda/",
    "src/gpu/arithmetic.h",
    "modules/ffmpeg/nvdec",
    "modules/ffmpeg/decoder",
)


def main(build: Path) -> int:
    # A template's instances and a destructor's variants count as one, by their line.
    functions: dict[str, Counter[int]] = defaultdict(Counter)
    lines: dict[str, Counter[int]] = defaultdict(Counter)
    for counts in build.rglob("*.gcda"):
        report = subprocess.run(["gcov", "-jt", counts], check=True, capture_output=True).stdout
        for file in json.loads(report)["files"]:
            name = str((build / file["file"]).resolve()).removeprefix(f"{ROOT}/")
            if name.startswith(SOURCES):
                for function in file["functions"]:
                    functions[name][function["start_line"]] += function["execution_count"]
                for line in file["lines"]:
                    lines[name][line["line_number"]] += line["count"]

    print("| File | Functions run | Lines run |\n|---|---|---|")
    for name in sorted(functions):
        shares = [f"{len(+own[name])} of {len(own[name])}" for own in (functions, lines)]
        print(f"| {name} | {' | '.join(shares)} |")
    missed = [f"{name}:{at}" for name, own in functions.items() for at in own if own[at] == 0]
    missed += [part for part in SOURCES if not any(name.startswith(part) for name in functions)]
    for place in missed:
        print(f"never run: {place}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
