"""What a field means survives every op and view. Each meaning is tested by what it makes happen."""

import numpy as np
import pytest

import feedline as fl
from feedline import array, audio, image
from scenes import CORNERS, coco, draw_objects
from support import write
from videos import write_video
from waveforms import manifest, stored

CROP = image.center_crop((16, 20))

# Each leaves the values as they are. `step(dataset, field)` gives a dataset with the same fields.
STEPS = {
    "cast": lambda ds, f: ds.map(f, array.cast("float64"), array.cast(ds.schema[f].dtype)),
    "add": lambda ds, f: ds.map(f, array.add(1), array.add(-1)),
    "slice": lambda ds, f: ds.map(f, array.slice(0, 10**6)),
    "transpose": lambda ds, f: ds.map(f, array.transpose(range(len(ds.schema[f].shape)))),
    "random_apply": lambda ds, f: ds.map(f, fl.random_apply(array.add(0))),
    "to": lambda ds, f: (
        ds.map(f, array.add(0), to="copy").select(*set(ds.schema) - {f}, "copy").rename({"copy": f})
    ),
    "function": lambda ds, f: ds.map(dict),
    "declared function": lambda ds, f: ds.map(dict, ds.schema),
    "rename": lambda ds, f: ds.rename({f: "other"}).rename({"other": f}),
    "select": lambda ds, f: ds.select(*reversed(ds.schema)),
    "indices": lambda ds, f: ds[list(range(len(ds)))],
    "split": lambda ds, f: ds.split([1])[0],
    "cache": lambda ds, f: ds.cache(),
    "disk cache": lambda ds, f: ds.cache("disk"),
    "concat": lambda ds, f: fl.concat([ds, ds]),
    "concat after a plain one": lambda ds, f: fl.concat([plain(ds)[:0], ds]),
    "mix": lambda ds, f: fl.mix([ds[:1], ds], [1, 0]),
    "repeat": lambda ds, f: ds.repeat(2)[: len(ds)],
    "zip": lambda ds, f: fl.zip(ds, fl.readers.python(range(len(ds)), fields=["n"])),
}


def plain(dataset):
    features = {name: fl.Feature(f.dtype, f.shape) for name, f in dataset.schema.items()}
    return fl.readers.python(list(dataset), features)


def scenes(folder):
    return coco(folder, keypoints=True, pixelwise_masks=True).map("image", image.decode())


