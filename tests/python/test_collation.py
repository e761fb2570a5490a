"""Padding, tuples, a user's collate, and moving a batch."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import feedline as fl
from support import counting, write

SHAPES = st.tuples(st.integers(0, 4), st.integers(0, 3))


@given(st.lists(st.none() | SHAPES, min_size=1, max_size=4), st.booleans(), st.integers(1, 4))
def test_padding_is_numpys(shapes, is_left, multiple):
    arrays = [s and np.arange(s[0] * s[1] * 2).reshape(*s, 2) for s in shapes]
    dataset = fl.readers.python([{"x": a} for a in arrays], {"x": fl.Feature(int, (None, None, 2))})
    pad = fl.Pad(-1, "left" if is_left else "right", multiple, mask="real")
    (batch,) = fl.Loader(dataset, 4, pad={"x": pad})

    arrays = [np.zeros((0, 0, 2), int) if a is None else a for a in arrays]
    full = [-(-max(a.shape[axis] for a in arrays) // multiple) * multiple for axis in (0, 1)] + [2]
    for row, array in enumerate(arrays):
        widths = [(n, 0) if is_left else (0, n) for n in np.subtract(full, array.shape)]
        expected = np.pad(array, widths, constant_values=-1)
        assert np.array_equal(batch["x"][row], expected)
        assert np.array_equal(batch["real"][row], expected[..., 0] >= 0)
        assert tuple(batch["x_shape"][row]) == array.shape


def test_rows_that_agree_are_still_brought_to_the_multiple():
    dataset = fl.readers.python([{"ids": [1, 2, 3]}] * 2)
    (batch,) = fl.Loader(dataset, 2, pad={"ids": fl.Pad(multiple=2, mask="mask")})
    assert (batch["ids"][1].tolist(), batch["mask"][1].tolist()) == ([1, 2, 3, 0], [1, 1, 1, 0])


def test_wrong_pads():
    dataset = fl.readers.python([{"a": [1], "b": [1]}])
    for pad, words in [
        (lambda: {"a": fl.Pad(side="lfet")}, "did you mean 'left'"),
        (lambda: {"a": fl.Pad(multiple=0)}, "multiple of 0"),
        (lambda: {"a": fl.Pad(mask="b")}, "adds 'b'"),
        (lambda: dict.fromkeys("ab", fl.Pad(mask="m")), "adds 'm'"),
    ]:
        with pytest.raises(fl.OptionError, match=words):
            fl.Loader(dataset, 1, pad=pad())


@pytest.mark.filterwarnings("ignore::feedline.DataWarning")
@pytest.mark.parametrize("output", ["numpy", "torch", "jax", "dlpack"])
def test_tuples_and_collate_get_only_valid_rows(output):
    def spoil(sample):
        if sample["value"] == 1:
            raise fl.DataError("bad")
        return {**sample, "text": str(sample["value"])}

    options = {"last_batch": "pad", "on_error": "skip", "output": output}
    dataset = counting(6).map(spoil)
    tuples = fl.Loader(dataset, 4, as_tuple=("text", "value"), **options)
    assert [(texts, np.from_dlpack(values).tolist()) for texts, values in tuples] == [
        (["0", "2", "3"], [0, 2, 3]),
        (["4", "5"], [4, 5]),
    ]
    collated = fl.Loader(dataset, 4, collate=lambda rows: [r["text"] for r in rows], **options)
    assert list(collated) == [["0", "2", "3"], ["4", "5"]]


def test_a_rank_with_only_a_filler_row_keeps_it():
    options = {"rank": 1, "world_size": 2}
    assert [v.tolist() for (v,) in fl.Loader(counting(3), 1, as_tuple=["value"], **options)] == [
        [1],
        [0],
    ]
    assert list(fl.Loader(counting(3), 1, collate=len, **options)) == [1, 1]


@pytest.mark.parametrize("output", ["numpy", "torch", "jax"])
def test_a_sparse_field_loses_its_filler_rows(tmp_path, output):
    write(tmp_path, {"a.libsvm": b"0 1:5 3:6\n1 2:7\n"})
    dataset = fl.readers.libsvm(tmp_path / "a.libsvm", sparse=True)
    name = next(iter(dataset.schema))
    ((triple,),) = fl.Loader(dataset, 5, last_batch="pad", as_tuple=[name], output=output)
    assert [part.tolist() for part in triple] == [[5, 6, 7], [0, 2, 1], [0, 2, 3]]


def test_collate_gets_samples_as_indexing_gives_them_even_of_late_shapes():
    dataset = fl.readers.python([{"ids": [1, 2], "n": 3}] * 100 + [{"ids": [4], "n": 5}])
    ((first, last),) = fl.Loader(dataset[99:], 2, collate=list)
    assert (first["ids"].tolist(), last["ids"].tolist()) == ([1, 2], [4])
    assert type(last["n"]) is type(dataset[0]["n"])
    for wrong in [{"collate": list}, {"as_tuple": "ids"}, {"batch_size": 1, "collate": 3}]:
        with pytest.raises(fl.OptionError):
            fl.Loader(dataset, **wrong)
    with pytest.raises(fl.OptionError, match="did you mean 'ids'"):
        next(iter(fl.Loader(dataset, 1, as_tuple=["idss"])))


def test_to_moves_every_tensor_and_keeps_index_and_valid():
    dataset = fl.readers.python([{"n": i, "row": [0] * i, "text": "a"} for i in range(1, 4)])
    (batch,) = fl.Loader(dataset, 4, last_batch="pad", output="torch")
    moved = batch.to(torch.device("meta"), non_blocking=True)
    assert {t.device.type for t in (moved["n"], *moved["row"], moved.index, moved.valid)} == {
        "meta"
    }
    assert moved["text"] == ["a"] * 4 and batch.valid.tolist() == [True] * 3 + [False]
    with pytest.raises(fl.OptionError, match="must be a device"):
        batch.to(torch.float16)
