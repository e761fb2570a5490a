"""The video readers and fl.video.decode, against PyAV's straight decode."""

import json
import pickle
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import feedline as fl
import writers
from images import encode, make_image
from support import apply, draws, run_python, write
from videos import packet_places, straight, write_video


def x264(more):
    return {"options": {"x264-params": f"keyint=12:b-adapt=0:scenecut=0:{more}"}}


def x265(more):
    more = f"log-level=none:keyint=12:pools=none:frame-threads=1:{more}"
    return {"codec": "libx265", "size": (64, 64), "options": {"x265-params": more}}


UNEVEN = [i + (i // 7) * 3 + (i > 20) * 40 for i in range(40)]
KINDS = {
    "plain.mp4": {},
    "plain.mkv": {},
    "plain.ts": {},
    "plain.avi": {},
    "plain.flv": {},
    "raw.h264": {},
    "open-gop.mp4": x264("open-gop=1"),
    "open-gop.ts": x264("open-gop=1"),
    "intra-refresh.mp4": x264("intra-refresh=1:ref=1"),
    "interlaced.ts": x264("interlaced=1"),
    "fragments.mp4": {"flags": {"movflags": "frag_keyframe+empty_moov"}},
    "uneven.mp4": {"times": UNEVEN},
    "late.mkv": {"times": list(range(100, 140))},
    "edit-list.mp4": {"times": list(range(-5, 35))},
    "bt709.mp4": {"colorspace": 1},
    "bt2020.mp4": {"colorspace": 9, "pix_fmt": "yuv420p10le", "color_range": 2},
    "hevc.mp4": x265(""),
    "hevc-layers.mp4": x265("temporal-layers=3"),
    "mpeg4.avi": {"codec": "mpeg4", "max_b_frames": 2},
    "mpeg2.mpg": {"codec": "mpeg2video", "max_b_frames": 2},
    "vp8.webm": {"codec": "libvpx", "gop_size": 12},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj422p"},
    "rgb.mov": {"codec": "png", "pix_fmt": "rgb24"},
    "yuv410.mkv": {"codec": "ffv1", "pix_fmt": "yuv410p"},
    "grey.mkv": {"codec": "ffv1", "pix_fmt": "gray"},
}
# These store no time to show a frame at, so PyAV's are missing or out of order.
UNTIMED = ("plain.avi", "raw.h264", "mpeg4.avi", "mpeg2.mpg")


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """50 frames at 25 a second, with a key frame every 12."""
    return write_video(tmp_path_factory.mktemp("video") / "plain.mp4", 50)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    for name, count in {"a/3.mp4": 3, "a/50.mp4": 50, "b/300.MP4": 300}.items():
        write_video(folder / name, count, size=(32, 32), format="mp4")
    return write(folder, ["a/._3.mp4", "b/notes.txt"])


def frames_of(path, **options):
    """All frames, as one clip."""
    return apply(Path(path).read_bytes(), fl.video.decode(**options))


def numbers(dataset):
    return dataset.column("frame_numbers").tolist()


def worst(frames, expected):
    """The largest mean error of a frame."""
    assert frames.shape == expected.shape
    return max(np.abs(a.astype(np.int16) - b).mean() for a, b in zip(frames, expected, strict=True))


def check_in_random_order(path, expected, timed=True, **options):
    single = fl.readers.video(path, sequence_length=1, **options)
    assert len(single) == len(expected.frames)
    times = single.column("timestamps")[:, 0]
    if timed:
        np.testing.assert_allclose(times, expected.times, rtol=0, atol=1e-9)
    else:
        np.testing.assert_allclose(np.diff(times), 1 / 25)
    whole = frames_of(path, **options)
    assert worst(whole, expected.frames) < 2

    rng = np.random.default_rng(0)
    for number in rng.permutation(len(single))[: 24 if whole[0].size < 50_000 else 4]:
        assert np.array_equal(single[number]["frames"][0], whole[number])
    strided = fl.readers.video(
        path, sequence_length=4, stride=3, clips="random", clips_per_video=3, **options
    )
    for clip in strided:
        assert np.array_equal(clip["frames"], whole[clip["frame_numbers"]])


@pytest.mark.parametrize("name", KINDS)
def test_frames_are_those_of_a_straight_decode(tmp_path, name):
    path = write_video(tmp_path / name, 40, **KINDS[name])
    check_in_random_order(path, straight(path), timed=name not in UNTIMED)


def test_real_files(data):
    paths = [
        p for p in (data / "video").rglob("*") if p.suffix in (".mp4", ".mov", ".mkv", ".webm")
    ]
    assert len(paths) >= 19
    for path in sorted(paths):
        print(path)
        check_in_random_order(path, straight(path))


def test_the_best_stream_or_a_chosen_one(data):
    path = data / "video/torchcodec/nasa_13013.mp4"
    for stream, number, size in (None, 3, (270, 480)), (0, 0, (180, 320)):
        clips = fl.readers.video(path, sequence_length=1, stream=stream)
        listed = json.loads(Path(f"{path}.stream{number}.all_frames_info.json").read_text())
        times = [float(frame["pts_time"]) for frame in listed]
        np.testing.assert_allclose(clips.column("timestamps")[:, 0], times, atol=1e-6)
        assert clips[0]["frames"].shape == (1, *size, 3)
    with pytest.raises(fl.DataError, match=r"no video in stream 1: .*1 is audio"):
        fl.readers.video(path, stream=1)


def with_matrix(source, target, a, b, c, d):
    file = bytearray(source.read_bytes())
    matrix = np.array([a, b, 0, c, d, 0, 0, 0, 1 << 14]) << 16
    at = file.index(b"tkhd") + 44
    file[at : at + 36] = matrix.astype(">i4").tobytes()
    target.write_bytes(file)
    return target


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("across", [1, -1])
@pytest.mark.parametrize("down", [1, -1])
def test_rotation_and_mirroring(plain, tmp_path, turned, across, down):
    matrix = (0, down, across, 0) if turned else (across, 0, 0, down)
    path = with_matrix(plain, tmp_path / "a.mp4", *matrix)
    stored = frames_of(plain, sequence_length=2)
    shown = (stored.swapaxes(1, 2) if turned else stored)[:, ::down, ::across]
    clips = fl.open(path, sequence_length=2)
    assert np.array_equal(clips[0]["frames"], shown)
    assert np.array_equal(fl.open(path, sequence_length=2, rotate=False)[0]["frames"], stored)
    for op in fl.image.random_crop((21, 13)), fl.image.random_resized_crop((20, 30)):
        ops = op, fl.image.random_crop((15, 11))
        fused = clips.map("frames", *ops).sample(0)["frames"]
        assert worst(fused, clips[:1].cache().map("frames", *ops).sample(0)["frames"]) < 2


def test_a_header_that_overstates_the_length(tmp_path):
    file = bytearray(write_video(tmp_path / "a.avi", 20, "mpeg4").read_bytes())
    for at in file.index(b"avih") + 24, file.index(b"strh") + 40:
        assert file[at] == 20
        file[at] = 90
    write(tmp_path, {"a.avi": file})
    assert len(fl.open(tmp_path / "a.avi", sequence_length=1)) == 20


def test_recordings_that_begin_between_key_frames_or_are_joined(tmp_path):
    path = write_video(tmp_path / "a.ts", 40)
    whole = frames_of(path)
    write(tmp_path, {"b.ts": path.read_bytes()[packet_places(path)[5][0] :]})
    assert np.array_equal(frames_of(tmp_path / "b.ts"), whole[12:])

    parts = [
        write_video(tmp_path / "a.h264", 12, size=size).read_bytes()
        for size in [(48, 64), (32, 32)]
    ]
    write(tmp_path, {"c.h264": b"".join(parts)})
    varying = {"frames": fl.Feature("uint8", (8, None, None, 3))}
    clips = fl.open(tmp_path / "c.h264", sequence_length=8, features=varying)
    assert [clips[i]["frames"].shape[1:3] for i in (2, 0)] == [(32, 32), (48, 64)]
    with pytest.raises(fl.DataError, match=r"clip 1: frame 12: .* from 64x48 to 32x32"):
        clips[1]


@pytest.mark.parametrize("name", ["a.ts", "a.m2ts", "a.mpg"])
@pytest.mark.parametrize("second_start", [0, 15, 500])
def test_files_that_were_joined_with_cat(tmp_path, name, second_start):
    kind = KINDS["mpeg2.mpg"] if name == "a.mpg" else {}
    starts = {0: 25, second_start + 1: 30, 1000: 13}
    paths = [
        write_video(
            tmp_path / f"{start}{name}",
            count,
            times=range(2 * start, 2 * (start + count), 2),
            **kind,
        )
        for start, count in starts.items()
    ]
    write(tmp_path, {name: b"".join(path.read_bytes() for path in paths)})
    whole = np.concatenate([straight(path).frames for path in paths])
    assert worst(frames_of(tmp_path / name), whole) < 2
    single = fl.open(tmp_path / name, sequence_length=1)
    assert len(single) == len(whole) and (np.diff(single.column("timestamps")[:, 0]) > 0).all()
    for number in 56, 25, 24, 54, 26:
        assert worst(single[number]["frames"], whole[number : number + 1]) < 2


def test_a_lost_transport_packet_is_no_join(tmp_path):
    file = write_video(tmp_path / "a.ts", 40).read_bytes()
    for position, _ in packet_places(tmp_path / "a.ts")[10:26]:
        with pytest.raises(fl.DataError, match="damaged"):
            apply(file[:position] + file[position + 188 :], fl.video.decode())


@pytest.mark.parametrize("name", ["plain.mp4", "plain.ts", "hevc.mp4"])
def test_an_overstated_sei_size_is_no_damage(tmp_path, name):
    kind = x265("repeat-headers=1") if "hevc" in name else {}
    path = write_video(tmp_path / name, 30, **kind)
    file, expected = bytearray(path.read_bytes()), straight(path)
    # The encoder's note of its settings: the type 5, its size, and a UUID.
    uuid = bytes.fromhex("2ca2de09" if "hevc" in name else "dc45e9bd")
    file[file.index(uuid, packet_places(path)[0][0]) - 1] = 254
    path.write_bytes(file)
    check_in_random_order(path, expected)


def test_ycbcr_and_floats(plain):
    with av.open(str(plain)) as file:
        planes = next(file.decode(video=0)).to_ndarray()
    luma, chroma = planes[:48], planes[48:].reshape(2, 24, 32).repeat(2, 1).repeat(2, 2)
    assert np.array_equal(
        fl.open(plain, image_type="YCbCr")[0]["frames"][0], np.dstack([luma, *chroma])
    )

    levels = fl.open(plain)[0]["frames"]
    for normalized, white in (False, 1), (True, 255):
        clip = fl.open(plain, dtype="float32", normalized=normalized, enable_timestamps=False)[0]
        assert list(clip) == ["frames", "label", "frame_numbers"]
        np.testing.assert_allclose(clip["frames"], levels / white, rtol=1e-6)


@settings(max_examples=25)
@given(*[st.integers(1, 9)] * 2, st.none() | st.integers(1, 30), st.booleans())
def test_all_clips(plain, length, stride, step, pad):
    expected = [
        [n if n < 50 else -1 for n in range(start, start + length * stride, stride)]
        for start in range(0, 50, step or length * stride)
    ]
    expected = [clip for clip in expected if pad or clip[-1] >= 0]
    options = {"sequence_length": length, "stride": stride, "step": step, "pad_sequences": pad}
    if not expected:
        with pytest.raises(fl.DataError, match="fewer than the"):
            fl.readers.video(plain, short="skip", **options)
        expected = [[min(n, 49) for n in range(0, length * stride, stride)]]
    clips = fl.readers.video(plain, **options)
    assert numbers(clips) == expected
    padded = np.concatenate([frames_of(plain), np.zeros((1, 48, 64, 3), np.uint8)])
    assert np.array_equal(clips.column("frames"), padded[expected])
    times = np.where(np.array(expected) < 0, -1, np.array(expected) / 25)
    np.testing.assert_allclose(clips.column("timestamps"), times)


def test_short_videos_in_every_mode(mixed):
    clips = fl.open(mixed, sequence_length=8, stride=2)
    assert clips.column("label").tolist() == [0] * 4 + [1] * 18
    assert np.array_equal(clips[0]["frames"], frames_of(mixed / "a/3.mp4")[[0] + [2] * 7])
    assert (clips.metadata["classes"], clips.metadata["too_short"]) == (["a", "b"], ["a/3.mp4"])
    assert clips.source(5) == f"{mixed}/b/300.MP4: clip 1"
    assert numbers(fl.open(mixed, sequence_length=8, stride=2, short="skip")) == numbers(clips)[1:]
    drawn = fl.open(mixed, clips="random", clips_per_video=2, short="skip")
    assert (drawn.column("label").tolist(), drawn.metadata["too_short"]) == (
        [0, 0, 1, 1],
        ["a/3.mp4"],
    )

    options = {"sequence_length": 4, "stride": 2, "clips": "uniform"}
    assert numbers(fl.open(mixed, **options)) == [
        [0, 2, 2, 2],
        [21, 23, 25, 27],
        [146, 148, 150, 152],
    ]
    spread = fl.open(mixed, **options, clips_per_video=3, pad_sequences=True)
    assert [clip[0] for clip in numbers(spread)] == [0, 0, 0, 0, 21, 43, 0, 146, 293]
    assert numbers(spread)[0] == [0, 2, -1, -1] and not spread[0]["frames"][2:].any()
    short = fl.open(mixed, sequence_length=5, clips="random")[0]
    assert np.array_equal(short["frames"], frames_of(mixed / "a/3.mp4")[[0, 1, 2, 2, 2]])


def test_random_clips_depend_on_seed_epoch_and_position_alone(plain):
    clips = fl.open(plain, sequence_length=3, stride=20, clips="random", clips_per_video=150)
    assert {clip[0] for clip in numbers(clips)} == set(range(10))

    def epochs(dataset, **options):
        loader = fl.Loader(dataset[:12], 12, **options)
        return [batch["frames"].tobytes() for _ in range(2) for batch in loader]

    first = epochs(clips, num_threads=1)
    assert first == epochs(pickle.loads(pickle.dumps(clips)), num_threads=3)
    assert len({*first, *epochs(clips, seed=1)}) == 4
    with pytest.raises(fl.OptionError, match="random"):
        clips.cache()


@pytest.mark.parametrize("fps", [5, 10, 25, 60])
@pytest.mark.parametrize("name", ["uneven.mp4", "late.mkv"])
def test_fps_takes_the_frame_on_show(tmp_path, name, fps):
    path = write_video(tmp_path / name, 40, **KINDS[name])
    times = np.array(KINDS[name]["times"]) - KINDS[name]["times"][0]
    count = -(-(times[-1] + 1) * fps // 25)
    expected = np.searchsorted(times * fps, np.arange(count) * 25, "right") - 1
    assert np.ravel(numbers(fl.open(path, sequence_length=1, fps=fps))).tolist() == list(expected)
    assert np.array_equal(frames_of(path, fps=fps, stride=2), frames_of(path)[expected[::2]])


@pytest.mark.parametrize(
    ("rest", "options", "expected"),
    [
        ("", {}, (0, 50)),
        ("0.5 1.5", {}, (13, 37)),
        ("0.5 1.5", {"file_list_include_preceding_frame": True}, (12, 38)),
        ("0.4 1.2", {"file_list_include_preceding_frame": True}, (10, 30)),
        ("1 2.01", {"file_list_include_preceding_frame": True}, (25, 50)),
        ("0.28 2", {}, (7, 50)),
        ("-1", {}, (25, 50)),
        ("0 -0.4", {}, (0, 40)),
        ("5 -10", {"file_list_frame_num": True}, (5, 40)),
    ],
)
def test_file_lists(plain, tmp_path, rest, options, expected):
    write(tmp_path, {"my videos/a 1.mp4": plain.read_bytes()})
    write(tmp_path, {"list.txt": f"\ufeffmy videos/a 1.mp4 7 {rest}\r\n".encode()})
    clips = fl.open(tmp_path / "list.txt", sequence_length=1, **options)
    assert numbers(clips) == [[n] for n in range(*expected)]
    assert clips[0]["label"] == 7 and clips.schema["label"].dtype == "int64"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.mp4 0 2 1", "line 1: its start, 2, is not before its end, 1"),
        ("a.mp4 0 1 2 3", "line 1: a line is a name"),
        ("a.mp4 0 10 30", "a.mp4: seconds 10 to 30 are no part of its 50 frames in 2 seconds"),
    ],
)
def test_bad_lists(plain, tmp_path, line, message):
    write(tmp_path, {"a.mp4": plain.read_bytes(), "list.txt": line.encode()})
    with pytest.raises(fl.DataError, match=message):
        fl.readers.video(file_list=tmp_path / "list.txt")


def test_a_split_keeps_the_excerpts_of_a_video_on_one_side(plain, tmp_path):
    write(tmp_path, {f"{i}.mp4": plain.read_bytes() for i in range(6)})
    lines = [
        f"{here}{i}.mp4 {i} {at} {at + 1}\n" for at, here in enumerate(["", "./"]) for i in range(6)
    ]
    (tmp_path / "list.txt").write_text("".join(lines))
    clips = fl.open(tmp_path / "list.txt", sequence_length=5)
    a, b = (set(part.column("label").tolist()) for part in clips.split([0.5, 0.5]))
    assert len(a) == len(b) == 3 and not a & b


def test_filenames_and_labels(mixed):
    names = ["b/300.MP4", "a/50.mp4"]
    for labels, expected in (None, [0, 1]), ([], [0, 1]), ([5, 3], [5, 3]):
        clips = fl.open(file_root=mixed, filenames=names, labels=labels, clips="uniform")
        assert clips.column("label").tolist() == expected
    with pytest.raises(FileNotFoundError, match=r"gone\.mp4"):
        fl.readers.video(mixed, filenames=["gone.mp4"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sequence_length": 0}, "sequence_length must be between"),
        ({"clips": "randon"}, "random"),
        ({"clips_per_video": 2}, "clips_per_video needs"),
        ({"clips": "random", "step": 2}, "step needs"),
        ({"fps": float("nan")}, "fps must be"),
        ({"normalized": True}, "float32"),
        ({"format": "video_resize"}, "give one of size"),
        ({"format": "video_resize", "size": 8, "interp_type": "INTERP_AREA"}, "filter"),
    ],
)
def test_wrong_options(plain, options, message):
    with pytest.raises(fl.OptionError, match=message):
        fl.open(plain, **options)


def pillow_resized(clip, height, width, resample=Image.Resampling.BILINEAR):
    return np.stack([Image.fromarray(frame).resize((width, height), resample) for frame in clip])


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"resize_shorter": 100}, (100, 178)),
        ({"resize_shorter": 100, "max_size": 150}, (84, 150)),
        ({"resize_longer": 100}, (56, 100)),
        ({"resize_x": 100}, (56, 100)),
        ({"resize_y": 100, "mode": "stretch"}, (100, 480)),
        ({"size": (300, 31)}, (300, 31)),
    ],
)
def test_video_resize(data, options, size):
    path = data / "video/torchcodec/nasa_13013.mp4"
    clips = fl.readers.video_resize(path, sequence_length=2, **options)
    assert clips.schema["frames"].shape == (2, *size, 3)
    expected = pillow_resized(frames_of(path, sequence_length=2), *size)
    assert worst(clips[0]["frames"], expected) < 1


