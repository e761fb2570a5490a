"""Writes the tables of the manual's reference from those of the installed package."""

import inspect
import re
from pathlib import Path
from typing import Any

import dali_reference

import feedline as fl
from feedline import _native
from feedline._op_tables import definitions

FOLDER = Path(__file__).resolve().parents[1] / "docs"
BEGIN = "<!-- From here on, ./run format writes the text. -->\n"
END = "<!-- Its text ends here. -->\n"
LONGEST_DEFAULT = 40
KINDS = {"bytes": "size", "json": "JSON value", "strings": "str, or a list of them"}


def literal(value: Any) -> str:
    if isinstance(value, tuple) and len(repr(value)) > 20:
        return f"`({', '.join(f'{item:.4g}' for item in value)})`"
    return f"`{value!r}`".replace("'", '"')


def python_type(annotation: str) -> str:
    """In words, since no spelling of "|" works in the tables of both GitHub and MkDocs."""
    depth, parts = 0, [""]
    for piece in re.split(r"(\[|\]| \| )", annotation.replace("'", '"')):
        depth += (piece == "[") - (piece == "]")
        if piece == " | " and depth == 0:
            parts.append("")
        else:
            parts[-1] += " or " if piece == " | " else piece
    choices = [
        choice
        for part in parts
        for choice in (part[8:-1].split(", ") if part.startswith("Literal[") else [part])
    ]
    return ", ".join(f"`{choice}`" for choice in choices)


def table(first_heading: str, rows: list[str]) -> str:
    return f"\n| {first_heading} | Type | Default | Meaning |\n|---|---|---|---|\n{''.join(rows)}"


def row(name: str, kind: str, default: str, meaning: str) -> str:
    return f"| `{name}` | {kind} | {default} | {' '.join(meaning.split())} |\n"


def native_row(name: str, kind: str, default: Any, meaning: str) -> str:
    shown = "" if default in (None, "", []) else literal(default)
    if len(shown) > LONGEST_DEFAULT:
        shown = " ".join(f"`{item}`" for item in default)
    elif kind == "bytes" and default and default % 2**30 == 0:
        shown = f"{default // 2**30} GiB"
    return row(name, KINDS.get(kind, kind), shown, meaning)


def readers() -> str:
    """Every reader's table is whole, so that nobody has to follow a link for an option."""
    text = ""
    for name, (summary, options) in sorted(_native.formats().items()):
        rows = [native_row(*option) for option in options]
        text += f"\n## {name}\n\n{summary}\n{table('Option', rows) if rows else ''}"
    return text


def ops() -> str:
    text = ""
    for op in definitions():
        names = [option.name for option in op.options]
        keyword_only = [option.keyword_only for option in op.options]
        if any(keyword_only):
            names.insert(keyword_only.index(True), "*")
        text += f"\n## {op.name}\n\n`fl.{op.name}({', '.join(names)})`\n\n{op.summary}\n"
        rows = [
            row(
                option.name,
                python_type(option.annotation),
                "Required" if option.required else literal(option.default),
                option.help,
            )
            for option in op.options
        ]
        text += table("Option", rows) if rows else ""
    return text


def loader_options() -> str:
    arguments = inspect.getdoc(fl.Loader).partition("Args:\n")[2]  # type: ignore[union-attr]
    meanings = dict(re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", arguments, re.M))
    rows = [
        row(
            name,
            python_type(parameter.annotation),
            "Required" if parameter.default is parameter.empty else literal(parameter.default),
            meanings[name],
        )
        for name, parameter in inspect.signature(fl.Loader).parameters.items()
    ]
    return table("Argument", rows)


def settings() -> str:
    return table("Setting", [native_row(*option) for option in _native.setting_table()])


def pages() -> dict[Path, str]:
    """What each page should hold."""
    tables = {
        "reference/readers.md": readers(),
        "reference/ops.md": ops(),
        "reference/loader-options.md": loader_options(),
        "reference/settings.md": settings(),
        "compat/dali.md": dali_reference.text(),
    }
    written = {}
    for name, text in tables.items():
        before, rest = (FOLDER / name).read_text().split(BEGIN)
        written[FOLDER / name] = f"{before}{BEGIN}{text}\n{END}{rest.split(END)[1]}"
    return written


if __name__ == "__main__":
    for path, contents in pages().items():
        path.write_text(contents)
