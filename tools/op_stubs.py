"""Rewrites the type stubs of the op modules from the option tables of the installed package."""

import importlib
import re
import textwrap
from pathlib import Path

from feedline._op_tables import Definition, Option, definitions

PACKAGE = Path(__file__).resolve().parents[1] / "bindings/python/feedline"
HEAD = "# tools/op_stubs.py writes this file from the ops' option tables.\n"
IMPORTS = [
    {"collections.abc": ["Iterable", "Mapping", "Sequence"], "typing": ["Any", "Literal"]},
    {"feedline._feature": ["Feature"], "feedline._op": ["Op"]},
]


def parameter(option: Option) -> str:
    default = "" if option.required else f" = {option.default!r}".replace("'", '"')
    line = f"{option.name}: {option.annotation}{default}"
    # As ruff would break it.
    return line if len(line) <= 95 else line.replace(" | ", "\n    | ")


def function(op: Definition, module: str) -> str:
    name = op.name.rpartition(".")[2]
    lines = [parameter(option) for option in op.options if not option.keyword_only]
    if keywords := [parameter(option) for option in op.options if option.keyword_only]:
        lines += ["*", *keywords]
    parameters = "".join(f"\n    {line}," for line in lines) + ("\n" if lines else "")
    text = getattr(importlib.import_module(f"feedline.{module}"), name).__doc__
    docstring = f'"""{text}\n"""' if "\n" in text else f'"""{text}"""'
    return f"def {name}({parameters}) -> Op:\n{textwrap.indent(docstring, '    ')}\n"


def imports(ops: list[Definition]) -> list[str]:
    annotations = " ".join(option.annotation for op in ops for option in op.options)
    used = {"Op", *re.findall(r"\w+", annotations)}
    return [
        "".join(
            f"from {module} import {', '.join(sorted(used.intersection(names)))}\n"
            for module, names in section.items()
            if used.intersection(names)
        )
        for section in IMPORTS
    ]


def stubs() -> dict[Path, str]:
    modules: dict[str, list[Definition]] = {}
    for op in definitions():
        modules.setdefault(op.name.rpartition(".")[0] or "_general_ops", []).append(op)
    texts = {}
    for module, ops in modules.items():
        names = sorted(op.name.rpartition(".")[2] for op in ops)
        exports = "__all__ = [\n" + "".join(f'    "{name}",\n' for name in names) + "]\n"
        parts = [HEAD, *imports(ops), exports, *(function(op, module) for op in ops)]
        texts[PACKAGE / f"{module}.pyi"] = "\n".join(part for part in parts if part)
    return texts


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text)