@pytest.mark.parametrize("kernel", ["lanczos", "gaussian", "bilinear"])
@pytest.mark.parametrize("subpixel_scale", [False, True])
def test_video_resize_agrees_with_dalis_operator(data, kernel, subpixel_scale):
    from feedline.compat.dali import Pipeline, fn

    path = data / "video/torchcodec/nasa_13013.mp4"
    options = {"resize_x": 42, "subpixel_scale": subpixel_scale}
    clips = fl.readers.video_resize(path, sequence_length=1, interp_type=kernel, **options)
    name = {"lanczos": "LANCZOS3", "gaussian": "GAUSSIAN", "bilinear": "LINEAR"}[kernel]
    whole = fn.external_source([[frames_of(path, sequence_length=1)]], layout="FHWC")
    pipeline = Pipeline(1)
    pipeline.set_outputs(fn.resize(whole, interp_type=f"INTERP_{name}", **options))
    assert worst(clips[0]["frames"], pipeline.run()[0].at(0)) < 1


def test_video_resize_takes_a_region_and_mirrors(plain):
    whole = frames_of(plain, sequence_length=16)
    region = {"roi_start": (0.75, 0.25), "roi_end": (0.25, 1), "roi_relative": True}
    clips = fl.readers.video_resize(plain, size=(12, -20), interp_type="INTERP_NN", **region)
    expected = pillow_resized(whole[:, 12:36, 16:], 12, 20, Image.Resampling.NEAREST)[:, ::-1, ::-1]
    assert np.array_equal(clips[0]["frames"], expected)
    cropped = clips.map("frames", fl.image.center_crop((4, 6)))
    assert np.array_equal(cropped[0]["frames"], expected[:, 4:8, 7:13])


