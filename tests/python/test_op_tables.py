"""What every op gets from its option table. A new op is tested here without a change."""

import ctypes
import functools
import inspect
import itertools
import json
import operator
import pickle
import runpy
import sys
import typing

import pytest

import feedline as fl
from feedline._op_tables import definitions
from programs import ROOT, java, output
from support import write

OPS = {op.name: op for op in definitions()}
every_op = pytest.mark.parametrize("name", OPS)

# Values to try, in the JSON that C takes. No other device is sure to be there.
CANDIDATES = {
    "boolean": [True, False],
    "integer": [3, 5, 7, 21, 8000, 16000],
    "number": [0.25, 0.125, 3, 1],
    "text": ["a", "b"],
    "dtype": ["float16", "int16", "int32"],
    "device": [],
    "shape": [[None, 2], [4]],
    "ops": [[{"op": "image.solarize", "p": p}, {"op": "image.random_flip"}] for p in (0.25, 0.5)],
    "array": [1, 2],
    "table": [[[1, 2], [3, 4]], [[1, 2], [3, 5]]],
    "feature": [{"dtype": "int16", "shape": [None, 2]}],
}
CANDIDATES["branches"] = [[ops, ops[:1]] for ops in CANDIDATES["ops"]]
# What an op needs besides its required options, if it is to take each of the others.
STARTS = {
    "array.clip": {"min": 0},
    "array.random_crop": {"foreground": "a"},
    "audio.log_mel": {"style": "kaldi"},
    "image.rand_augment": {"policy": "timm"},
}


def make_all(calls):
    return [make(call["op"], {key: call[key] for key in call if key != "op"}) for call in calls]


FROM_JSON = {
    "ops": make_all,
    "branches": lambda branches: list(map(make_all, branches)),
    "feature": lambda parts: fl.Feature(**parts),
}


def function(name):
    return operator.attrgetter(name)(fl)


def make(name, arguments):
    kinds = {option.name: option.kind for option in OPS[name].options}
    convert = {key: FROM_JSON.get(kinds[key], lambda value: value) for key in arguments}
    return function(name)(**{key: convert[key](value) for key, value in arguments.items()})


def is_accepted(name, arguments):
    try:
        make(name, arguments)
    except fl.OptionError:
        return False
    return True


def candidates(option):
    is_choice = option.kind == "text" and option.words
    values = option.words + ([] if is_choice else CANDIDATES[option.kind])
    return values + [[value, value] for value in values if option.is_list]


@functools.cache
def calls(name):
    """Arguments that start with the required ones, and then change one option after another."""
    required = [option for option in OPS[name].options if option.required]
    combinations = itertools.product(*map(candidates, required))
    starts = (dict(zip((o.name for o in required), values, strict=True)) for values in combinations)
    starts = (start | STARTS.get(name, {}) for start in starts)
    found = [next(start for start in starts if is_accepted(name, start))]
    for option in reversed(required):
        found.append(changed(name, found[-1], option))
    for option in OPS[name].options:
        if option.name not in found[0] and candidates(option):
            found.append(changed(name, found[-1], option))
    return found


def changed(name, arguments, option):
    for value in candidates(option):
        call = {**arguments, option.name: value}
        if value != arguments.get(option.name, option.default) and is_accepted(name, call):
            return call
    raise AssertionError(f"{name} takes none of the CANDIDATES for {option.name}")


@every_op
def test_each_option_changes_the_description_that_keys_the_cache(name):
    descriptions = [repr(make(name, call)) for call in calls(name)]
    assert len(set(descriptions)) == len(descriptions)
    for option in OPS[name].options:
        assert option.required or f"{option.name}=" in descriptions[-1]


def test_the_disk_cache_tells_ops_apart_by_their_descriptions(tmp_path):
    files = fl.readers.file(write(tmp_path, {"a.jpg": bytes([0, 1, 9])}), field="data")
    for default in (7, 8):
        cached = files.map("data", fl.array.lookup([4, 5], default)).cache("disk")
        assert cached[0]["data"].tolist() == [4, 5, default]


@every_op
def test_python_has_a_signature_a_docstring_and_pickles(name):
    options, docstring = OPS[name].options, function(name).__doc__
    assert list(inspect.signature(function(name)).parameters) == [o.name for o in options]
    assert list(typing.get_type_hints(function(name))) == [*(o.name for o in options), "return"]
    assert docstring.startswith(OPS[name].summary[:20])
    assert all(o.help.endswith(".") and f"{o.name}: {o.help[:10]}" in docstring for o in options)
    assert pickle.loads(pickle.dumps(function(name))) is function(name)
    for call in calls(name):
        op = make(name, call)
        assert repr(pickle.loads(pickle.dumps(op))) == repr(op)
        assert list(op._recipe.kwargs) == [o.name for o in options]


