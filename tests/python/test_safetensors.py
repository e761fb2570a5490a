"""safetensors, against its own library."""

import json
import struct

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch

import feedline as fl
from chunked import REALS, assert_reads_as, assert_same, random_array, random_shape


def test_every_type(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "a.safetensors"
    arrays = {f"layer/{code}": random_array(rng, code, random_shape(rng)) for code in REALS}
    others = {"scalar": np.array(3.5), "empty": np.zeros((0, 2), "i4")}
    safetensors.numpy.save_file(arrays | others, path, {"step": "7"})
    dataset = fl.open(path)
    assert dataset.metadata == {"attributes": {"step": "7"}}
    assert list(dataset.schema) == sorted(arrays | others)
    for name, array in others.items():
        assert_same(dataset[0][name], array)
    for name, array in arrays.items():
        assert_reads_as(path, name, array, rng, keys=name)


def test_rows_of_several_files_in_bfloat16(tmp_path):
    values = torch.randn(7, 3).bfloat16()
    for number, rows in enumerate(values.split(4)):
        tensors = {"x": rows, "small": rows.to(torch.float8_e4m3fn)}
        safetensors.torch.save_file(tensors, tmp_path / f"{number}.safetensors")
    with pytest.raises(fl.DataError, match=r"'small': its type F8_E4M3 is not supported.*keys="):
        fl.open(tmp_path)
    (batch,) = fl.Loader(fl.open(tmp_path, rows=True, keys="x"), 7, output="torch")
    assert torch.equal(batch["x"], values)


def entry(begin, end, shape=(2,)):
    return {"dtype": "I16", "shape": shape, "data_offsets": [begin, end]}


@pytest.mark.parametrize(
    "header, message",
    [
        ({"a": entry(0, 4), "b": entry(2, 8, [3])}, "'b' does not begin"),
        ({"a": entry(4, 8)}, "'a' does not begin"),
        ({"a": entry(0, 4)}, "have 4 bytes, but 8 follow"),
        ({"a": entry(0, 12, [6])}, "cut short"),
        ({"a": entry(0, 8, [3])}, "is not its 8 bytes"),
        ({"a": entry(0, 8, [2**40, 2**40])}, r"2\^57"),
        ({"a": entry(0, 8, [-2, -2])}, "extent -2"),
        ({"a": {"dtype": "I16"}}, "header is damaged"),
    ],
)
def test_bad_headers(tmp_path, header, message):
    text = json.dumps(header).encode()
    (tmp_path / "a.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + bytes(8))
    with pytest.raises(fl.DataError, match=f"a.safetensors: .*{message}"):
        fl.open(tmp_path / "a.safetensors")


@pytest.mark.parametrize("length, message", [(2**63, "100 MB"), (1000, "cut short")])
def test_a_false_length(tmp_path, length, message):
    (tmp_path / "a.safetensors").write_bytes(struct.pack("<Q", length) + b"{}")
    with pytest.raises(fl.DataError, match=message):
        fl.open(tmp_path / "a.safetensors")
