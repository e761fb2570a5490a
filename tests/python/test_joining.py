"""Concat, mix, zip and split lose no sample, confuse no class, and leak nothing."""

import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import feedline as fl
from scenes import coco
from support import counting, values, write
from videos import write_video


def folders(root, *names):
    return fl.open(write(root, [f"{name}/{name}.jpg" for name in names]))


def epochs(dataset, count):
    loader = fl.Loader(dataset, 64)
    return [[int(v) for batch in loader for v in batch["value"]] for _ in range(count)]


@pytest.mark.parametrize("join", [fl.concat, lambda parts: fl.mix(parts, [1, 1, 1])])
def test_classes_are_united_by_name(tmp_path, join):
    names = [("cat", "dog"), ("dog", "fox"), ("ant", "cat")]
    joined = join([folders(tmp_path / str(i), *some) for i, some in enumerate(names)])
    classes = joined.metadata["classes"]
    assert classes == ["cat", "dog", "fox", "ant"]
    assert joined.metadata["class_to_idx"] == {name: i for i, name in enumerate(classes)}
    for sample in pickle.loads(pickle.dumps(joined)):
        assert bytes(sample["image"]).decode()[:3] == classes[sample["label"]]


def test_coco_labels_and_masks_are_united(tmp_path):
    first = coco(tmp_path / "a", pixelwise_masks=True)
    joined = fl.concat([first, coco(tmp_path / "b", ("owl", "cat", "dog"), pixelwise_masks=True)])
    assert joined.metadata["classes"] == [None, "cat", "dog", "fox", "owl"]
    sample = joined[len(first)]
    assert sample["labels"].tolist() == [4, 1, 2]
    assert sample["mask"][[0, 5, 20, 30], [0, 5, 30, 50]].tolist() == [0, 4, 1, 2]


def test_labels_that_were_computed_cannot_be_united(tmp_path):
    parts = [folders(tmp_path / "a", "cat", "dog"), folders(tmp_path / "b", "dog", "fox")]
    one_hot = [part.map("label", fl.array.lookup(np.eye(3))) for part in parts]
    with pytest.raises(fl.OptionError, match="join the datasets first"):
        fl.concat(one_hot)
    assert len(fl.concat([one_hot[0], one_hot[0]])) == 4
    told = {"label": fl.Feature("int64")}
    by_hand = parts[1].map(lambda sample: sample | {"label": sample["label"] + 1}, told)
    assert fl.concat([parts[0], by_hand]).column("label").tolist() == [0, 1, 1, 2]


def twins(root, left, right):
    images = fl.open(write(root / "a", left)).select("image")
    return images, fl.open(write(root / "b", right), field="mask").select("mask")


def names(dataset):
    return [(bytes(s["image"]).decode(), bytes(s["mask"]).decode()) for s in dataset]


@pytest.mark.parametrize(("left", "right"), [("", "_mask"), ("_sat", "_mask"), ("_x", "")])
def test_scanned_folders_pair_by_name(tmp_path, left, right):
    pairs = [(f"{i}{left}.jpg", f"{i}{right}.png") for i in (1, 2, 10, 100)]
    images, masks = twins(tmp_path, *zip(*pairs, strict=True))
    assert sorted(names(fl.zip(images, masks))) == sorted(pairs)


def test_suffixes_are_stripped_and_files_without_a_partner_dropped(tmp_path):
    left = [f"ulm/{i}_leftImg8bit.png" for i in (1, 2, 3)]
    right = [f"ulm/{i}_gtFine_{kind}.png" for i in (1, 3, 4) for kind in ("labelIds", "color")]
    images, masks = twins(tmp_path, left, right)
    strip = ["_leftImg8bit", "_gtFine_labelIds"]
    with pytest.raises(fl.DataError, match=r'2_leftImg8bit\.png.*missing="drop"'):
        fl.zip(images, masks, strip=strip)
    pairs = pickle.loads(pickle.dumps(fl.zip(images, masks, strip=strip, missing="drop")))
    assert names(pairs) == [(left[0], right[0]), (left[2], right[2])]
    with pytest.raises(fl.DataError, match="no file with this stem"):
        fl.zip(images, masks, strip="_other", missing="drop")


