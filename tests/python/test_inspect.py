"""`feedline check`, `feedline show` and `Dataset.show`."""

import io
import json
import os
import subprocess

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image

import feedline as fl
import writers as w
from images import encode, make_image, pillow
from support import error, write
from waveforms import manifest, stored, waveform

# The white border of a sheet.
EDGE = 12


def feedline(*arguments):
    return subprocess.run(["feedline", *map(str, arguments)], capture_output=True, text=True)


def check(*arguments):
    result = feedline("check", *arguments, "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, result.stderr) == (1 if report["bad"] else 0, "")
    return report


def causes(report):
    return {sample["index"]: sample["error"] for sample in report["bad"]}


def drawn(height, width, size=64, **fields):
    sheet = fl.readers.python([fields]).show(size=size)
    assert sheet.errors == []
    return sheet.pixels[EDGE : EDGE + height, EDGE : EDGE + width]


@pytest.mark.parametrize("channels", [(), (1,), (2,), (4,)])
def test_a_volume_is_drawn_as_three_slices_through_its_mask(channels):
    volume = np.random.default_rng(0).integers(0, 256, (16, 16, 16), np.uint8)
    image, mask = np.broadcast_to(volume, (*channels, 16, 16, 16)), np.zeros_like(volume)
    mask[3, 5, 12] = 1
    for point, fields in ((8, 8, 8), {}), ((3, 5, 12), {"label": mask}):
        row = drawn(64, 3 * 76, **fields, image=image)
        for axis in range(3):
            panel = row[::4, 76 * axis : 76 * axis + 64 : 4]
            differs = (panel != volume.take(point[axis], axis)[..., None]).any(-1)
            assert np.array_equal(differs, mask.take(point[axis], axis) * len(fields))


@pytest.fixture
def photos(tmp_path):
    jpeg = encode(make_image(200, 90), "JPEG")
    files = {
        "cat/1.jpg": jpeg,
        "cat/2.jpg": jpeg[:-500],
        "cat/3.png": encode(make_image(30, 300)),
        "dog/4.jpg": b"<html>gone</html>",
        "dog/5\x1b.jpg": b"",
        "dog/6.jpg": jpeg[:-900] + b"\xff\xd3" + jpeg[-898:],
        "dog/7.tif": encode(np.ones((40, 100), np.float32), "TIFF"),
        "eel/notes.txt": b"",
    }
    return write(tmp_path / "photos", files)


def test_check_lists_bad_images_classes_and_sizes(photos):
    report = check(photos)
    assert report == check(photos, "--threads", 1)
    assert list(causes(report)) == [1, 3, 4, 5]
    assert "dog/4.jpg" in causes(report)[3] and "an HTML page" in causes(report)[3]
    assert report["fields"]["image"] == [
        {"kind": "image", "samples": 3, "smallest": [30, 90, 1], "largest": [200, 300, 3]}
    ]
    counts = [(entry["name"], entry["count"]) for entry in report["classes"]["label"]]
    assert counts == [("cat", 2), ("dog", 1), ("eel", 0)]
    text = feedline("check", photos).stdout
    assert "(30 to 200, 90 to 300, 1 to 3)" in text and text.endswith("4 of 7 samples are bad\n")
    assert "\x1b" not in text


def test_check_and_show_know_yolos_boxes(tmp_path):
    labels = {"a": b"0 0.5 0.5 1 1\n", "b": b"1 0.5 0.5 0.2 0.2\n1 0.9 0.5 0.4 0.2\n", "c": b"x"}
    write(tmp_path, {f"labels/{name}.txt": lines for name, lines in labels.items()})
    write(tmp_path, {f"images/{name}.png": encode(np.zeros((64, 64), np.uint8)) for name in labels})
    report = check(tmp_path)
    assert [(found["index"], found["rows"]) for found in report["outside"]] == [(1, [1])]
    assert "c.txt: line 1" in causes(report)[2]
    assert "b.png: rows [1] of 'boxes'" in feedline("check", tmp_path).stdout
    sheet = fl.open(tmp_path, box_format="cxcywh_ratio").show([1], size=64).pixels
    assert sheet[EDGE + 37, EDGE + 32].any() and not sheet[EDGE + 50, EDGE + 32].any()


def test_check_lists_missing_files_and_a_set_that_is_all_bad(tmp_path):
    write(tmp_path, {"a.jpg": b"", "list.txt": b"a.jpg 0.5\nb.jpg 1.5\n"})
    assert list(causes(check(tmp_path / "list.txt"))) == [0, 1]


def test_check_speech(tmp_path):
    files = {
        "a.wav": stored(waveform(8000), 8000),
        "b.flac": stored(waveform(48000), 16000, "FLAC"),
    }
    files["c.flac"] = files["b.flac"][:-9]
    write(tmp_path, {**files, "m.json": manifest(*({"audio_filepath": name} for name in files))})
    for path in tmp_path / "m.json", tmp_path:
        report = check(path)
        (sizes,) = report["fields"]["audio"]
        assert list(causes(report)) == [2] and "c.flac" in causes(report)[2]
        assert (sizes["sample_rates"], sizes["seconds"]) == ([8000, 16000], [1, 3])
        assert sizes["total_seconds"] == 4


def test_check_looks_into_containers(tmp_path):
    good = {
        "png": encode(make_image()),
        "npy": w.npy(np.zeros(3)),
        "wav": stored(waveform(99), 8000),
    }
    members = [
        (f"{i}.{ending}", file[:-9] if ending == broken else file)
        for i, broken in enumerate([None, "npy", "wav", None])
        for ending, file in {**good, "bin": b"\xff\xd8" if i == 0 else b"raw"}.items()
    ]
    report = check(write(tmp_path, {"a.tar": w.tar(members)}))
    assert list(causes(report)) == [1, 2] and "field 'npy'" in causes(report)[1]
    kinds = {field: sizes[0]["kind"] for field, sizes in report["fields"].items()}
    assert kinds == {"png": "image", "npy": "array", "wav": "audio", "bin": "bytes"}

    files = [good["png"], b"junk", good["png"]]
    records = w.tfrecord(w.example({"x": [file], "label": [7]}) for file in files)
    report = check(write(tmp_path, {"b.tfrecord": records}) / "b.tfrecord")
    assert list(causes(report)) == [1] and "record 1" in causes(report)[1]
    assert report["classes"] == {"label": [{"label": 7, "name": None, "count": 2}]}


def video(levels):
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp4") as container:
        stream = container.add_stream("mpeg4", 25, width=64, height=48)
        for level in levels:
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), level, np.uint8))
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return buffer.getvalue()


