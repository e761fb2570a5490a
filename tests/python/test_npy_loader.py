"""NPYLoader, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import writers
from feedline.compat import DataLayout, DataType, NPYLoader, Tensor

NCHW, NHWC = DataLayout.NCHW, DataLayout.NHWC


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    path = tmp_path_factory.mktemp("npy") / "a.npy"

    def open_loader(contents, layout=NCHW):
        path.unlink(missing_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else writers.npy(contents))
        loader = NPYLoader()
        loader.open(path, layout)
        return loader

    return open_loader


@given(
    shape=st.lists(st.integers(1, 4), min_size=1, max_size=6),
    types=st.sampled_from([("u1", "u1"), ("i4", "i4"), ("f4", "f4"), ("f2", "f2"), ("f4", "f2")]),
    layouts=st.tuples(*[st.sampled_from(DataLayout)] * 2),
    order=st.sampled_from("CF"),
    padding=st.integers(0, 2),
)
def test_every_element_reaches_its_place(opened, shape, types, layouts, order, padding):
    stored = np.random.default_rng(0).uniform(1, 250, shape).astype(types[0], order=order)
    expected = stored.reshape([1] * (6 - len(shape)) + shape).astype(types[1])
    swapped = np.moveaxis(expected, *((3, 5) if layouts[0] == NCHW else (5, 3)))
    # A matrix has no layout, unless the tensor has a third axis.
    if layouts[0] != layouts[1] and max(swapped.shape[:4] + expected.shape[:4]) > 1:
        expected = swapped
    memory = np.zeros(np.add(expected.shape, [0, 0, 0, padding, padding, 2 * padding]), types[1])
    _, _, _, planes, rows, columns = expected.shape
    inside = memory[..., :planes, :rows, padding : padding + columns]

    loader = opened(stored, layouts[0])
    assert loader.is_fortran() == np.isfortran(stored)
    loader.fill_tensor(Tensor(data_layout=layouts[1], array=inside))
    np.testing.assert_array_equal(inside, expected)
    assert np.count_nonzero(memory) == expected.size


@pytest.mark.parametrize("order", "CF")
def test_init_tensor_gives_a_shape_that_fills(opened, order):
    stored = np.arange(60, dtype="f4").reshape(1, 3, 4, 5).copy(order)
    loader, tensor = opened(stored), Tensor((9,), DataType.S32, NHWC)
    loader.init_tensor(tensor, DataType.F32)
    assert (tensor.shape, tensor.data_type, tensor.data_layout) == ((5, 4, 3), DataType.F32, NCHW)
    with pytest.raises(RuntimeError, match="not allocated"):
        loader.fill_tensor(tensor)
    tensor.allocate()
    loader.fill_tensor(tensor)
    np.testing.assert_array_equal(tensor.array, stored[0])
    with pytest.raises(RuntimeError, match="Not enough data in file"):
        loader.fill_tensor(tensor)


@pytest.mark.parametrize(
    ("stored", "target", "message"),
    [
        (writers.npy(np.ones(6, "f4"))[:-1], np.zeros(6, "f4"), "Not enough data in file: .*a.npy"),
        (writers.npy(np.ones(6, "f4"))[:-1], np.zeros(6, "f2"), "Loading NPY file: .*a.npy"),
        (np.ones(6, "f8"), np.zeros(6, "f4"), "Typestrings mismatch: .* float64"),
        (np.ones(6, ">f4"), np.zeros(6, "f4"), "Typestrings mismatch: .* big-endian"),
        (np.ones(6, "f8"), np.zeros(6, "f8"), "QASYMM8, S32, F32 or F16"),
        (np.ones((2, 3), "f4"), np.zeros(6, "f4"), "Tensor ranks mismatch"),
        (
            np.ones((2, 3), "f4"),
            np.zeros((3, 2), "f4"),
            r"dimensions mismatch: .* \(2, 3\).* \(3, 2\)",
        ),
        (np.ones(1, "f4"), np.zeros([1] * 7, "f4"), "up to 6"),
        (np.ones([1] * 7, "f4"), None, "Accessing .*a.npy: it has 7 axes"),
        (b"1,2,3\n", None, "Accessing .*a.npy"),
    ],
    ids=range(10),
)
def test_errors_name_their_cause(opened, stored, target, message):
    with pytest.raises(RuntimeError, match=message):
        opened(stored).fill_tensor(target)
    assert target is None or not target.any()


def test_calls_out_of_order(opened):
    loader = NPYLoader()
    with pytest.raises(RuntimeError, match=r"Failed to load binary data from nowhere\.npy"):
        loader.open("nowhere.npy")
    assert not loader.is_open() and not loader.is_fortran()
    with pytest.raises(RuntimeError, match="call open first"):
        loader.fill_tensor(np.zeros(1, "f4"))
    loader = opened(np.ones(2, "i4"))
    with pytest.raises(RuntimeError, match="already has"):
        loader.open("other.npy")
    with pytest.raises(RuntimeError, match="only the type F32"):
        loader.init_tensor(Tensor(), DataType.S32)
    with pytest.raises(TypeError, match="writable"):
        loader.fill_tensor(np.frombuffer(bytes(8), "i4"))
