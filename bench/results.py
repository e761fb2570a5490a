"""What a benchmark measures, as data, and how that is stored and shown."""

import json
import math
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# A name, a number, or a spread. None leaves the cell empty.
Cell = str | float | list[float] | None
# By the heading of each column. A row's first cell names it.
Row = dict[str, Cell]

RATIO = "Feedline's ratio"


def spread(values: Iterable[float]) -> list[float]:
    """The median, the lowest and the highest."""
    listed = list(values)
    return [statistics.median(listed), min(listed), max(listed)]


def ratios(ours: Iterable[float], theirs: Iterable[float]) -> list[float]:
    """The spread of the ratios within each round."""
    return spread(a / b for a, b in zip(ours, theirs, strict=True))


def shown(cell: Cell) -> str:
    """Counts are exact, and measurements have three significant digits."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, list):
        return "{} ({} to {})".format(*map(shown, cell))
    if isinstance(cell, int) or cell == 0:
        return f"{cell:,.0f}"
    rounded = float(f"{cell:.3g}")
    return f"{rounded:,.{max(0, 2 - math.floor(math.log10(abs(rounded))))}f}"


def table(rows: list[Row]) -> str:
    """As Markdown."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(shown, row.values()) for row in rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def store(path: Path, setup: dict[str, Any], workload: str, result: dict[str, Any]) -> None:
    """Adds one workload. Results of another set-up are dropped, though processors may differ."""
    stored = json.loads(path.read_text()) if path.exists() else {}
    shared = {name: value for name, value in setup.items() if name != "processor"}
    workloads = stored["workloads"] if stored.get("setup") == shared else {}
    workloads[workload] = {"processor": setup["processor"], **result}
    text = json.dumps({"setup": shared, "workloads": workloads}, indent=1)
    unfinished = path.with_suffix(".part")
    unfinished.write_text(text + "\n")
    unfinished.replace(path)