def test_videos_in_a_container(tmp_path):
    file = video(range(0, 210, 10))
    start = file.index(b"mdat") + 200
    members = [file, file[:-99], file[:start] + bytes(200) + file[start + 200 :], video([0] * 3)]
    write(tmp_path, {"a.tar": w.tar((f"{i}.mp4", member) for i, member in enumerate(members))})
    report = check(tmp_path)
    (sizes,) = report["fields"]["mp4"]
    assert list(causes(report)) == [1, 2]
    assert (sizes["smallest"], sizes["largest"]) == ([3, 48, 64, 3], [21, 48, 64, 3])
    assert drawn(1, 292, x=file)[0, 20::49, 1].tolist() == pytest.approx(range(0, 201, 40), abs=4)


def test_show_writes_what_python_draws(photos, tmp_path):
    result = feedline("show", photos, "-o", tmp_path / "a.png", "--indices", "0,2,-1")
    assert (result.returncode, result.stderr) == (0, "")
    sheet = fl.open(photos).show([0, 2, -1])
    assert np.array_equal(pillow(tmp_path / "a.png"), sheet.pixels)
    assert np.array_equal(pillow(sheet._repr_png_()), sheet.pixels)
    sheet.save(tmp_path / "b.JPG")
    assert error(pillow(tmp_path / "b.JPG"), sheet.pixels).mean() < 2

    result = feedline("show", photos, "-o", tmp_path / "a.png", "--json")
    assert (result.returncode, len(json.loads(result.stdout)["bad"])) == (1, 4)
    for wrong in ["--indices", 7], ["-o", tmp_path / "a.gif"], ["--tile-size", 1]:
        assert feedline("show", photos, *wrong).returncode == 2
    with pytest.raises(FileNotFoundError):
        sheet.save(tmp_path / "absent/a.png")