def test_names_that_disagree(tmp_path):
    images, masks = twins(tmp_path, ["1.jpg", "2.jpg"], ["10.png", "20.png"])
    with pytest.raises(fl.DataError, match=r'1\.jpg.*match="position"'):
        fl.zip(images, masks)
    with pytest.raises(fl.OptionError, match="match="):
        fl.zip(images, masks[::-1])
    assert names(fl.zip(images, masks, match="position"))[0] == ("1.jpg", "10.png")
    backwards = images.rename({"image": "mask"})[::-1]
    assert names(fl.zip(images, backwards))[0] == ("1.jpg", "2.jpg")


@given(st.lists(st.integers(1, 12), min_size=3, max_size=3), st.integers(3, 30), st.integers(4, 30))
def test_a_mix_of_a_mix_draws_every_sample(sizes, inner_length, outer_length):
    ends = np.cumsum([0, *sizes])
    a, b, c = (counting(ends[-1])[ends[i] : ends[i + 1]] for i in range(3))
    nested = fl.mix([fl.mix([a, b], [1, 1], inner_length), c], [1, 1], outer_length)
    drawn = {nested.sample(i, epoch=e)["value"] for e in range(40) for i in range(len(nested))}
    assert drawn == set(range(ends[-1]))


def test_a_mix_of_many_takes_the_turns_that_its_rule_gives():
    quotas = np.random.default_rng(0).integers(1, 9, 200)
    everything = counting(200)
    mixed = fl.mix([everything[i : i + 1] for i in range(200)], quotas, int(quotas.sum()))
    free, expected = list(range(len(mixed))), {}
    for part, quota in enumerate(quotas):
        own = [
            p for i, p in enumerate(free) if (i + 1) * quota // len(free) > i * quota // len(free)
        ]
        expected |= dict.fromkeys(own, part)
        free = [place for place in free if place not in own]
    assert values(mixed) == [expected[place] for place in range(len(mixed))]


def test_removing_samples_one_by_one():
    dataset, expected = counting(500), list(range(500))
    for k in np.random.default_rng(0).integers(0, 100, 400):
        dataset = fl.concat([dataset[:k], dataset[k + 1 :]])
        del expected[k]
    assert fl.Loader(dataset, 4).state_dict()["dataset_size"] == 100
    assert values(pickle.loads(pickle.dumps(dataset))) == expected


def test_views_that_reach_one_dataset_by_many_paths(tmp_path):
    dataset = folders(tmp_path, "cat", "dog")
    for _ in range(60):
        dataset = fl.concat([dataset[[1]], dataset[[0]]])
    assert pickle.loads(pickle.dumps(dataset.cache("disk"))).column("label").tolist() == [0, 1]


def test_concat_in_a_long_loop():
    parts = counting(5000)
    dataset = parts[:0]
    for i in range(5000):
        dataset = fl.concat([dataset, parts[i : i + 1]])
    assert values(pickle.loads(pickle.dumps(dataset))) == list(range(5000))


def test_views_nest_up_to_a_limit():
    dataset = counting(3000)
    for _ in range(2000):
        dataset = dataset[1:]
    assert epochs(pickle.loads(pickle.dumps(dataset)), 1) == [list(range(2000, 3000))]
    with pytest.raises(fl.OptionError, match="at most 2000 deep"):
        dataset[1:]


def test_a_mix_refuses_a_later_split():
    mixed = fl.mix([counting(10), counting(40)[10:]], [1, 1])
    for dataset in (mixed, mixed[5:].map(dict), fl.concat([counting(3), mixed])):
        with pytest.raises(fl.OptionError, match=r"overlap.*group=False"):
            dataset.split([0.5, 0.5])
    assert list(map(len, mixed.split([0.5, 0.5], group=False))) == [20, 20]


