"""The ops that compute on arrays, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import feedline as fl
import writers as w
from feedline import array
from support import apply

arrays = hnp.arrays(
    st.sampled_from(["int16", "int64", "float32", "float64"]),
    hnp.array_shapes(max_dims=4, max_side=4),
    elements=st.integers(-100, 100),
)


def assert_same(ours, theirs):
    np.testing.assert_array_equal(ours, theirs, strict=True)


@given(arrays, st.integers(-9, 9), st.integers(0, 9))
def test_multiply_clip_squeeze_and_reshape(values, number, span):
    assert_same(apply(values, array.multiply(number)), values * number)
    assert_same(
        apply(values, array.clip(number, number + span)), values.clip(number, number + span)
    )
    assert_same(apply(values, array.clip(max=number)), values.clip(None, number))
    assert_same(apply(values, array.squeeze()), values.squeeze())
    shape = -1, len(values)
    assert_same(apply(values, array.reshape(shape)), values.reshape(shape))


@given(arrays, st.data())
def test_standardize(values, data):
    axes = data.draw(st.none() | hnp.valid_tuple_axes(values.ndim, min_size=1))
    exact = values.astype(float)
    deviation = exact.std(axes, keepdims=True)
    expected = (exact - exact.mean(axes, keepdims=True)) / np.where(deviation, deviation, 1)
    np.testing.assert_allclose(apply(values, array.standardize(axes)), expected, atol=1e-5)


def test_one_hot():
    assert_same(apply(np.int8([[2], [0]]), array.one_hot(3)), np.eye(3, dtype="f")[[[2], [0]]])
    with pytest.raises(fl.DataError, match="label 3 is not from 0 to 2"):
        apply(3, array.one_hot(3))


def test_what_does_not_fit_is_refused():
    with pytest.raises(fl.DataError, match=r"uint8 cannot hold 200 \* 2"):
        apply(np.uint8([200]), array.multiply(2))
    with pytest.raises(fl.OptionError, match="cast first"):
        apply(np.uint8([200]), array.multiply(0.5))
    with pytest.raises(fl.OptionError, match="cannot become"):
        apply(np.zeros(5), array.reshape((2, -1)))
    with pytest.raises(fl.OptionError, match="that axis is 5 long"):
        apply(np.zeros(5), array.squeeze(0))
    assert_same(apply(np.uint8([0, 255]), array.clip(-5, 300)), np.uint8([0, 255]))


def test_pixels_that_were_scaled_are_not_scaled_again():
    steps = array.cast("float32"), array.multiply(1 / 255), fl.image.normalize(0, 1)
    assert apply(np.full((2, 2, 1), 51, np.uint8), *steps).max() == pytest.approx(0.2)


def tensor_proto(dtype, shape, values):
    return (
        w.field(1, dtype) + w.field(2, b"".join(w.field(2, w.field(1, n)) for n in shape)) + values
    )


def test_tensor_protos():
    def decoded(*parts):
        return apply(tensor_proto(*parts), array.decode_tensor_proto())

    values = np.arange(6, dtype=np.int16).reshape(2, 3)
    assert_same(decoded(5, (2, 3), w.field(4, values.tobytes())), values)
    assert_same(decoded(1, (3,), w.field(5, 0.5) + w.field(5, 1.5)), np.float32([0.5, 1.5, 1.5]))
    assert_same(decoded(9, (), w.field(10, -7)), np.int64(-7))
    with pytest.raises(fl.DataError, match="it has 12 bytes for int16"):
        decoded(5, (2, 4), w.field(4, values.tobytes()))
    with pytest.raises(fl.DataError, match="its data type is 7"):
        decoded(7, (), w.field(8, b"text"))