def wav(rate):
    return stored(np.zeros(rate // 10), rate)


def recordings(*rates):
    return fl.readers.python([{"audio": wav(rate)} for rate in rates])


def rows(folder, step):
    assert step(scenes(folder), "labels").map("image", CROP)[0]["labels"].tolist() == [2]


def box_format(folder, step):
    assert step(scenes(folder), "boxes").map("image", CROP)[0]["boxes"].tolist() == [[2, 2, 18, 16]]


def mask(folder, step):
    sample = step(scenes(folder), "mask").map("image", CROP)[0]
    assert np.array_equal(sample["mask"] * 60, sample["image"][..., 0])


def flip_pairs(folder, step):
    mirrored = step(scenes(folder), "keypoints").map("image", image.random_flip(1))
    assert mirrored[0]["keypoints"][0, :, 0].tolist() == [47, 56]


def classes(folder, step):
    first = coco(folder / "first", ("fox", "dog", "cat")).select("labels")
    second = step(coco(folder / "second").select("labels", "boxes"), "labels").select("labels")
    assert fl.concat([first, second])[len(first)]["labels"].tolist() == [3, 2, 1]


def layout(folder, step):
    planes = fl.readers.python([np.zeros((8, 8, 3), np.uint8)]).map("data", image.normalize())
    with pytest.raises(fl.OptionError, match="channels last"):
        step(planes, "data").map("data", CROP)


def value_range(folder, step):
    levels = fl.readers.python([draw_objects()]).map("data", array.cast("float32"))
    normalized = step(levels, "data").map("data", image.normalize(0, 1))[0]["data"]
    np.testing.assert_allclose(normalized[0], draw_objects() / 255, atol=1e-6)


def fixed_rate(folder, step):
    dataset = recordings(48000).map("audio", audio.decode(8000))
    if step is STEPS["concat after a plain one"]:
        with pytest.raises(fl.OptionError, match="rate is not known"):
            step(dataset, "audio").map("audio", audio.resample(16000))
    else:
        assert len(step(dataset, "audio").map("audio", audio.resample(16000))[0]["audio"]) == 1600


def rate_field(folder, step):
    dataset = step(recordings(8000, 48000).map("audio", audio.decode()), "audio")
    sample = dataset.map("audio", audio.resample(16000))[0]
    assert (len(sample["audio"]), sample["sample_rate"]) == (1600, 16000)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(
    "meaning",
    [rows, box_format, mask, flip_pairs, classes, layout, value_range, fixed_rate, rate_field],
)
def test_every_step_keeps_every_meaning(tmp_path, meaning, step):
    meaning(tmp_path, STEPS[step])


@pytest.mark.parametrize(
    "op",
    [
        image.resize((20, 30)),
        image.random_resize(20, 30),
        image.random_resized_crop(9),
        image.center_crop(9),
        image.random_crop(9),
        image.pad(1),
        image.random_flip(),
        image.gaussian_blur(3),
        image.random_erasing(0),
    ],
    ids=repr,
)
def test_every_image_op_keeps_the_range(op):
    white = fl.readers.python([np.full((40, 60, 3), 255, np.uint8)])
    floats = white.map("data", array.cast("float32"), op, image.normalize(0, 1))
    assert floats[0]["data"].max() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("field", "op"),
    [
        ("boxes", array.transpose()),
        ("boxes", array.slice(step=-1, axis=1)),
        ("boxes", array.view("float32", (-1, 4))),
        ("labels", array.view("int64", (-1,))),
        ("mask", array.slice(step=-1)),
        ("keypoints", array.slice(1, axis=2)),
    ],
    ids=repr,
)
def test_a_meaning_that_cannot_survive_is_refused_by_what_needs_it(tmp_path, field, op):
    with pytest.raises(fl.OptionError, match=f"field '{field}'"):
        scenes(tmp_path).map(field, op).map("image", CROP)


@pytest.mark.parametrize("step", ["cast", "function", "concat", "rename", "zip"])
def test_a_padded_field_may_vary_behind_any_step(step):
    late = fl.readers.python([{"ids": [1] * (2 + i // 100)} for i in range(101)])
    (batch,) = fl.Loader(STEPS[step](late, "ids")[99:101], 2, pad={"ids": 0})
    assert batch["ids"].tolist() == [[1, 1, 0], [1, 1, 1]]


def test_class_names_follow_the_labels(tmp_path):
    dataset = coco(tmp_path)
    assert dataset.map("labels", array.add(-1)).metadata["classes"] == ["cat", "dog", "fox"]
    merged = dataset.map("labels", array.lookup({1: 1, 2: 0, 3: 0})).metadata
    assert merged["class_to_idx"] == {"cat": 1, "dog": 0, "fox": 0}


def test_a_transposed_image_keeps_its_layout():
    planes = fl.readers.python([draw_objects()]).map("data", image.normalize(0, 1))
    assert planes.map("data", array.transpose([1, 2, 0]), CROP)[0]["data"].shape == (16, 20, 1)


def test_fields_that_mean_different_things_are_not_joined():
    cubes = fl.readers.python([np.zeros((3, 3, 3), np.uint8)])
    chw, hwc = (cubes.map("data", image.normalize(layout=name)) for name in ("CHW", "HWC"))
    levels = cubes.map("data", image.pad(0), array.cast("float32"))
    slow, fast = (recordings(8000).map("audio", audio.decode(rate)) for rate in (8000, 16000))
    for parts, cause in [([chw, hwc], "HWC.*CHW"), ([hwc, levels], "255"), ([slow, fast], "rate")]:
        with pytest.raises(fl.OptionError, match=cause):
            fl.concat(parts)
        with pytest.raises(fl.OptionError, match=cause):
            fl.mix(parts, [1, 1])


def test_float_video_is_scaled_like_bytes(tmp_path):
    path = write_video(tmp_path / "a.mp4", 4)
    scaled = [
        fl.open(path, sequence_length=2, **options).map("frames", image.normalize(0.5, 0.25))
        for options in ({}, {"dtype": "float32"}, {"dtype": "float32", "normalized": True})
    ]
    for other in scaled[1:]:
        np.testing.assert_allclose(other[0]["frames"], scaled[0][0]["frames"], atol=1e-5)


def test_a_function_that_scales_floats_ends_their_range():
    levels = fl.readers.python([draw_objects()]).map("data", array.cast("float32"))
    for function in (lambda s: {"data": s["data"] / 255}, lambda s: {"data": s["data"][1:]}):
        normalized = levels.map(function).map("data", image.normalize(0, 1))
        assert normalized[0]["data"].max() == pytest.approx(180 / 255)


def test_decoding_at_each_files_own_rate_gives_the_rate():
    (batch,) = fl.Loader(recordings(8000, 48000).map("audio", audio.decode()), 2)
    assert batch["sample_rate"].tolist() == [8000, 48000]


@pytest.fixture
def speech(tmp_path):
    lines = [{"audio_filepath": f"{rate}.wav", "text": ""} for rate in (8000, 48000)]
    files = {f"{rate}.wav": wav(rate) for rate in (8000, 48000)}
    return fl.open(write(tmp_path, files | {"a.json": manifest(*lines)}) / "a.json")


def test_the_rate_of_a_renamed_field(speech):
    renamed = speech.rename({"audio": "x", "sample_rate": "hz"}).map("x", audio.resample(16000))
    assert [(len(sample["x"]), sample["hz"]) for sample in renamed] == [(1600, 16000)] * 2


def test_the_rate_inside_random_apply(speech):
    sometimes = speech[[0, 1] * 10].map("audio", fl.random_apply(audio.resample(16000)))
    found = {(len(s["audio"]), s["sample_rate"]) for s in map(sometimes.sample, range(20))}
    assert found == {(800, 8000), (1600, 16000), (4800, 48000)}
    assert set(sometimes.column("sample_rate")) == {8000, 16000, 48000}


def test_two_fields_of_one_rate(speech):
    both = speech.map("audio", array.add(0), to="copy").map("copy", audio.resample(16000))
    sample = both.map("audio", audio.resample(4000))[0]
    assert [len(sample["copy"]), len(sample["audio"]), sample["sample_rate"]] == [1600, 400, 4000]


def test_audio_whose_time_axis_changed_is_not_resampled(speech):
    with pytest.raises(fl.OptionError, match="after slice"):
        speech.map("audio", array.slice(step=2), audio.resample(16000))


def test_the_plain_part_of_a_concat_takes_the_declared_meaning(tmp_path):
    declared = coco(tmp_path).select("image", "boxes", "labels")
    joined = fl.concat([plain(declared), declared]).map("image", image.decode(), image.pad(1))
    assert np.array_equal(joined[0]["boxes"], CORNERS + 1)
