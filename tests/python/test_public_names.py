"""What programs rely on. A line in public/ changes only with an upgrade step in CHANGELOG.md.

Running this file adds the lines that are new: python tests/python/test_public_names.py
"""

import importlib
import inspect
import json
import re
from pathlib import Path
from types import ModuleType

import pytest

import feedline as fl
from feedline import _native
from programs import BUILD, ROOT, output

SNAPSHOTS = Path(__file__).parent / "public"


def parameters(name, function):
    """A line for each, so that another can be added at the end."""
    try:
        signature = inspect.signature(function)
    except ValueError:
        return
    for position, parameter in enumerate(signature.parameters.values()):
        place = position if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD else "keyword"
        yield f"{name}({place}: {parameter.replace(annotation=parameter.empty)})"


def is_public(owner, name, value):
    is_ours = (getattr(getattr(value, "fget", value), "__module__", "") or "").startswith(
        "feedline"
    )
    if isinstance(owner, ModuleType):
        return name in owner.__all__ if hasattr(owner, "__all__") else is_ours and name[0] != "_"
    if name[0] == "_":
        return is_ours and name.endswith("__") and inspect.isfunction(value)
    foreign_bases = [base for base in owner.__mro__ if "feedline" not in base.__module__]
    return is_ours or not any(hasattr(base, name) for base in foreign_bases)


def members(prefix, owner):
    for name, value in inspect.getmembers_static(owner):
        if not is_public(owner, name, value):
            continue
        path = f"{prefix}.{name}"
        yield path
        # All of DALI's operators have one signature. Their arguments are in `dali_arguments`.
        if re.search(r"dali\.(fn|ops)\b", prefix) and not isinstance(value, ModuleType):
            continue
        if inspect.isfunction(value):
            yield from parameters(path, value)
        if isinstance(value, ModuleType | type):
            yield from members(path, value)
        if isinstance(value, type) and issubclass(value, Exception):
            yield from (f"{path} is a {base.__name__}" for base in value.__mro__[1:-2])


def python():
    importlib.import_module("feedline.compat.dali")
    return members("feedline", fl)


def options():
    tables = {name: table for name, (_, table) in _native.formats().items()}
    for owner, table in {**tables, "configure": _native.setting_table()}.items():
        for name, kind, default, _ in table:
            yield f"{owner}({name}: {kind}{'' if isinstance(default, list) else f' = {default}'})"


def dali_arguments():
    for operator, table in _native.dali_operators().items():
        for name, own in table["parameters"].items() if operator[0] != "_" else ():
            yield f"{operator}({name}: {own['kind']} = {own['default']})"
            if own["per_sample"]:
                yield f"{operator}({name}) takes a node"


def flags():
    of_readers = {f"--{line.partition('(')[2].partition(':')[0]}" for line in options()}
    for command in re.findall(r"^  (\w+)  ", output("feedline", "--help"), re.M):
        for flag in re.findall(
            r"[ ,](--?[a-z][a-z-]*)(?=[ ,\n])", output("feedline", command, "--help")
        ):
            if "--" + flag[2:].replace("-", "_") not in of_readers:
                yield f"feedline {command} {flag}"


def declarations(node, scope):
    """Fields and enumerators have their places, on which initialisers and binaries depend."""
    is_visible, place = node.get("tagUsed") != "class", 0
    for child in node.get("inner", []):
        kind, name = child["kind"], child.get("name", "")
        if kind == "AccessSpecDecl":
            is_visible = child["access"] != "private"
        if not is_visible or child.get("isImplicit") or name == "detail":
            continue
        if kind in ("NamespaceDecl", "CXXRecordDecl", "RecordDecl", "EnumDecl"):
            yield from declarations(child, f"{scope}{name}::" if name else scope)
        elif kind.endswith("TemplateDecl") and kind != "TypeAliasTemplateDecl":
            pattern = next(
                n
                for n in child["inner"]
                if n.get("name", "").startswith(name[:3]) and "Parm" not in n["kind"]
            )
            yield from declarations({"inner": [pattern]}, scope)
        elif kind in ("FieldDecl", "EnumConstantDecl"):
            value = child.get("inner", [{}])[0].get("value") if kind == "EnumConstantDecl" else None
            yield f"{scope}{name} #{place}: {value or child['type']['qualType']}"
            place += 1
        elif kind.endswith("Decl") and name and "type" in child:
            yield f"{scope}{name}: {child['type']['qualType']}"


def parsed(language, headers, *arguments):
    source = "".join(f'#include "{header}"\n' for header in headers)
    dump = ["-Xclang", "-ast-dump=json", *arguments]
    text = output(
        "clang-19", "-x", language, f"-I{ROOT}/include", "-fsyntax-only", *dump, "-", input=source
    )
    return json.loads("[" + text.replace("}\n{", "},{") + "]")


def cpp():
    only_ours = ["-std=c++20", "-Xclang", "-ast-dump-filter=feedline"]
    nodes = parsed("c++", sorted(ROOT.glob("include/feedline/**/*.h")), *only_ours)
    return declarations({"inner": [node for node in nodes if node.get("name") == "feedline"]}, "")


def c():
    (unit,) = parsed("c", ["feedline.h", "feedline/compat/mxnet.h"])
    return (
        line for line in declarations(unit, "") if re.match(r"fl_|FL_|MX|\w+(Handle|Creator)", line)
    )


def symbols():
    libraries = [
        fl.compat.library_folder() / f"libfeedline{end}.so" for end in ("", "_c", "_mxnet")
    ]
    return output("nm", "-DC", "--defined-only", "--just-symbols", *libraries).splitlines()


def java():
    jar = BUILD / "bindings/java/feedline.jar"
    classes = re.findall(r"(\S+)\.class", output("jar", "tf", jar))
    for listing in output("javap", "-public", "-cp", jar, *classes).split("Compiled from")[1:]:
        _, head, *lines = listing.strip("}\n").splitlines()
        if head.startswith("public"):
            name = re.search(r"org\.feedline\.(\S+)", head)[1]
            yield from (f"{name}: {line.strip(' ;').removeprefix('public ')}" for line in lines)


INTERFACES = [python, options, dali_arguments, flags, cpp, c, symbols, java]


def compare(interface):
    path = SNAPSHOTS / f"{interface.__name__}.txt"
    return path, set(path.read_text().splitlines()), set(interface()) - {""}


@pytest.mark.parametrize("interface", INTERFACES)
def test_nothing_public_has_changed(interface):
    _, promised, present = compare(interface)
    assert promised - present == set(), "programs rely on these"
    assert present - promised == set(), "these are new: run this file to add them"


if __name__ == "__main__":
    for path, promised, present in map(compare, INTERFACES):
        path.write_text("\n".join(sorted(promised | present)) + "\n")
