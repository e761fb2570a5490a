"""Rewrites the end of docs/formats.md from the option tables of the installed package."""

from pathlib import Path
from typing import Any

from feedline import _native

PAGE = Path(__file__).resolve().parents[1] / "docs/formats.md"
MARK = "./run format writes it. -->\n"
LONGEST_DEFAULT = 40


def row(name: str, kind: str, default: Any, help_text: str) -> str:
    shown = "" if default in (None, "", []) else f"`{default!r}`".replace("'", '"')
    if len(shown) > LONGEST_DEFAULT:
        shown = " ".join(f"`{item}`" for item in default)
    return f"| `{name}` | {kind} | {shown} | {help_text} |\n"


def sections() -> str:
    """An option that several readers share is described once, under the first of them."""
    text = ""
    described_under: dict[str, str] = {}
    for reader, (summary, table) in _native.formats().items():
        own = ""
        shared: dict[str, list[str]] = {}
        for option in table:
            first = described_under.setdefault(row(*option), reader)
            if first == reader:
                own += row(*option)
            else:
                shared.setdefault(first, []).append(f"`{option[0]}`")
        text += f"\n### The {reader} reader\n\n{summary}\n"
        for first, names in shared.items():
            text += f"As for [{first}](#the-{first}-reader): {', '.join(names)}.\n"
        if own:
            text += f"\n| Option | Type | Default | |\n|---|---|---|---|\n{own}"
    return text


def page() -> str:
    written, mark, _ = PAGE.read_text().partition(MARK)
    return written + mark + sections()


if __name__ == "__main__":
    PAGE.write_text(page())
