"""A format is declared once, and then exists everywhere and reads URLs."""

import json
import re

import numpy as np
import pytest

import feedline as fl
from feedline import _native
from programs import ROOT, java, output
from support import run_python

POINTS = np.arange(10, dtype=np.float32).reshape(5, 2)


def compile_with(compiler, source, target, *flags):
    folder = fl.compat.library_folder()
    places = [f"-I{ROOT}/include", f"-L{folder}", f"-Wl,-rpath,{folder}"]
    output(compiler, source, "-o", target, "-Wall", "-Wextra", "-Werror", *places, *flags)
    return target


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    source, target = (
        ROOT / "tests/python/outside_format.cc",
        tmp_path_factory.mktemp("lib") / "a.so",
    )
    return compile_with("c++", source, target, "-std=c++20", "-shared", "-fPIC", "-lfeedline")


@pytest.fixture
def points(library, tmp_path, monkeypatch):
    """A file of the format, which the processes that a test starts then know."""
    monkeypatch.setenv("LD_PRELOAD", str(library))
    (tmp_path / "a.bin").write_bytes(b"PTS1" + POINTS.tobytes())
    return tmp_path / "a.bin"


def test_one_line_lists_each_of_the_librarys_own():
    listed = re.findall(r"X\((\w+)\)", (ROOT / "include/feedline/format_list.h").read_text())
    assert listed == list(_native.formats())
    assert fl.readers.__all__ == ["python", *listed]
    sources = [path.read_text() for path in (ROOT / "src").rglob("*.[ch]*")]
    for name in listed:
        assert sum(len(re.findall(rf"\b{name}_format\(\)", text)) for text in sources) == 1


def test_the_registry_and_open_know_no_formats_options():
    files = [*(ROOT / "src/formats/registry").iterdir(), ROOT / "bindings/python/feedline/_open.py"]
    quoted = {word for path in files for word in re.findall(r'"(\w+)"', path.read_text())}
    options = {option for _, table in _native.formats().values() for option, *_ in table}
    # An option's type, a Feature's attribute, and two arguments of `open` itself.
    assert quoted & options == {"dtypes", "dtype", "split", "config"}


def test_options_of_one_name_can_share_a_flag():
    kinds = {tuple(option[:2]) for _, table in _native.formats().values() for option in table}
    switches = {name for name, kind in kinds if kind == "bool"}
    assert all(kind == "bool" for name, kind in kinds if name in switches)
    lists = {name for name, kind in kinds if kind in ("strings", "paths", "dtypes")}
    others = {name for name, kind in kinds if kind not in ("strings", "paths", "dtypes")}
    assert lists & others == {"dtype", "files"}, "try each meaning of the flag below"


@pytest.mark.parametrize(
    ("name", "flags", "shown"),
    [
        ("a.bin", ["--format", "tokens", "--dtype", "uint16", "--length", 2], "uint16 (2,)"),
        ("a.csv", ["--dtype", "float64", "--columns", "[0,2]"], "float64 (2,)"),
        ("a.jsonl", ["--columns", "path"], "path"),
        ("a.jsonl", ["--files", '{"path": "photo"}'], "photo"),
    ],
)
def test_a_flag_means_what_the_format_takes(tmp_path, name, flags, shown):
    for file, text in {"a.bin": "abcd", "a.csv": "1,2,3", "a.jsonl": '{"path": "a.bin"}'}.items():
        (tmp_path / file).write_text(text)
    assert shown in output("feedline", "info", tmp_path / name, *flags)


def test_it_exists_in_python_and_the_reference(points):
    code = """
        import inspect, pickle
        sys.path.append(sys.argv[2])
        import reference_pages
        dataset = fl.readers.points(sys.argv[1], first_point=3)
        assert pickle.loads(pickle.dumps(dataset)).column("point").tolist() == [[6, 7], [8, 9]]
        assert len(fl.open(sys.argv[1])) == 5
        assert inspect.signature(fl.readers.points).parameters["first_point"].default == 0
        for text in fl.readers.points.__doc__, reference_pages.readers():
            assert "Points in a plane." in text and "Leaves out those before it." in text
    """
    run_python(code, points, ROOT / "tools")


def test_python_finds_one_that_is_loaded_after_the_import(library):
    code = """
        import ctypes
        assert not hasattr(fl.readers, "points")
        ctypes.CDLL(sys.argv[1])
        print(fl.readers.points.__name__)
    """
    assert run_python(code, library) == "points"


def test_it_exists_on_the_command_line(points):
    report = json.loads(output("feedline", "info", points, "--first-point", 3, "--json"))
    assert (report["format"], report["samples"]) == ("points", 2)


def test_it_exists_in_c(points, tmp_path):
    (tmp_path / "a.c").write_text(r"""
        #include <feedline.h>
        #include <stdio.h>
        int main(int count, char** arguments) {
          const char* options[] = {"format", "points", "first_point", "3", NULL};
          fl_dataset* dataset;
          int64_t size;
          if (fl_open(arguments[count - 1], options, &dataset) != FL_OK) return 1;
          fl_dataset_size(dataset, &size);
          printf("%d", (int)size);
        }""")
    program = compile_with("cc", tmp_path / "a.c", tmp_path / "a.out", "-lfeedline_c")
    assert output(program, points) == "2"


def test_it_exists_in_java(points, tmp_path):
    (tmp_path / "A.java").write_text("""
        class A {
          public static void main(String[] arguments) {
            var options = java.util.Map.of("format", "points", "first_point", 3);
            System.out.print(org.feedline.Dataset.open(arguments[0], options).size());
          }
        }""")
    assert java(tmp_path / "A.java", points) == "2"


def test_it_reads_urls_with_the_datasets_own_credentials(points, url, proxy):
    code = """
        plain, endpoint, bucket = sys.argv[1:]
        datasets = [fl.open(f"{plain}/a.bin")]
        for key in "first", "second":
            keys = {"access_key": key, "secret_key": "secret"}
            fl.configure(endpoint=endpoint, credentials=lambda keys=keys: keys)
            datasets.append(fl.open(f"s3://{bucket}/{key}.bin"))
        for dataset in datasets:
            with fl.Loader(dataset, 5, num_threads=3) as loader:
                print(next(iter(loader))["point"].tolist())
    """
    for key in "first", "second":
        points.with_stem(key).write_bytes(points.read_bytes())
    printed = run_python(code, url, proxy.url, points.parent.name)
    assert printed.splitlines() == [str(POINTS.tolist())] * 3
    signed = {(request.path.rpartition("/")[2], request.access_key) for request in proxy.requests}
    # Detection also looks for a Megatron index beside a .bin.
    signed = {(name, key) for name, key in signed if ".idx" not in name}
    assert signed == {("a.bin", None), ("first.bin", "first"), ("second.bin", "second")}