def test_image_ops_fuse_through_views(plain):
    clips = fl.open(plain, sequence_length=4)
    resize = fl.image.resize((20, 30))
    fused = fl.readers.video_resize(plain, sequence_length=4, size=(20, 30))[0]["frames"]
    after = apply(clips[0]["frames"], resize)
    assert 0 < worst(fused, after) < 2
    views = [
        clips,
        clips[:2].select("frames"),
        fl.concat([clips, clips]),
        clips.map("label", fl.array.add(1)),
    ]
    for view in views:
        assert np.array_equal(view.map("frames", resize)[0]["frames"], fused)
    assert np.array_equal(apply(plain.read_bytes(), fl.video.decode(4), resize), fused)

    both = clips.map("frames", resize, to="small").map("frames", fl.image.random_flip(1))[0]
    assert np.array_equal(both["small"], after)
    assert np.array_equal(both["frames"], clips[0]["frames"][:, :, ::-1])


@pytest.mark.parametrize(
    "ops",
    [
        [fl.image.random_crop((17, 33)), fl.image.random_flip(1)],
        [fl.image.pad(3), fl.image.color_jitter(0.4, 0.4)],
        [fl.image.center_crop(21), fl.image.normalize(0.5, 0.2, layout="CTHW")],
        [fl.array.slice(1, 3)],
    ],
)
def test_ops_without_a_resize_are_exact(plain, ops):
    clips = fl.open(plain, sequence_length=4)[:3]
    expected = clips.cache().map("frames", *ops).column("frames")
    assert np.array_equal(clips.map("frames", *ops).column("frames"), expected)


