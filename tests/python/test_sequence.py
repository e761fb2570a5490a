"""The `sequence` reader."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import feedline as fl
from images import encode, make_image, pillow
from support import error, valid_rows, write

pytestmark = pytest.mark.filterwarnings("ignore::feedline.DataWarning")

LENGTHS = {"run/a": 11, "run/b": 3, "sit/c": 50}


def frame(level):
    return encode(np.full((4, 6, 3), level, np.uint8))


def levels(ds):
    return [sample["frames"][:, 0, 0, 0].tolist() for sample in ds]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Frame i of stream s has the level 64 s + i."""
    files = {
        f"{stream}/{i + 1}.png": frame(64 * s + i)
        for s, (stream, count) in enumerate(LENGTHS.items())
        for i in range(count)
    }
    files |= dict.fromkeys(["run/a/._1.png", "run/a/audio.wav", ".cache/x/1.png"], b"other")
    return write(tmp_path_factory.mktemp("frames"), files)


@given(length=st.integers(1, 8), stride=st.integers(1, 4), step=st.none() | st.integers(1, 12))
def test_clips(root, length, stride, step):
    ds = fl.readers.sequence(root, sequence_length=length, stride=stride, step=step, short="skip")
    wanted = [
        (s, list(range(start, start + length * stride, stride)))
        for s, count in enumerate(LENGTHS.values())
        for start in range(0, count - (length - 1) * stride, step or length * stride)
    ]
    assert levels(ds) == [[64 * s + number for number in numbers] for s, numbers in wanted]
    assert ds.column("frame_numbers").tolist() == [numbers for _, numbers in wanted]
    assert ds.column("label").tolist() == [s // 2 for s, _ in wanted]


def test_short_streams_are_listed(root):
    ds = pickle.loads(pickle.dumps(fl.readers.sequence(file_root=root, sequence_length=4)))
    assert (ds.metadata["classes"], ds.metadata["streams"]) == (["run", "sit"], 3)
    assert ds.metadata["short_streams"] == ["run/b/1.png"]
    assert ds.source(1) == str(root / "run/a/5.png")
    with pytest.raises(fl.DataError, match="spans 51 frames, but the longest stream has 50"):
        fl.readers.sequence(root, sequence_length=26, stride=2, short="skip")


@pytest.mark.parametrize(
    "streams",
    [
        [["1.png", "2.jpg", "10.png", "011.png"]],
        [["f9_10.png", "f9_11.png"], ["f10_2.png", "f10_11.png"]],
        [["9" * 30 + ".png", "1" + "0" * 30 + ".png"]],
        [["a.png", "b.png", "c.png"]],
        [["1_depth.png", "2_depth.png"], ["1_rgb.png", "2_rgb.png"]],
        [["img_1.png", "img_2.png"], ["x_1.png", "x_2.png"], ["cover.png"]],
    ],
)
def test_streams_and_their_order(tmp_path, streams):
    names = [name for stream in streams for name in stream]
    write(tmp_path, {name: frame(i) for i, name in enumerate(names)})
    ds = fl.readers.sequence(tmp_path, sequence_length=1)
    assert levels(ds) == [[i] for i in range(len(names))]
    assert ds.column("frame_numbers").ravel().tolist() == [
        i for s in streams for i in range(len(s))
    ]


@pytest.mark.parametrize(
    "runs",
    [
        [[f"video{v}_{i:03}" for i in range(3)] for v in (1, 2, 10)],
        [[f"{v}_{i}" for i in (1, 2)] for v in range(7)],
        [[f"{i:03}_cam{camera}" for i in range(5)] for camera in (1, 2)],
        [[f"aachen_{v:06}_{i:06}_leftImg8bit" for i in range(3)] for v in (0, 1)],
        [[f"shot{v}.{i:04}" for i in range(3)] for v in (1, 2)],
        [["video1_000"], ["video2_000"], ["video3_000", "video3_001"]],
        [["1", "2", "3"], ["50", "51", "52"]],
        [["0", "30", "60", "120", "150"], ["900", "930"]],
        [["1", "2", "4", "5", "8", "9"]],
        [[f"{i}_{1700000000000 + 33 * i}" for i in range(5)]],
        [["1305031102.943304", "1305031102.975304", "1305031103.011304"], ["1305031109.011304"]],
        [["20231231_235958", "20231231_235959", "20240101_000000"], ["20240101_010000"]],
        [["2024-01-31T10-00-59_500", "2024-01-31T10-01-00_000", "2024-01-31T10-01-00_500"]],
    ],
    ids=lambda runs: runs[-1][-1],
)
def test_no_clip_runs_across_videos_or_gaps(tmp_path, runs):
    level = {name: i for i, name in enumerate(name for run in runs for name in run)}
    write(tmp_path, {f"{name}.png": frame(i) for name, i in level.items()})
    ds = fl.open(tmp_path, sequence_length=2, step=1)
    assert levels(ds) == [[level[a], level[b]] for run in runs for a, b in pairwise(run)]
    assert len(fl.open(tmp_path, sequence_length=2, step=1, streams="folders")) == len(level) - 1


def test_a_split_keeps_a_stream_on_one_side(root):
    ds = fl.readers.sequence(root, sequence_length=2, step=1)
    a, b = ({clip[0] // 64 for clip in levels(part)} for part in ds.split([0.5, 0.5]))
    assert a | b == {0, 1, 2} and not a & b


def test_short_streams_are_padded(root):
    ds = fl.readers.sequence(root, sequence_length=5)
    assert levels(ds[2:3]) == [[64, 65, 66, 66, 66]] and ds[2]["frame_numbers"].tolist() == [
        0,
        1,
        2,
        2,
        2,
    ]


def test_real_frames_equal_pillow(data):
    folder = data / "frames/mmaction2/imgs"
    ds = fl.open(folder, sequence_length=5)
    starts = [("img", 1), ("img", 6), ("x", 1), ("y", 1)]
    for sample, (prefix, start) in zip(ds, starts, strict=True):
        wanted = [pillow(folder / f"{prefix}_{start + i:05}.jpg") for i in range(5)]
        assert np.array_equal(sample["frames"], wanted)
    assert len(fl.open(folder, sequence_length=5, file_filters="img_*")) == 2


def test_image_types_and_ops(tmp_path):
    images = [make_image(seed=i) for i in range(3)]
    write(tmp_path, {f"{i}.png": encode(pixels) for i, pixels in enumerate(images)})

    def clips(**options):
        return fl.readers.sequence(tmp_path, sequence_length=3, **options)

    assert np.array_equal(clips(image_type="BGR")[0]["frames"], np.flip(images, 3))
    gray = np.array([pillow(encode(pixels), "L") for pixels in images])
    assert np.array_equal(clips(image_type="GRAY")[0]["frames"], gray[..., None])
    weights = [[65.481, -37.797, 112], [128.553, -74.203, -93.786], [24.966, 112, -18.214]]
    ycbcr = np.array(images) / 255 @ weights + [16, 128, 128]
    assert error(clips(image_type="YCbCr")[0]["frames"], ycbcr).max() < 0.501

    crop = fl.image.center_crop(8)
    for ds in (
        clips().map("frames", crop),
        clips(decode=False).map("frames", fl.image.decode(), crop),
    ):
        (batch,) = fl.Loader(ds, 1)
        assert np.array_equal(batch["frames"], np.array([images])[:, :, 20:28, 28:36])


@pytest.mark.parametrize(
    ("file", "cause"),
    [(b"", "it is empty"), (encode(make_image()), r"\(48, 64\), but .* \(4, 6\)")],
    ids="ab",
)
def test_a_bad_frame_is_named(tmp_path, file, cause):
    write(tmp_path, {f"{i}.png": file if i == 3 else frame(i) for i in range(6)})
    ds = fl.readers.sequence(tmp_path, sequence_length=2)
    with pytest.raises(fl.DataError, match=rf"3\.png: .*{cause}"):
        ds[1]
    assert valid_rows(fl.Loader(ds, 2, on_error="skip")) == [0, 2]


@pytest.mark.parametrize(
    "options", [{"sequence_length": None}, {"stride": 0}, {"step": 0}, {"image_type": "HSV"}]
)
def test_wrong_options(root, options):
    with pytest.raises(fl.OptionError, match=next(iter(options))):
        fl.readers.sequence(root, **{"sequence_length": 2, **options})
