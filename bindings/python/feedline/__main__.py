"""Starts the `feedline` command, which is a C++ program inside the package."""

import os
import sys
from pathlib import Path

from feedline import _native


def main() -> None:
    program = Path(_native.__file__).parent / "bin" / "feedline"
    os.execv(program, ["feedline", *sys.argv[1:]])


if __name__ == "__main__":
    main()