def test_keypoints_move_with_a_clip(plain):
    points = fl.readers.python([{"corners": np.array([[16.0, 12.0], [32.0, 36.0]], np.float32)}])
    decoded = fl.readers.file(plain, field="frames").map("frames", fl.video.decode(2))
    for clips in fl.open(plain)[:1], decoded:
        moved = fl.zip(clips, points).map("frames", fl.image.resize((24, 16)), keypoints="corners")
        assert moved[0]["corners"].tolist() == [[4, 6], [8, 18]]


def test_sizes_that_differ(tmp_path):
    for name, size in ("a.mp4", (48, 64)), ("b.mp4", (48, 32)):
        write_video(tmp_path / name, 4, size=size)
    clips = fl.open(tmp_path, sequence_length=4)
    assert clips.schema["frames"].shape == (4, 48, None, 3)
    (batch,) = fl.Loader(clips.map("frames", fl.image.random_resized_crop(16)), 2)
    assert batch["frames"].shape == (2, 4, 16, 16, 3)


def test_decoding_tar_members(plain, tmp_path):
    write(tmp_path, {"a.tar": writers.tar([("0.mp4", plain.read_bytes()), ("1.mp4", b"<html>")])})
    clips = fl.open(tmp_path / "a.tar").map("mp4", fl.video.decode(4, stride=3, clips="uniform"))
    whole = frames_of(plain)
    assert np.array_equal(pickle.loads(pickle.dumps(clips))[0]["mp4"], whole[20:30:3])
    with pytest.raises(fl.DataError, match=r"a\.tar: .*an HTML page"):
        clips[1]

    drawn = draws(plain.read_bytes(), fl.video.decode(48, clips="random"), count=20)
    assert {clip.tobytes() for clip in drawn} == {whole[i : i + 48].tobytes() for i in range(3)}


