"""Writes the figures of results.json into docs/benchmarks.md, the README and its chart."""

import json
import math
import statistics
import textwrap
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

from catalog import WORKLOADS
from results import RATIO, table

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "bench/results.json"
CHART = "docs/ratios.svg"
BEGIN = "<!-- From here on, ./run format writes the text. -->\n"
END = "<!-- Its text ends here. -->\n"

# Both have enough contrast on a white page and on a black one.
TEXT_COLOUR = "#787f87"
BAR_COLOUR = "#2f81f7"


class Bar(NamedTuple):
    title: str
    peer: str
    ratio: float


def paragraph(text: str) -> str:
    return textwrap.fill(text, 120, break_on_hyphens=False) + "\n\n"


def bars(workloads: dict[str, Any]) -> list[Bar]:
    """The fastest peer is the one against which Feedline's ratio is lowest."""
    found = []
    for name, workload in WORKLOADS.items():
        rows = workloads[name]["rows"] if workload.in_chart and name in workloads else []
        if peers := [row for row in rows if not row["Loader"].startswith("Feedline")]:
            fastest = min(peers, key=lambda row: row[RATIO][0])
            found.append(Bar(workload.title, fastest["Loader"].split()[0], fastest[RATIO][0]))
    return found


def chart(shown: list[Bar]) -> str:
    left, span, right, step = 240, 340, 190, 28
    largest = math.ceil(max((bar.ratio for bar in shown), default=1))
    width, bottom = left + span + right, step * len(shown) + 4
    level = left + span / largest
    shapes = []
    for number, bar in enumerate(shown):
        top, length = 6 + step * number, span * bar.ratio / largest
        after = max(left + length, level) + 8
        shapes += [
            f'<text x="{left - 10}" y="{top + 14}" text-anchor="end">{escape(bar.title)}</text>',
            f'<rect x="{left}" y="{top}" width="{length:.0f}" height="18" fill="{BAR_COLOUR}"/>',
            f'<text x="{after:.0f}" y="{top + 14}"><tspan font-weight="bold">{bar.ratio:.1f}'
            f"&#215;</tspan> {escape(bar.peer)}</text>",
        ]
    shapes += [
        f'<path d="M{level:.0f} 0V{bottom}" stroke="{TEXT_COLOUR}" stroke-dasharray="4 3"/>',
        f'<text x="{level:.0f}" y="{bottom + 16}" text-anchor="middle">The fastest peer</text>',
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 24}" '
        f'viewBox="0 0 {width} {bottom + 24}" font-family="sans-serif" font-size="14" '
        f'fill="{TEXT_COLOUR}">\n' + "".join(f"  {shape}\n" for shape in shapes) + "</svg>\n"
    )


def headline(shown: list[Bar], setup: dict[str, Any]) -> str:
    if not shown:
        return ""
    spoken = "; ".join(f"{bar.title}: {bar.ratio:.1f} times {bar.peer}" for bar in shown)
    caption = (
        "Each bar is Feedline's rate as a multiple of the fastest alternative that was measured, "
        f"on {setup['threads']} threads."
    )
    return f"![{spoken}]({CHART})\n\n{paragraph(caption)}"


def figures(setup: dict[str, Any], workloads: dict[str, Any]) -> str:
    text = ""
    if workloads:
        usual = statistics.mode(result["processor"] for result in workloads.values())
        text += paragraph(
            f"All figures are of Feedline {setup['feedline']}, with {setup['threads']} threads. "
            f"Unless a workload names another, the processor is this: {usual}. The JPEGs are "
            f"copies of {setup['photos']} photos of {setup['photo_kb']} kB on average."
        )
    for name, workload in WORKLOADS.items():
        if result := workloads.get(name):
            command = f"./run bench {name}"
            if result["rounds"] != workload.rounds:
                command += f" --rounds {result['rounds']}"
            if result["samples"] != workload.samples:
                command += f" --samples {result['samples']}"
            size = f" on {result['samples']:,} items" if result["samples"] else ""
            rounds = f"{result['rounds']} rounds" if result["rounds"] > 1 else "once"
            other = "" if result["processor"] == usual else f" It ran on {result['processor']}."
            text += f"### {workload.title}\n\n"
            text += paragraph(f"{workload.method} `{command}` runs {rounds}{size}.{other}")
            text += table(result["rows"]) + "\n"
    if others := [name for name in WORKLOADS if name not in workloads]:
        text += (
            "### Other workloads\n\n`./run bench` also has these. They have no figures here.\n\n"
        )
        text += table([{"Name": f"`{name}`", "Work": WORKLOADS[name].method} for name in others])
    return text.rstrip() + "\n\n"


def spliced(page: Path, text: str) -> str:
    before, rest = page.read_text().split(BEGIN)
    return f"{before}{BEGIN}\n{text}{END}{rest.split(END)[1]}"


def pages(results: dict[str, Any]) -> dict[Path, str]:
    """What each file should hold."""
    setup, workloads = results["setup"], results["workloads"]
    readme, page = ROOT / "README.md", ROOT / "docs/benchmarks.md"
    return {
        readme: spliced(readme, headline(bars(workloads), setup)),
        page: spliced(page, figures(setup, workloads)),
        ROOT / CHART: chart(bars(workloads)),
    }


if __name__ == "__main__":
    for path, contents in pages(json.loads(RESULTS.read_text())).items():
        path.write_text(contents)
