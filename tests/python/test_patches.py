"""Crops, flips and tiles of arrays. Each element holds its own position."""

import itertools
import pickle

import numpy as np
import pytest

import feedline as fl
import writers as w
from chunked import VOLUMES, assert_same, write_hdf5, write_zarr
from feedline import array, image
from scenes import coco
from support import counting, draws, values

SHAPE = (66, 70, 60)
POSITIONS = np.arange(np.prod(SHAPE), dtype=np.int32).reshape(SHAPE)
MASK = np.zeros(SHAPE, np.int16)
MASK[50:53, 8:10, 30:34] = 2
ARRAYS = {"image": np.stack([POSITIONS, -POSITIONS]), "mask": MASK}


@pytest.fixture(params=VOLUMES, scope="module")
def volume(request, tmp_path_factory):
    return VOLUMES[request.param](tmp_path_factory.mktemp("volume") / "a", ARRAYS)


def one(**arrays):
    return fl.readers.python([arrays])


def start_of(patch):
    return np.unravel_index(patch.min(), SHAPE)


def box_at(start, shape):
    return tuple(slice(first, first + extent) for first, extent in zip(start, shape, strict=True))


def augmented(dataset):
    crop = array.random_crop((9, 16, 21), also=["mask"], foreground="mask", foreground_p=0.5)
    return dataset.repeat(24).map("image", crop, array.random_flip([1, 2, 3], also=["mask"]))


def test_every_format_gives_the_same_patches_with_masks_cut_alike(volume):
    dataset = pickle.loads(pickle.dumps(augmented(volume)))
    (batch,) = fl.Loader(dataset, 24, seed=3)
    (expected,) = fl.Loader(augmented(one(**ARRAYS)), 24, seed=3)
    assert_same(batch["image"], expected["image"])
    assert_same(batch["image"][:, 1], -batch["image"][:, 0])
    assert_same(batch["mask"], MASK.flat[batch["image"][:, 0]])
    assert_same(next(iter(fl.Loader(dataset.select("mask"), 24, seed=3)))["mask"], batch["mask"])
    directions = set()
    for patch in batch["image"][:, 0]:
        flipped = tuple(np.flatnonzero(np.unravel_index(patch.argmin(), patch.shape)))
        assert_same(np.flip(patch, flipped), POSITIONS[box_at(start_of(patch), patch.shape)])
        directions.add(flipped)
    assert len(directions) > 5


def test_tiles_cover_every_format(volume):
    tiles = volume.patches((32, 32, 64), (24, 40, 1), fields=["image", "mask"])
    tiles = pickle.loads(pickle.dumps(tiles))
    origins = list(itertools.product([0, 24, 34], [0, 38], [0]))
    assert tiles.column("origin").tolist() == list(map(list, origins))
    for tile, origin in zip(tiles, origins, strict=True):
        box = box_at(origin, (32, 32, 64))
        assert_same(tile["mask"], np.pad(MASK[box], [(0, 0), (0, 0), (0, 4)]))
        assert_same(tile["image"][0, ..., :60], POSITIONS[box])


def test_views_between_and_several_crops_change_nothing(volume):
    def pipeline(dataset):
        dataset = fl.concat([dataset, dataset])[::-1].map("image", array.random_flip(-1))
        dataset = dataset.map("image", array.random_crop((70, 80, 9), pad_if_needed=True, fill=-7))
        dataset = dataset.map("image", array.random_crop((80, 80, 5), pad_if_needed=True), to="a")
        either = [
            [array.random_crop((3, 4, 5))],
            [array.random_flip(2), array.random_crop((3, 4, 5))],
        ]
        dataset = dataset.map("image", fl.random_choice(either), array.cast("int64"), to="b")
        return dataset.select("a", "b").repeat(3)

    for ours, theirs in zip(
        *(fl.Loader(pipeline(d), 3) for d in (volume, one(**ARRAYS))), strict=True
    ):
        assert_same(ours["a"], theirs["a"])
        assert_same(ours["b"], theirs["b"])
        assert (ours["a"][:, 0] == -7).sum() == 3 * 5 * (70 * 80 - 66 * 70)