def silence(path):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("aac", rate=8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 2048), np.float32), "fltp", "mono")
        frame.rate = 8000
        file.mux(stream.encode(frame) + stream.encode())
    return path.read_bytes()


def test_bad_files_are_one_bad_sample_each(plain, tmp_path):
    bad = {
        "it is empty": b"",
        "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\n",
        "a JPEG image": encode(make_image(), "JPEG"),
        "moov atom not found": plain.read_bytes()[:3000],
        "no video: stream 0 is audio": silence(tmp_path / "0.mp4"),
    }
    write(
        tmp_path, {f"{i}.mp4": file for i, file in enumerate([*bad.values(), plain.read_bytes()])}
    )
    for clips in "all", "random":
        loader = fl.Loader(
            fl.open(tmp_path, "video", sequence_length=50, clips=clips), 6, on_error="skip"
        )
        with pytest.warns(fl.DataWarning):
            (batch,) = loader
        assert batch.valid.tolist() == [False] * 5 + [True]
    for number, message in enumerate(bad):
        with pytest.raises(fl.DataError, match=f"{number}.mp4: .*{message}"):
            fl.readers.video(tmp_path / f"{number}.mp4")


def test_a_playlist_opens_nothing(plain, tmp_path):
    shutil.copy(plain, tmp_path / "real.mp4")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
        for text in hls.format(address), hls.format(plain), "ffconcat version 1.0\nfile real.mp4\n":
            write(tmp_path, {"list.mp4": text.encode()})
            with pytest.raises(fl.DataError, match=r"not a video .* it is text that begins"):
                fl.open(tmp_path / "list.mp4")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("into_packet", [0, 20])
