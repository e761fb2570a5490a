"""A decode is fused with later ops through the views between them, and `explain` says so."""

import re

import numpy as np
import pytest

import feedline as fl
from feedline import image as ops
from images import encode, make_image
from scenes import assert_on_objects, coco
from videos import write_video

CROP = ops.random_resized_crop(16), ops.random_flip()


@pytest.fixture(scope="module")
def files():
    """So large that a fused resize decodes them at a reduced size, and gives other pixels."""
    photos = [encode(make_image(400 + 8 * i, 420), "JPEG") for i in range(4)]
    return fl.readers.python([{"image": photo, "label": i} for i, photo in enumerate(photos)])


def pixels(dataset):
    return [dataset.sample(i, seed=3)["image"].tobytes() for i in range(len(dataset))]


def fused(dataset):
    """The names of the steps in each fused group."""
    groups = {}
    for name, group in re.findall(
        r"(read|\w+(?=\())[^\n]*\[fused (\d+)\]", dataset.explain(), re.M
    ):
        groups.setdefault(group, []).append(name)
    return list(groups.values())


VIEWS = {
    "slice": lambda ds: ds[1:],
    "indices": lambda ds: ds[[3, 0, 0]],
    "split": lambda ds: ds.split([0.75, 0.25])[0],
    "shard": lambda ds: ds.shard(1, 2),
    "select": lambda ds: ds.select("image"),
    "rename": lambda ds: ds.rename({"image": "x"}).rename({"x": "image"}),
    "concat": lambda ds: fl.concat([ds[2:], ds]),
    "mix": lambda ds: fl.mix([ds, ds[:2]], [1, 1]),
    "zip": lambda ds: fl.zip(ds, ds.select("label").rename({"label": "again"})),
    "another field": lambda ds: ds.map("label", fl.array.add(1)),
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_view_between_changes_no_byte(files, view):
    together = view(files).map("image", ops.decode(), *CROP)
    apart = view(files.map("image", ops.decode())).map("image", *CROP)
    unfused = view(files.map("image", ops.decode()).cache()).map("image", *CROP)
    assert pixels(apart) == pixels(together) != pixels(unfused)
    (group,) = fused(apart)
    assert set(group) == {"decode", "random_resized_crop", "random_flip"}
    assert fused(unfused) == [["random_resized_crop", "random_flip"]]


def test_parts_of_other_shapes_are_fused_too(files):
    fixed = files[:1].map("image", ops.decode(shape=(400, 420)))
    both = fl.concat([fixed, files[1:].map("image", ops.decode())]).map("image", *CROP)
    assert pixels(both) == pixels(files.map("image", ops.decode(), *CROP))


def test_a_loader_gives_the_fused_pixels(files):
    train = files.map("image", ops.decode()).split([0.75, 0.25])[0].map("image", *CROP)
    (batch,) = fl.Loader(train, batch_size=3, seed=3, shuffle=False)
    assert [row.tobytes() for row in np.asarray(batch["image"])] == pixels(train)


def test_selecting_fields_never_changes_pixels(files):
    decoded = files.map("image", ops.decode())
    both = decoded.map("image", ops.resize(20), to="small")[1:].map("image", *CROP)
    for field in ("image", "small"):
        alone = both.select(field)
        assert all((alone.sample(i)[field] == both.sample(i)[field]).all() for i in range(3))
    assert fused(both) == fused(both.select("image")) == [["random_resized_crop", "random_flip"]]


def test_annotations_follow_across_a_view(tmp_path):
    photos = coco(tmp_path, orientation=6, drawn_on_stored=True).map("image", ops.decode())
    cropped = photos[1:].map("image", ops.random_crop(30), ops.random_flip())
    assert fused(cropped) == [["decode", "random_crop", "random_flip"]]
    for i in range(len(cropped)):
        assert_on_objects(cropped.sample(i), cropped.metadata["classes"])


def test_a_bad_file_is_named_though_a_later_map_decodes_it(tmp_path):
    photo = encode(make_image(), "JPEG")
    (tmp_path / "a.jpg").write_bytes(photo)
    (tmp_path / "b.jpg").write_bytes(photo[: len(photo) // 2])
    dataset = fl.open(tmp_path).map("image", ops.decode())[::-1].map("image", ops.resize((8, 8)))
    with pytest.raises(fl.DataError, match=r"b\.jpg"):
        dataset.sample(0)


def test_video_is_fused_through_views_and_maps(tmp_path):
    clips = fl.readers.video(write_video(tmp_path / "a.mp4"), sequence_length=2)
    first = ops.resize((24, 32))
    together = clips[1:].map("frames", first, ops.center_crop(9))
    apart = clips.map("frames", first)[1:].map("frames", ops.center_crop(9))
    assert np.array_equal(apart.sample(2)["frames"], together.sample(2)["frames"])
    assert fused(apart) == [["read", "resize", "center_crop"]]


def test_explain_lists_what_is_read_and_what_runs_in_python(files):
    dataset = files.map("image", ops.decode()).map(lambda sample: sample)[1:]
    dataset = dataset.map("image", ops.resize(8), to="small").map("label", fl.array.add(1))
    lines = [line.partition("(")[0] for line in dataset.select("small").explain().splitlines()]
    assert lines == [
        "read image, label of 4 samples: a Python function",
        "image: image.decode",
        "call a Python function",
        "take 3 of the samples",
        "image -> small: image.resize",
    ]
    unread = files.map("image", ops.decode()).select("label")
    assert unread.explain() == "read label of 4 samples: a Python function"


def test_explain_is_short_for_a_dataset_of_very_many_parts(files):
    for _ in range(40):
        files = fl.concat([files, files])
    lines = files.map("image", ops.decode()).explain().splitlines()
    assert len(lines) < 30
    assert lines[-2] == "- and more" and lines[-1].startswith("image: image.decode")


@pytest.mark.parametrize(
    ("kind", "options"), [("JPEG", {}), ("JPEG", {"progressive": True}), ("PNG", {}), ("WEBP", {})]
)
def test_views_that_share_a_decode_keep_their_own_pixels(kind, options):
    photos = fl.readers.python([encode(make_image(90, 120, i), kind, **options) for i in range(4)])
    views = {
        "whole": [ops.decode(), ops.solarize(p=1)],
        "again": [ops.decode()],
        "gray": [ops.decode("gray"), ops.random_crop(70)],
        "reduced": [ops.decode(), ops.resize(8)],
        **{f"crop{n}": [ops.decode(), ops.random_resized_crop(60)] for n in range(3)},
    }
    together = photos
    for name, view in views.items():
        together = together.map("data", view, to=name)
    for name, view in views.items():
        alone = photos.map("data", view, to=name)
        for i in range(4):
            assert np.array_equal(together.sample(i)[name], alone.sample(i)[name]), name