def test_which_samples_are_shown():
    ds = fl.readers.python(range(160))
    assert ds.show().indices == list(range(0, 160, 10))
    assert [ds.show(chosen).indices for chosen in (-1, slice(2), range(5, 7))] == [
        [159],
        [0, 1],
        [5, 6],
    ]
    assert ds.show(range(6), columns=3, size=100).pixels.shape[1] == 3 * 100 + 4 * EDGE
    for wrong in [], [0] * 1025:
        with pytest.raises(fl.OptionError, match="from 1 to 1024"):
            ds.show(wrong)
    with pytest.raises(IndexError):
        ds.show([160])


def test_images_in_every_form():
    pixels = make_image(48, 64)
    pixels[0, :2] = [[0], [255]]
    assert np.array_equal(drawn(48, 64, x=encode(pixels)), pixels)
    assert np.array_equal(drawn(48, 64, x=pixels), pixels)
    assert np.array_equal(drawn(48, 64, x=pixels.transpose(2, 0, 1) / 9 - 3), pixels)
    assert np.array_equal(drawn(48, 64, x=pixels[..., 0])[..., 2], pixels[..., 0])
    assert np.array_equal(drawn(96, 128, size=128, x=pixels), pixels.repeat(2, 0).repeat(2, 1))


def test_a_strip_runs_from_the_first_frame_to_the_last():
    clip = np.arange(11, dtype=np.uint8).reshape(-1, 1, 1, 1) * np.ones((8, 8, 3), np.uint8)
    for frames in clip, [encode(frame) for frame in clip]:
        shown = drawn(1, 292, x=frames)[0, :, 0]
        assert sorted(set(shown.tolist()) - {255}) == [0, 2, 4, 6, 8, 10]


def test_masks_and_keypoints_lie_where_they_belong():
    black, mask = np.zeros((96, 128, 3), np.uint8), np.zeros((96, 128), np.uint8)
    mask[20:40, 60:100] = 3
    for masks in {"mask": mask}, {"mask": encode(mask)}, {"instance_masks": mask[None] > 0}:
        assert np.array_equal(drawn(48, 64, image=black, **masks).any(2), mask[::2, ::2] > 0)
    points = drawn(48, 64, image=black, keypoints=np.array([[[100, 20, 2], [30, 30, 0]]]))
    assert np.argwhere(points[..., 0] == 255).mean(0).tolist() == [10, 50]


@pytest.mark.parametrize(
    "options", [{}, {"ltrb": True}, {"ratio": True}, {"ltrb": True, "ratio": True}]
)
def test_boxes_of_every_format(tmp_path, options):
    document = {
        "images": [{"id": 1, "file_name": "a.png", "height": 96, "width": 128}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 5, "bbox": [20, 40, 60, 24]}],
        "categories": [{"id": 5, "name": "cat"}],
    }
    black = encode(np.zeros((96, 128, 3), np.uint8))
    write(tmp_path, {"a.png": black, "a.json": json.dumps(document).encode()})
    wanted = np.zeros((48, 64), bool)
    wanted[20:32, 10:40] = True
    wanted[22:30, 12:38] = False
    sheet = fl.open(tmp_path / "a.json", **options).show(size=64)
    assert np.array_equal(sheet.pixels[EDGE : EDGE + 48, EDGE : EDGE + 64].any(2), wanted)


def test_a_waveform_is_as_high_as_its_audio_is_loud():
    samples = np.repeat([1, 0, 0.5], 1000) * np.resize([1, -1], 3000)
    for audio in samples, stored(samples, 8000):
        heights = (drawn(100, 612, size=300, audio=audio)[..., 0] < 100).sum(0)
        assert heights[[100, 300, 500]] == pytest.approx([96, 1, 48], abs=1)