def test_a_cut_file_gives_its_valid_clips_and_then_an_error(tmp_path, name, into_packet):
    path = write_video(
        tmp_path / name, 50, flags={"movflags": "faststart"} if "mp4" in name else {}
    )
    whole = frames_of(path)
    path.write_bytes(path.read_bytes()[: packet_places(path)[30][0] + into_packet])
    clips = fl.open(path, sequence_length=6)
    assert len(clips) == 5
    assert np.array_equal(np.concatenate(clips[:4].column("frames")), whole[:24])
    for read in lambda: clips[4], lambda: fl.open(path, clips="random")[0], lambda: frames_of(path):
        with pytest.raises(fl.DataError, match="cut short"):
            read()


@pytest.mark.parametrize(
    "name", ["plain.mp4", "plain.mkv", "open-gop.mp4", "hevc.mp4", "mpeg4.avi"]
)
def test_a_destroyed_packet_never_gives_a_wrong_frame(tmp_path, name, capfd):
    path = write_video(tmp_path / name, 40, **KINDS[name])
    whole, valid = frames_of(path), path.read_bytes()
    for position, size in packet_places(path)[13:28:2]:
        broken = tmp_path / f"{position}-{name}"
        broken.write_bytes(valid[:position] + bytes(size) + valid[position + size :])
        clips, failed = fl.open(broken, sequence_length=2, stride=2, step=1), 0
        for index in range(len(clips)):
            try:
                clip = clips[index]
                assert np.array_equal(clip["frames"], whole[clip["frame_numbers"]])
            except fl.DataError:
                failed += 1
        assert 0 < failed <= 30
    assert capfd.readouterr().err == ""