def test_holo_frames_and_fortran_order(tmp_path):
    frames = np.random.default_rng(0).integers(0, 65535, (3, 200, 300), np.uint16)
    (tmp_path / "a.holo").write_bytes(w.holo(frames))
    np.save(tmp_path / "a.npy", np.asfortranarray(np.tile(frames, (2, 1, 1))))
    for dataset, field in (
        (fl.open(tmp_path / "a.holo"), "frame"),
        (fl.open(tmp_path / "a.npy"), "array"),
    ):
        crops = dataset.map(field, array.random_crop((20, 30)))
        assert crops.explain().count("[fused 1]") == 2
        assert_same(
            crops.column(field),
            dataset.cache().map(field, array.random_crop((20, 30))).column(field),
        )


def test_a_crop_needs_only_the_chunks_that_it_touches(tmp_path):
    path = write_zarr(tmp_path / "a.zarr", {"a": POSITIONS}, (11, 10, 10))
    crops = fl.open(path).map("a", array.random_crop((5, 5, 5)))
    first = np.array(start_of(crops.sample(0)["a"]))
    touched = {
        tuple((first + corner) // (11, 10, 10)) for corner in itertools.product([0, 4], repeat=3)
    }
    for chunk in path.glob("a/c/*/*/*"):
        if tuple(map(int, chunk.parts[-3:])) not in touched:
            chunk.write_bytes(b"damaged")
    crops = fl.open(path).map("a", array.random_crop((5, 5, 5)))
    assert start_of(crops.sample(0)["a"]) == tuple(first)
    with pytest.raises(fl.DataError, match=r"^[^ ]*a.zarr: 'a': chunk a/c/"):
        crops.repeat(9).column("a")


def test_every_place_is_as_likely():
    starts = [crop[0] for crop in draws(np.arange(8), array.random_crop(5), count=2000)]
    assert np.bincount(starts).tolist() == pytest.approx([500] * 4, abs=70)


@pytest.mark.parametrize("p", [0, 0.3, 1])
def test_foreground_is_oversampled(p):
    mask = np.zeros((200, 200), np.float32)
    mask[3, 100] = mask[150, 20] = 1
    crop = array.random_crop((7, 7), foreground="mask", foreground_p=p)
    centres = one(mask=mask).repeat(600).map("mask", crop).column("mask")[:, 3, 3]
    assert centres.mean() == pytest.approx(p, abs=0.06)
    assert one(mask=0 * mask).map("mask", crop)[0]["mask"].shape == (7, 7)


def test_centres_spread_evenly_over_a_large_foreground(tmp_path):
    mask = np.pad(np.ones((64, 64, 56), np.uint8), [(1, 1), (3, 3), (2, 2)])
    dataset = fl.open(write_hdf5(tmp_path / "a.h5", {"a": POSITIONS, "mask": mask})).repeat(2000)
    crop = array.random_crop((1, 1, 1), foreground="mask", foreground_p=1)
    chosen = dataset.map("a", crop).column("a").ravel()
    assert mask.flat[chosen].all()
    for axis, middle in zip(np.unravel_index(chosen, SHAPE), [32.5, 34.5, 29.5], strict=True):
        assert axis.mean() == pytest.approx(middle, abs=1.5)


def test_channels_last_and_branches():
    mask = POSITIONS[0]
    ops = [array.random_crop((8, 8, None), also="mask"), array.random_flip([0, 1, 2], also="mask")]
    dataset = one(image=np.dstack([mask] * 3), mask=mask).repeat(20)
    dataset = dataset.map("image", fl.random_apply(ops, 0.7))
    assert dataset.schema["mask"].shape == (None, None)
    assert {sample["mask"].shape for sample in dataset} == {(8, 8), mask.shape}
    for sample in dataset:
        assert_same(sample["image"][..., 1], sample["mask"])


def test_annotations_follow_or_are_refused(tmp_path):
    scenes = coco(tmp_path, pixelwise_masks=True)
    ops = [image.decode(), array.random_crop((20, 20, None), also="mask"), image.random_flip(1)]
    sample = scenes.select("image", "mask").map("image", *ops)[0]
    assert_same(sample["mask"] * 60, sample["image"][..., 0].astype(sample["mask"].dtype))
    decoded = scenes.map("image", image.decode())
    with pytest.raises(fl.OptionError, match="'boxes' cannot follow"):
        decoded.map("image", ops[1])[0]
    with pytest.raises(fl.OptionError, match="'boxes' lies on 'image'"):
        decoded.map("mask", array.random_flip(0, also="image"))
    with pytest.raises(fl.OptionError, match="'boxes' lies on 'image'"):
        decoded.patches((8, 8, None))


def test_what_does_not_fit_is_named():
    uneven = one(a=np.zeros((8, 8)), b=np.zeros((8, 9)), text="x")
    with pytest.raises(
        fl.DataError, match=r"\(8, 8\) on the axes that are cut, but 'b' has \(8, 9\)"
    ):
        uneven.map("a", array.random_crop((4, 4), also="b"))[0]
    with pytest.raises(fl.DataError, match="cannot be flipped alike"):
        uneven.map("a", array.random_flip(1, also="b"))[0]
    with pytest.raises(fl.DataError, match=r"field 'b'.*fields="):
        uneven.patches((4, 4))[0]
    with pytest.raises(fl.DataError, match="pad_if_needed=True"):
        fl.readers.python([np.zeros(9), np.zeros(3)]).map("data", array.random_crop(4))[1]
    for make, message in [
        (lambda: uneven.map("a", array.random_crop((9, 4))), "too small"),
        (lambda: uneven.map("a", array.random_crop((2, 2, 2))), "too few axes"),
        (lambda: uneven.map("a", array.random_crop(2, also="bb")), "unknown field 'bb'"),
        (lambda: uneven.map("a", array.random_crop(2, also="text")), "needs an array"),
        (lambda: uneven.map("a", array.random_flip([1, -1])), "twice"),
        (lambda: array.random_crop((None, None)), "cuts no axis"),
        (lambda: array.random_crop(2, foreground_p=0.5), "needs foreground"),
        (lambda: uneven.patches((16, 16)), "no field is as large"),
        (lambda: uneven.patches((4, 4), (0, 1)), "positive"),
        (lambda: uneven.repeat(0), "at least once"),
    ]:
        with pytest.raises(fl.OptionError, match=message):
            make()


@pytest.mark.filterwarnings("ignore::feedline.DataWarning")
def test_tiles_of_volumes_that_differ_stay_with_their_file(tmp_path):
    for number in range(5):
        volume = np.full((4 * number + 2, 8), number)
        write_hdf5(tmp_path / f"{number}.h5", {"a": volume, "case": np.array(number)})
    tiles = fl.open(tmp_path).patches((4, None))
    assert tiles.column("case").tolist() == [n for n in range(5) for _ in range(n + 1)]
    assert tiles.source(14).endswith("4.h5")
    first, second = (set(part.column("case")) for part in tiles.split([0.5, 0.5]))
    assert first.isdisjoint(second) and len(first | second) == 5
    (tmp_path / "4.h5").write_bytes(b"")
    with fl.Loader(fl.open(tmp_path).patches((4, None)), 1, on_error="skip") as loader:
        assert sum(batch.valid.sum() for batch in loader) == 10


def test_repeat():
    assert values(counting(3).repeat(2)) == [0, 1, 2] * 2
    assert sorted(values(fl.mix([counting(6)], [1], length=2).repeat(3))) == list(range(6))
    with pytest.raises(fl.OptionError, match="a repeat"):
        counting(4).repeat(2).split([0.5, 0.5])


def test_resuming_gives_the_same_patches():
    dataset = augmented(one(**ARRAYS))
    first, second = (fl.Loader(dataset, 4, shuffle=True, num_threads=n) for n in (1, 3))
    batches = iter(first)
    next(batches)
    second.load_state_dict(first.state_dict())
    for ours, theirs in zip(second, batches, strict=True):
        assert_same(ours["image"], theirs["image"])