@settings(max_examples=30)
@given(
    value=arrays.arrays(
        arrays.floating_dtypes(endianness="=")
        | arrays.integer_dtypes(endianness="=")
        | arrays.boolean_dtypes(),
        arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=9),
    ),
    name=st.sampled_from(["x", "audio", "mask", "keypoints", "labels", "sample_rate"]),
    text=st.text(max_size=200),
)
def test_anything_can_be_shown(value, name, text):
    for others in {}, {"image": np.zeros((8, 9, 3), np.uint8)}:
        sheet = fl.readers.python([{**others, name: value, "text": text}]).show(size=32)
        assert sheet.errors == [] and sheet.pixels.min() < 255


def show_from(folder, *arguments):
    command = ["feedline", "show", "--json", *map(str, arguments)]
    variables = {**os.environ, "TMPDIR": os.environ["FEEDLINE_CACHE"]}
    report = subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=True)
    return folder / json.loads(report.stdout)["output"]


@pytest.mark.parametrize(
    ("folder", "path"),
    [
        ("shards", "."),
        ("shards", "a.tar"),
        ("shards", "*.tar"),
        ("photos/cat", ".."),
        ("photos", "*/*.png"),
        ("photos/cat", "../../list.txt"),
    ],
)
def test_show_never_writes_into_the_dataset(tmp_path, folder, path):
    image = encode(make_image())
    files = {"shards/a.tar": w.tar([("0.png", image)]), "photos/cat/0.png": image}
    before = set(write(tmp_path, {**files, "list.txt": b"photos/cat/0.png 0\n"}).rglob("*"))
    assert show_from(tmp_path / folder, path).read_bytes().startswith(b"\x89PNG")
    assert set(tmp_path.rglob("*")) == before


def test_show_overwrites_only_the_file_that_it_is_given(tmp_path):
    write(tmp_path, {"photos/0.png": encode(make_image()), "sheet.png": b"mine"})
    assert [show_from(tmp_path, "photos").name for _ in range(2)] == ["sheet-2.png", "sheet-3.png"]
    assert (tmp_path / "sheet.png").read_bytes() == b"mine"
    assert show_from(tmp_path, "photos", "-o", "sheet.png").read_bytes().startswith(b"\x89PNG")


def turned_photo_in_coco(folder, height, width, box):
    """The photo is stored as 60x100, with its left half white, and shows upright as 100x60."""
    pixels = np.zeros((60, 100, 3), np.uint8)
    pixels[:, :50] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "height": height, "width": width}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": box}],
        "categories": [{"id": 1, "name": "white"}],
    }
    write(folder, {"a.json": json.dumps(document).encode()})
    Image.fromarray(pixels).save(folder / "a.jpg", exif=exif)
    return folder / "a.json"


def test_boxes_are_drawn_on_their_objects_in_a_turned_photo(tmp_path):
    upright = turned_photo_in_coco(tmp_path / "upright", 100, 60, [0, 0, 60, 50])
    as_stored = turned_photo_in_coco(tmp_path / "stored", 60, 100, [0, 0, 50, 60])
    assert np.array_equal(fl.open(as_stored).show().pixels, fl.open(upright).show().pixels)


def test_check_finds_a_stated_size_that_fits_neither_way_up(tmp_path):
    result = feedline("check", turned_photo_in_coco(tmp_path, 70, 70, [0, 0, 5, 5]), "--json")
    (bad,) = json.loads(result.stdout)["bad"]
    assert "a.jpg" in bad["error"] and "70x70" in bad["error"]


def test_a_null_is_missing_and_not_bad(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"note": "a"}\n{"note": null}\n')
    report = check(tmp_path / "a.jsonl")
    assert {sizes["kind"] for sizes in report["fields"]["note"]} == {"text", "missing"}
    assert (report["bad"], fl.open(tmp_path / "a.jsonl").show().errors) == ([], [])