def test_limits(plain):
    fl.configure(max_sample_bytes=100_000)
    with pytest.raises(fl.DataError, match="max_sample_bytes"):
        frames_of(plain)
    fl.configure(max_sample_bytes=None, max_pixels=1000)
    with pytest.raises(fl.DataError, match="max_pixels"):
        fl.open(plain)[0]


def test_the_index_is_cached_and_disposable(tmp_path, cache_folder):
    path = write_video(tmp_path / "a.ts", 30)
    clips, expected = fl.open(path), frames_of(path, sequence_length=16)
    (entry,) = cache_folder.iterdir()
    entry.write_bytes(bytes(100) + entry.read_bytes()[100:])
    assert np.array_equal(clips[0]["frames"], expected)
    fl.configure(cache=path / "no folder")
    assert np.array_equal(clips[0]["frames"], expected)
    write_video(path, 5)
    with pytest.raises(fl.StorageError, match="has changed"):
        clips[0]


def test_ffmpeg_is_loaded_on_first_use_and_beside_pyav(plain):
    code = """
        loaded = lambda: "libfeedline_ffmpeg" in open("/proc/self/maps").read()
        before = loaded()
        frame = fl.open(sys.argv[1])[0]["frames"][0]
        import av
        print(before, loaded(), next(av.open(sys.argv[1]).decode(video=0)).height == len(frame))
    """
    assert run_python(code, plain) == "False True True"


def test_without_the_module(plain, tmp_path, monkeypatch):
    lacking = shutil.ignore_patterns("libfeedline_ffmpeg.so")
    shutil.copytree(Path(fl.__file__).parent, tmp_path / "feedline", ignore=lacking)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    code = """
        files = fl.readers.file(sys.argv[1])
        for make in lambda: fl.open(sys.argv[1]), lambda: files.map("image", fl.video.decode()):
            try:
                make()
            except fl.Error as error:
                print(len(files), "install libavformat-dev" in str(error))
    """
    assert run_python(code, plain).splitlines() == ["1 True"] * 2


def test_the_example(mixed):
    example = Path(__file__).parents[2] / "examples/video.py"
    output = subprocess.check_output([sys.executable, example, mixed, "--size=24"], text=True)
    assert "epoch 1: 3 clips in batches of (8, 3, 16, 24, 24)" in output