@every_op
def test_a_description_without_arrays_is_a_call_that_makes_the_same_op(name):
    for call in calls(name):
        text = repr(make(name, call))
        assert "<" in text or repr(eval(text, dict(vars(fl)))) == text


@every_op
def test_c_makes_the_same_op(name):
    library = ctypes.CDLL(str(fl.compat.library_folder() / "libfeedline_c.so"))
    library.fl_last_error.restype = ctypes.c_char_p
    for call in calls(name):
        words = [w if isinstance(w, str) else json.dumps(w) for pair in call.items() for w in pair]
        options = (ctypes.c_char_p * (len(words) + 1))(*(word.encode() for word in words))
        op, text = ctypes.c_void_p(), ctypes.c_char_p()
        status = library.fl_op_create(name.encode(), options, ctypes.byref(op))
        assert status == 0, library.fl_last_error()
        assert library.fl_op_describe(op, ctypes.byref(text)) == 0
        assert text.value.decode() == repr(make(name, call))


def in_java(value):
    if isinstance(value, list):
        return f"Arrays.asList({', '.join(map(in_java, value))})"
    if not isinstance(value, dict):
        return json.dumps(value)
    entries = [f'Map.entry("{key}", {in_java(item)})' for key, item in value.items() if key != "op"]
    options = f"Map.<String, Object>ofEntries({', '.join(entries)})"
    return f'Op.of("{value["op"]}", {options})' if "op" in value else options


def test_java_makes_the_same_ops(tmp_path):
    lines = [f"System.out.println({in_java({'op': name, **calls(name)[-1]})});" for name in OPS]
    main = f"public static void main(String[] words) {{ {' '.join(lines)} }}"
    source = f"import java.util.*; import org.feedline.*; public class EveryOp {{ {main} }}"
    (tmp_path / "EveryOp.java").write_text(source)
    expected = [repr(make(name, calls(name)[-1])) for name in OPS]
    assert java(tmp_path / "EveryOp.java").splitlines() == expected


def test_the_stubs_are_current():
    for path, text in runpy.run_path(str(ROOT / "tools/op_stubs.py"))["stubs"]().items():
        assert path.read_text() == text, "run tools/op_stubs.py"


def test_wrong_calls():
    with pytest.raises(TypeError, match=r"resize\(\).*'size'"):
        fl.image.resize()
    with pytest.raises(TypeError, match="too many positional"):
        fl.audio.decode(8000, False)
    with pytest.raises(TypeError, match="p must be a number, not None"):
        fl.image.random_flip(None)
    with pytest.raises(fl.OptionError, match="size is out of range: 4294967296"):
        fl.image.center_crop(2**32)
    with pytest.raises(fl.OptionError, match="contrast must not be negative"):
        fl.image.color_jitter(contrast=-1)
    with pytest.raises(AttributeError, match="no attribute 'resise'"):
        fl.image.resise(8)


OUTSIDE_OP = """
#include <feedline/op_registry.h>
namespace fl = feedline;

struct TimesOptions { int factor; };

struct Times final : fl::Op {
  explicit Times(const TimesOptions& options) : factor(options.factor) {}
  fl::Feature output(const fl::Feature&) const override { return {fl::DType::int64}; }
  void apply(const fl::Tensor& input, fl::Random, fl::Slot& output) const override {
    output.set_scalar(input.item<std::int64_t>() * factor);
  }
  int factor;
};

extern "C" void add_times() {
  fl::register_op({.name = "array.times",
                   .summary = "Multiplies.",
                   .options = {{"factor", &TimesOptions::factor, 2, "By how much."}},
                   .factory = fl::constructor<Times, TimesOptions>()});
}
"""
USES_IT = """
import ctypes, inspect, pickle, sys
import feedline as fl
ctypes.CDLL(sys.argv[1]).add_times()
op = pickle.loads(pickle.dumps(fl.array.times(3)))
print(op, inspect.signature(fl.array.times).parameters["factor"].default)
print(fl.readers.python([{"x": 5}]).map("x", op)[0]["x"])
"""


def test_an_op_that_another_library_registers_appears_in_python(tmp_path):
    library, folder = tmp_path / "libtimes.so", fl.compat.library_folder()
    flags = ["-std=c++20", "-shared", "-fPIC", f"-I{ROOT}/include", f"-L{folder}", "-lfeedline"]
    output("g++", "-x", "c++", "-", *flags, "-o", library, input=OUTSIDE_OP)
    assert output(sys.executable, "-c", USES_IT, library) == "array.times(factor=3) 2\n15\n"
