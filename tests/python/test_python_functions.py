"""The python reader, and `map` with a function."""

import collections
import gc
import traceback
import weakref

import ml_dtypes
import numpy as np
import pytest
import torch
from PIL import Image

import feedline as fl
from images import make_image
from support import counting, valid_rows


def test_the_schema_is_inferred():
    def item(i):
        return {
            "fixed": np.ones((2, 3), ">f4").T,
            "ragged": np.ones((i, 3), np.int16),
            "bytes": b"ab",
            "text": "é",
            "words": ["a"] * i,
            "flag": True,
            "number": 0.5 if i else 1,
            "half": np.ones(2, ml_dtypes.bfloat16),
        }

    dataset = fl.open([item(i) for i in range(3)])
    assert dataset.schema == {
        "fixed": fl.Feature("float32", (3, 2)),
        "ragged": fl.Feature("int16", (None, 3)),
        "bytes": fl.Feature("uint8", (None,)),
        "text": fl.Feature("str"),
        "words": fl.Feature("str", (None,)),
        "flag": fl.Feature(bool),
        "number": fl.Feature("float64"),
        "half": fl.Feature("bfloat16", 2),
    }
    (batch,) = fl.Loader(dataset, 3)
    assert (batch["text"], batch["words"]) == (["é"] * 3, [[], ["a"], ["a", "a"]])
    assert batch["number"].tolist() == [1, 0.5, 0.5]
    assert batch["fixed"].sum() == 18 and batch["half"].astype(float).sum() == 6


def test_torch_style_datasets():
    pairs = [(Image.fromarray(make_image()), torch.tensor(3))]
    assert list(fl.readers.python(pairs).schema) == ["0", "1"]
    sample = fl.readers.python(pairs, fields=["image", "label"])[0]
    assert np.array_equal(sample["image"], make_image()) and sample["label"] == 3
    assert fl.readers.python([collections.namedtuple("Point", "x y")(1, 2)])[0] == {"x": 1, "y": 2}
    assert fl.open(np.eye(2))[1]["data"].tolist() == [0, 1]


def test_a_late_misfit_names_the_sample_and_the_cure():
    items = [{"x": [1, 2], "y": 1}] * 100 + [
        {"x": [1], "y": 1},
        {"x": [1, 2]},
        {"x": [1, 2], "y": 0.5},
    ]
    for index, message in [
        (100, r"'x' is int64 \(1,\).*as None"),
        (101, "'y' is missing.*default"),
        (102, "cannot hold 0.5"),
    ]:
        with pytest.raises(fl.DataError, match=f"sample {index}: .*{message}"):
            fl.readers.python(items)[index]
    features = {"x": fl.Feature("int8", (None,)), "y": fl.Feature("float32", default=-1)}
    assert fl.readers.python(items, features)[100:].column("y").tolist() == [1, -1, 0.5]


def test_untouched_fields_keep_their_form():
    dataset = fl.readers.python([{"file": b"ab", "n": 1}]).map(
        lambda s: {**s, "pair": [s["n"]] * 2}
    )
    assert (dataset.schema["file"].shape, dataset.schema["pair"].shape) == ((None,), (2,))


def test_generators_are_keyed_like_native_ops():
    dataset = counting(20).map(lambda s, rng: {"a": rng.random()}, rng=True)
    dataset = dataset.map(lambda s, rng: {**s, "b": rng.random()}, rng=True)

    def epochs(**options):
        loader = fl.Loader(dataset, 20, **options)
        return [x for _ in range(2) for batch in loader for x in [*batch["a"], *batch["b"]]]

    assert epochs(num_threads=1) == epochs(num_threads=8) != epochs(seed=1)
    assert len(set(epochs())) == 80 and epochs()[3] == dataset.sample(3)["a"]


@pytest.mark.filterwarnings("ignore::feedline.DataWarning")
def test_exceptions_arrive_with_their_traceback_and_only_bad_data_is_skipped():
    def failing_at_150(error):
        def the_culprit(sample):
            if sample["value"] == 150:
                raise error
            return sample

        return fl.Loader(counting(200).map(the_culprit), 16, on_error="skip")

    with pytest.raises(KeyError, match="oops") as caught:
        list(failing_at_150(KeyError("oops")))
    report = "".join(traceback.format_exception(caught.value))
    assert "the_culprit" in report and "sample 150" in report
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(failing_at_150(StopIteration()))

    loader = failing_at_150(fl.DataError("unusable"))
    assert len(valid_rows(loader)) == 199
    assert loader.errors == [(150, 0, "sample 150: unusable")]


def test_values_that_no_tensor_holds():
    for value in (object(), {1, 2}, [b"a", 1]):
        with pytest.raises(fl.OptionError, match="field 'x' must be"):
            counting(1).map(lambda _, value=value: {"x": value})
    with pytest.raises(fl.OptionError, match="a dict of fields"):
        counting(1).map(lambda _: None)


def test_a_cycle_through_a_function_is_collected():
    class Trainer:
        def __init__(self):
            self.loader = fl.Loader(counting(500).map(self.step)[::2], 2, sampler=self.order)

        def step(self, sample):
            return sample

        def order(self, epoch):
            return range(4)

    trainer = Trainer()
    gc.collect()
    assert valid_rows(trainer.loader) == [0, 1, 2, 3]
    trainer.loader.close()
    reference = weakref.ref(trainer)
    del trainer
    gc.collect()
    assert reference() is None
