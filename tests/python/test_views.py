import collections
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import feedline as fl
from images import encode, make_image
from support import counting, valid_rows, values, write


@given(st.integers(0, 20).flatmap(lambda n: st.tuples(st.just(n), st.slices(n + 3))))
def test_slices_are_pythons(case):
    size, key = case
    assert values(counting(size)[key]) == list(range(size))[key]


def test_indices_and_masks():
    dataset = counting(5)
    assert dataset[-1] == dataset[np.int32(4)] == {"value": 4}
    assert values(dataset[[3, -1, 3]]) == [3, 4, 3]
    assert values(dataset[dataset.column("value") % 2 == 1]) == [1, 3]
    assert len(dataset[[]]) == 0
    for key in (5, -6, [0, 5], [True, False]):
        with pytest.raises(IndexError):
            dataset[key]
    for key in (1.0, [0.5], "value"):
        with pytest.raises(TypeError):
            dataset[key]


@given(st.integers(0, 50), st.integers(1, 9))
def test_shards_are_contiguous_and_even(size, count):
    shards = [values(counting(size).shard(k, count)) for k in range(count)]
    assert [value for shard in shards for value in shard] == list(range(size))
    assert np.ptp([len(shard) for shard in shards]) <= 1


@given(
    st.lists(st.integers(0, 12), max_size=90),
    st.lists(st.integers(1, 9), min_size=1, max_size=4),
    st.booleans(),
)
def test_splits_are_disjoint_and_proportional(labels, shares, stratify):
    features = {"value": fl.Feature("int64"), "label": fl.Feature("int64")}
    dataset = fl.readers.python(list(enumerate(labels)), features, fields=list(features))
    fractions = np.divide(shares, sum(shares))
    parts = dataset.split(fractions, seed=3, stratify="label" if stratify else None)
    assert sorted(value for part in parts for value in values(part)) == list(range(len(labels)))
    for part, fraction in zip(parts, fractions, strict=True):
        assert abs(len(part) - fraction * len(labels)) < 1.5
        for label in set(labels) if stratify else ():
            assert abs((part.column("label") == label).sum() - fraction * labels.count(label)) < 1


def test_splits_depend_on_the_seed_and_may_leave_samples_out():
    (tenth,) = counting(100).split([0.1])
    assert len(tenth) == 10
    assert (
        values(tenth)
        == values(counting(100).split([0.1])[0])
        != values(counting(100).split([0.1], 1)[0])
    )
    with pytest.raises(ValueError, match="at most 1"):
        counting(100).split([80, 20])


def test_fields_left_out_are_not_read(tmp_path):
    dataset = fl.open(tmp_path, files=["missing.jpg"], labels=[7]).map("image", fl.image.decode())
    assert dataset.column("label").tolist() == [7]
    assert dataset.rename({"label": "image", "image": "label"}).select("image")[0] == {"image": 7}
    with pytest.raises(ValueError, match="did you mean 'label'"):
        dataset.select("lable")
    with pytest.raises(ValueError, match="two fields named 'image'"):
        dataset.rename({"label": "image"})


def test_concat_matches_fields_by_name_and_widens_shapes():
    first = fl.readers.python([{"a": [1, 2], "b": "x"}]).cache()
    both = fl.concat([first, first[:0], fl.readers.python([{"b": "y", "a": [3]}])])
    assert both.schema == {"a": fl.Feature("int64", (None,)), "b": fl.Feature(str)}
    assert [row.tolist() for row in both.column("a")] == [[1, 2], [3]]
    assert both.column("b") == ["x", "y"]
    with pytest.raises(ValueError, match=r"field 'a' is float64 .* but int64"):
        fl.concat([first, fl.readers.python([{"a": [0.5], "b": ""}])])


def test_zip_keeps_images_and_masks_together(tmp_path):
    stems = ["a", "a-1", "a.b", "b"]
    write(
        tmp_path, [f"images/{stem}.jpg" for stem in stems] + [f"masks/{stem}.PNG" for stem in stems]
    )
    images = fl.open(tmp_path / "images")
    masks = fl.open(tmp_path / "masks", field="mask").select("mask")
    pairs = fl.zip(images, masks, match="stem")
    (batch,) = fl.Loader(pairs, 4, shuffle=True)
    assert [bytes(b)[7:-4] for b in batch["image"]] == [bytes(b)[6:-4] for b in batch["mask"]]
    assert "a-1.jpg" in pairs.source(0) and "a-1.PNG" in pairs.source(0)
    with pytest.raises(fl.DataError, match=r"masks/a-1\.PNG: not an image"):
        pairs.map("mask", fl.image.decode())[0]

    with pytest.raises(fl.DataError, match=r"b\.jpg: the other dataset has no file"):
        fl.zip(images, masks[:-1], match="stem")
    with pytest.raises(ValueError, match="4 and 3 samples"):
        fl.zip(images, masks[:-1])
    with pytest.raises(ValueError, match="two datasets have a field 'image'"):
        fl.zip(images, images)