def test_repeated_samples_stay_on_one_side():
    once = counting(50)
    for dataset in (fl.concat([once, once]), once[list(range(50)) * 2]):
        train, test = dataset.split([0.8, 0.2])
        assert (len(train), len(test)) == (80, 20)
        assert not set(values(train)) & set(values(test))


def test_a_file_that_is_opened_or_listed_twice_stays_on_one_side(tmp_path):
    files = [f"a/{i}.jpg" for i in range(30)]
    write(tmp_path, files)
    write(tmp_path, {"list.txt": "".join(f"{name} 0\n" for name in files * 2).encode()})
    opened_twice = fl.concat([fl.open(tmp_path / "a"), fl.open(tmp_path / "a")])
    for dataset in (opened_twice, fl.open(tmp_path / "list.txt")):
        train, test = ({bytes(s["image"]) for s in part} for part in dataset.split([0.5, 0.5]))
        assert (len(train), len(test), train & test) == (15, 15, set())


def test_clips_and_frame_sequences_are_split_by_file(tmp_path):
    video = write_video(tmp_path / "a.mp4", 8).read_bytes()
    write(tmp_path / "videos", {f"{name}/{name}.mp4": video for name in "abcde"})
    write(tmp_path / "frames", [f"{name}/{i}.jpg" for name in "abcde" for i in range(8)])
    for kind in ("videos", "frames"):
        clips = fl.open(tmp_path / kind, sequence_length=2).select("label")
        train, test = (set(part.column("label")) for part in clips.split([0.8, 0.2]))
        assert (len(train), len(test), train & test) == (4, 1, set())
    with pytest.raises(fl.OptionError, match="group=False"):
        fl.open(tmp_path / "a.mp4", sequence_length=2).split([0.5, 0.5])


@given(st.lists(st.integers(0, 30), min_size=40, max_size=200), st.integers(0, 9), st.booleans())
def test_groups_stay_together(speakers, seed, by_field):
    speakers = [0, 1, 2, *speakers]
    samples = [{"value": i, "speaker": f"s{who}"} for i, who in enumerate(speakers)]
    dataset = fl.readers.python(samples)
    fractions = [0.7, 0.2, 0.1]
    parts = dataset.split(fractions, seed, group="speaker" if by_field else np.array(speakers))
    sides = [set(part.column("speaker")) for part in parts]
    assert all(sides)
    assert sum(map(len, sides)) == len(set(speakers))
    assert sorted(v for part in parts for v in values(part)) == list(range(len(dataset)))
    for part, fraction in zip(parts, fractions, strict=True):
        assert abs(len(part) - fraction * len(dataset)) <= 2 * max(Counter(speakers).values())
    assert values(pickle.loads(pickle.dumps(parts[1]))) == values(parts[1])


def test_groups_and_strata_together():
    dataset = fl.readers.python([{"patient": i // 3, "ill": i < 30} for i in range(150)])
    train, test = dataset.split([0.8, 0.2], stratify="ill", group="patient")
    assert (train.column("ill").sum(), test.column("ill").sum(), len(test)) == (24, 6, 30)


@pytest.mark.parametrize("change", ["add", "remove", "rename"])
def test_a_pickled_split_refuses_other_files(tmp_path, change):
    stored = pickle.dumps(
        fl.open(write(tmp_path, [f"a/{i}.jpg" for i in range(10)])).split([0.5, 0.5])
    )
    if change != "remove":
        write(tmp_path, ["a/new.jpg"])
    if change != "add":
        (tmp_path / "a/3.jpg").unlink()
    with pytest.raises(fl.DataError, match="added, removed or renamed"):
        pickle.loads(stored)


def test_a_pickle_holds_every_argument(tmp_path):
    stored = pickle.dumps(coco(tmp_path).map("image", fl.image.decode(), fl.image.resize(4)))
    for name in ("coco", "size_threshold", "orient", "antialias", "flip_pairs"):
        assert name.encode() in stored
