"""HolofileSource, against a model of Holoflow's rules."""

import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import feedline as fl
import writers
from feedline.compat import HolofileSource

FRAMES = np.arange(12 * 6, dtype=np.uint8).reshape(12, 2, 3)
KINDS = ["Live", "CPUCached"]


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    path = tmp_path_factory.mktemp("holo") / "run.holo"
    path.write_bytes(writers.holo(FRAMES, {"info": 1}))
    return {"path": path, "load_kind": "Live", "start_frame": 2, "end_frame": 12, "batch_size": 4}


@st.composite
def changes(draw):
    start = draw(st.sampled_from([0, 2, 7]))
    end = draw(st.sampled_from([9, 12]))
    return {
        "load_kind": draw(st.sampled_from(KINDS)),
        "start_frame": start,
        "end_frame": end,
        "batch_size": draw(st.integers(1, end - start)),
        "keep_cursor": draw(st.sampled_from([True, True, False])),
    }


@given(st.lists(st.tuples(changes(), st.integers(0, 5)), min_size=1, max_size=5))
def test_loops_and_keeps_its_cursor_through_updates(settings, steps):
    old, cursor = steps[0][0], 0
    source = HolofileSource(settings | old)
    for new, count in steps:
        source.update(settings | new)
        start, end, size = new["start_frame"], new["end_frame"], new["batch_size"]
        decisive = ["load_kind"] + ["start_frame", "end_frame"] * (new["load_kind"] != "Live")
        if any(old[key] != new[key] for key in decisive) or not new["keep_cursor"]:
            cursor = start
        cursor = cursor if start <= cursor < end else start
        for _ in range(count):
            cursor = start if cursor + size > end else cursor
            batch = next(source)
            np.testing.assert_array_equal(batch, FRAMES[cursor : cursor + size])
            batch[...] = 255
            cursor += size
        old = new


@pytest.mark.parametrize("kind", KINDS)
def test_depths(settings, tmp_path, kind):
    def first_batch(file):
        (tmp_path / "x.holo").write_bytes(file)
        own = {"path": str(tmp_path / "x.holo"), "load_kind": kind}
        source = HolofileSource(json.dumps(settings | own))
        batch = source.next()
        assert (source.shape, source.dtype) == (batch.shape, batch.dtype)
        return batch

    for dtype in "<u2", ">u2", "<u4":
        frames = (FRAMES.astype("u4") * 300).astype(dtype)
        np.testing.assert_array_equal(
            first_batch(writers.holo(frames)), frames[2:6].astype(dtype[1:]), strict=True
        )
    moments = FRAMES.astype("f4")
    np.testing.assert_array_equal(
        first_batch(writers.holo(moments, kind=2)), moments[2:6].view("u4"), strict=True
    )
    colour = np.stack([FRAMES] * 3, -1).astype(">u2")
    np.testing.assert_array_equal(
        first_batch(writers.holo(colour)), colour[2:6].view("u1").reshape(4, 2, 18), strict=True
    )
    packed = bytearray(writers.holo(FRAMES))
    packed[6:12] = struct.pack("<HI", 12, 2)
    np.testing.assert_array_equal(first_batch(packed), FRAMES[2:6], strict=True)
    packed[6:12] = struct.pack("<HI", 12, 3)
    with pytest.raises(ValueError, match="3 pixels of 12 bits"):
        first_batch(packed)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"path": ""}, "path must not be empty"),
        ({"path": 7}, "path: expected a string"),
        ({"path": "/nowhere/*.holo"}, r"/nowhere/\*.holo"),
        ({"path": __file__}, "not a .holo file"),
        ({"load_kind": "live"}, "must be Live, CPUCached or GPUCached, not 'live'"),
        ({"start_frame": None}, "start_frame is required"),
        ({"start_frame": -1}, "start_frame must not be negative"),
        ({"start_frame": 13}, "must not exceed end_frame"),
        ({"start_frame": 12, "end_frame": 20}, "start_frame is 12, but .* has 12 frames"),
        ({"end_frame": 13}, "end_frame is 13, but .* has 12 frames"),
        ({"batch_size": 0}, "batch_size must be from 1"),
        ({"batch_size": 11}, "which is 10, got 11"),
        ({"batch_size": 2.5}, "batch_size: expected an integer"),
        ({"max_fps": 0}, "max_fps must be positive"),
        ({"max_fsp": 5}, "did you mean 'max_fps'"),
        ({"keep_cursor": "no"}, "keep_cursor: expected"),
    ],
)
def test_a_broken_rule_is_named_and_changes_nothing(settings, change, message):
    with pytest.raises(ValueError, match=message):
        HolofileSource(settings | change)
    source = HolofileSource(settings | {"max_fps": 1e4})
    next(source)
    with pytest.raises(ValueError, match=message):
        source.update(settings | change)
    np.testing.assert_array_equal(next(source), FRAMES[6:10])


@pytest.mark.parametrize("text", ["", "[]", '{"path":'])
def test_settings_must_be_a_json_object(text):
    with pytest.raises(ValueError, match="the settings"):
        HolofileSource(text)


def test_an_interrupted_recording_is_read_as_far_as_it_goes(settings, tmp_path):
    (tmp_path / "cut.holo").write_bytes(writers.holo(FRAMES)[:-20])
    own = settings | {"path": tmp_path / "cut.holo"}
    for end in 9, 12:
        with pytest.raises(ValueError, match=r"end_frame is .* it has 8 of its 12"):
            HolofileSource(own | {"end_frame": end})
    source = HolofileSource(own | {"end_frame": 8})
    (tmp_path / "cut.holo").write_bytes(b"")
    with pytest.raises(fl.Error, match=r"cut\.holo"):
        for _ in range(100):
            next(source)
