"""Random compositions of views and ops, against a plain Python model."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import feedline as fl
from feedline import array, image
from scenes import LEVELS, assert_on_objects, coco
from support import counting, values

numbers = st.integers(0, 2**16)
views = st.lists(
    st.tuples(
        st.sampled_from(
            ["slice", "indices", "drop", "concat", "twice", "mix", "cache", "function"]
        ),
        numbers,
    ),
    max_size=6,
)


def compose(steps):
    """A dataset, the values that it holds, and whether a mix hides their order."""
    pool = counting(200)
    dataset, model, is_mixed = pool[:12], list(range(12)), False
    for place, (step, number) in enumerate(steps, 1):
        size, fresh = len(dataset), slice(20 * place, 20 * place + 1 + number % 9)
        if step == "slice" and not is_mixed:
            key = slice(number % size, None, number % 3 - 1 or 2)
            dataset, model = dataset[key], model[key]
        elif step == "indices" and not is_mixed:
            key = np.random.default_rng(number).integers(0, size, size)
            dataset, model = dataset[key], [model[i] for i in key]
        elif step == "drop" and not is_mixed and size > 1:
            k = number % size
            dataset, model = fl.concat([dataset[:k], dataset[k + 1 :]]), model[:k] + model[k + 1 :]
        elif step == "concat":
            dataset, model = fl.concat([pool[fresh], dataset]), values(pool[fresh]) + model
        elif step == "twice":
            dataset, model = fl.concat([dataset, dataset]), model * 2
        elif step == "mix":
            dataset = fl.mix([dataset, pool[fresh]], [3, 1], size + 4 + number % 5)
            model, is_mixed = model + values(pool[fresh]), True
        elif step == "cache" and not is_mixed:
            dataset = dataset.cache()
        elif step == "function":
            dataset = dataset.map(dict)
    return dataset, model, is_mixed


def drawn(dataset, epochs):
    return [int(dataset.sample(i, epoch=e)["value"]) for e in epochs for i in range(len(dataset))]


@given(views)
def test_each_sample_is_reached_and_a_pickle_gives_the_same(steps):
    dataset, model, is_mixed = compose(steps)
    if is_mixed:
        assert set(drawn(dataset, range(40))) == set(model)
    else:
        assert drawn(dataset, [0]) == drawn(dataset, [7]) == model
    assert drawn(pickle.loads(pickle.dumps(dataset)), [3]) == drawn(dataset, [3])


@given(views, numbers)
def test_splits_are_disjoint_in_every_epoch_or_refused(steps, seed):
    dataset, model, is_mixed = compose(steps)
    if is_mixed or (len(set(model)) == 1 and len(model) > 1):
        with pytest.raises(fl.OptionError, match="group=False"):
            dataset.split([0.7, 0.3], seed)
        return
    train, test = dataset.split([0.7, 0.3], seed)
    assert not set(drawn(train, range(3))) & set(drawn(test, range(3)))
    assert sorted(values(train) + values(test)) == sorted(model)


STEPS = {
    "crop": lambda ds, _: ds.map("image", image.random_crop(28, pad_if_needed=True)),
    "pad": lambda ds, _: ds.map("image", image.pad([1, 2, 3, 4])),
    "mirror": lambda ds, _: ds.map("image", image.random_flip()),
    "maybe": lambda ds, _: ds.map("image", fl.random_apply([array.add(0), image.center_crop(30)])),
    "upside down": lambda ds, _: ds.map("image", image.random_flip(vertical=True)),
    "shift labels": lambda ds, _: ds.map("labels", array.add(2)),
    "cast boxes": lambda ds, _: ds.map("boxes", array.cast("float64"), array.cast("float32")),
    "function": lambda ds, _: ds.map(dict),
    "reverse": lambda ds, _: ds[::-1],
    "rename": lambda ds, _: ds.rename({"image": "x"}).map("x", image.pad(1)).rename({"x": "image"}),
    "concat": lambda ds, other: fl.concat([other, ds]),
    "mix": lambda ds, other: fl.mix([ds, other], [1, 1], 6),
    "pickle": lambda ds, _: pickle.loads(pickle.dumps(ds)),
}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    def source(names, orientation):
        options = {"orientation": orientation, "instance_masks": True, "count": 3}
        return coco(tmp_path_factory.mktemp("coco"), names, **options)

    return source(("cat", "dog", "fox"), 6), source(("owl", "fox", "cat"), 1)


@given(st.lists(st.sampled_from(list(STEPS)), max_size=6), numbers)
def test_a_box_stays_on_its_object_and_a_class_keeps_its_name(sources, steps, seed):
    dataset, other = (source.map("image", image.decode("gray")) for source in sources)
    for step in steps:
        dataset = STEPS[step](dataset, other)
    classes = dataset.metadata["classes"]
    for index in range(len(dataset)):
        sample = dataset.sample(index, seed, seed % 5)
        assert_on_objects(sample, classes)
        for mask, label in zip(sample["instance_masks"], sample["labels"], strict=True):
            assert np.array_equal(mask, sample["image"][..., 0] == LEVELS[classes[label]])