def test_zip_by_stem_uses_folders_where_names_repeat(tmp_path):
    write(tmp_path, ["x/1/a.jpg", "x/2/a.jpg", "y/1/a.png", "y/2/a.png"])
    masks = fl.open(tmp_path / "y", field="mask").select("mask")[::-1]
    assert bytes(fl.zip(fl.open(tmp_path / "x"), masks, match="stem")[0]["mask"]) == b"y/1/a.png"


def test_mix_keeps_the_ratio_and_exhausts_a_source_before_repeating():
    mixed = fl.mix([counting(130)[30:], counting(30)[:4]], [2, 1], length=30)
    assert [value < 30 for value in values(mixed)].count(True) == 10
    assert all(sum(value < 30 for value in values(mixed[i : i + 3])) == 1 for i in range(28))

    loader = fl.Loader(mixed, 30, shuffle=True)
    seen = collections.Counter(int(v) for _ in range(5) for batch in loader for v in batch["value"])
    assert [seen[value] for value in range(30, 130)] == [1] * 100
    assert sorted(seen[value] for value in range(4)) == [12, 12, 13, 13]
    with pytest.raises(ValueError, match="cannot cache"):
        mixed.cache()


@pytest.mark.parametrize("where", ["memory", "disk"])
def test_cached_samples_are_equal_and_private(where):
    items = [
        {"x": np.arange(i), "y": [i, 0.5], "s": "é" * i, "l": [b"a", b""]} for i in range(1, 5)
    ]
    source = fl.readers.python(items)
    expected = repr(list(source))
    cached = source.cache(where)
    items.clear()
    cached[1]["x"][:] = cached.column("x")[1][:] = 9
    assert repr(list(cached)) == expected


@pytest.mark.parametrize("where", ["memory", "disk"])
@pytest.mark.filterwarnings("ignore::feedline.DataWarning")
def test_a_cache_leaves_bad_samples_to_the_loader(tmp_path, where):
    dataset = fl.open(write(tmp_path, {"a.png": encode(make_image()), "b.png": b""})).map(
        "image", fl.image.decode()
    )
    assert valid_rows(fl.Loader(dataset.cache(where), 2, on_error="skip")) == [0]
    with pytest.raises(ValueError, match="after a random op"):
        dataset.map("image", fl.image.random_flip()).select("image")[:1].cache(where)


def test_the_disk_cache_is_reused_but_never_stale(tmp_path, cache_folder):
    def read(size=8):
        return (
            fl.open(tmp_path)
            .map("image", fl.image.decode(), fl.image.center_crop(size))
            .cache("disk")[0]["image"]
        )

    write(tmp_path, {"a.png": encode(make_image(8, 8))})
    read()
    (entry,) = cache_folder.iterdir()
    inode = entry.stat().st_ino
    assert np.array_equal(read(), make_image(8, 8)) and entry.stat().st_ino == inode
    entry.write_bytes(entry.read_bytes().replace(make_image(8, 8).tobytes(), bytes(192)))
    assert np.array_equal(read(), make_image(8, 8))
    assert read(6).shape == (6, 6, 3)
    write(tmp_path, {"a.png": encode(make_image(8, 8, seed=1))})
    assert np.array_equal(read(), make_image(8, 8, seed=1))
    fl.configure(cache="/dev/null/nowhere")
    assert np.array_equal(read(), make_image(8, 8, seed=1))


def add_noise(sample, rng):
    return {**sample, "noise": rng.random()}


def test_datasets_pickle_as_their_recipe(tmp_path):
    write(tmp_path, {f"{i % 2}/{i}.png": encode(make_image(seed=i)) for i in range(8)})
    size = [9, 11]
    augment = fl.random_apply([fl.image.color_jitter(0.5), fl.image.gaussian_blur(3)], p=0.7)
    photos = fl.open(tmp_path).map("image", fl.image.decode()).cache()
    photos = photos.map("image", fl.image.random_resized_crop(size), augment, to="view").select(
        "view", "label"
    )
    size[0] = 1
    parts = fl.zip(photos, counting(8).rename({"value": "n"})).split([0.5, 0.5], stratify="label")
    dataset = fl.concat([fl.mix(parts, [1, 2])[::-1], parts[1].shard(0, 2)[[1, 0]]]).map(
        add_noise, rng=True
    )

    stored = pickle.dumps(dataset)
    assert len(stored) < 3000
    loaded = pickle.loads(stored)
    assert len(loaded) == len(dataset)
    for i in range(len(dataset)):
        np.testing.assert_equal(loaded.sample(i), dataset.sample(i))


def test_reprs():
    dataset = fl.readers.python([{"image": b"", "label": 1}] * 1200)
    assert (
        repr(dataset) == "<feedline.Dataset: 1,200 samples, image: uint8 (None,), label: int64 ()>"
    )
    assert (
        repr(next(iter(fl.Loader(dataset, 2))))
        == "<feedline.Batch image: list of 2, label: int64 (2,)>"
    )
    assert "epoch 0, step 0 of 600" in repr(fl.Loader(dataset, 2))
    assert repr(fl.image.resize(8, max_size=9)) == (
        "image.resize(8, interpolation='bilinear', max_size=9, antialias=True)"
    )
    assert "file_list (path)" in fl.readers.file.__doc__
