"""What Python sources and functions may return and offer, and how often they run."""

import collections
import pickle
import random

import jax
import numpy as np
import pytest
import torch

import feedline as fl
from images import encode, make_image
from support import counting, run_python, write

calls = collections.Counter()


class Counted:
    def __init__(self, offset=0):
        self.offset = offset

    def __len__(self):
        return 150

    def __getitem__(self, index):
        calls["source"] += 1
        return {"x": np.full(index % 3 + 1, index + self.offset), "y": index}


def doubled(sample):
    calls["doubled"] += 1
    return {**sample, "x": 2 * sample["x"]}


def negated(value):
    calls["negated"] += 1
    return -value


def chain(offset=0):
    calls.clear()
    return fl.readers.python(Counted(offset)).map(doubled).map("y", negated).select("y", "x")


def test_inference_runs_each_function_once_and_unpickling_not_at_all():
    dataset = chain().map(lambda sample: sample)[::2].map("x", fl.array.add(1))
    assert calls == {"source": 100, "doubled": 100, "negated": 100}
    assert dataset[2]["x"].tolist() == [9, 9]

    stored = pickle.dumps(chain())
    calls.clear()
    copy = pickle.loads(stored)
    assert not calls and pickle.loads(pickle.dumps(copy)).schema == copy.schema
    assert len(list(fl.Loader(copy, 50, prefetch=1, sampler=lambda e: range(150 * (e == 0))))) == 3
    assert calls == {"source": 150, "doubled": 150, "negated": 150}
    assert copy.schema == chain().schema


def test_inference_keeps_what_fits_its_budget(monkeypatch):
    monkeypatch.setattr("feedline._probes._BUDGET_BYTES", 80 * 4200)
    calls.clear()
    fl.readers.python(Counted()).map(doubled)
    assert 100 < calls["source"] < 130


def test_one_sample_is_enough_if_every_field_is_declared():
    calls.clear()
    fields = {"x": fl.Feature("int64", (None,)), "y": fl.Feature("int64")}
    fl.readers.python(Counted(), fields).map(doubled, fields)
    assert calls == {"source": 1, "doubled": 1}


def test_a_source_that_changes_after_inference_is_read_afresh():
    source = Counted()
    dataset = fl.readers.python(source).map(doubled)
    source.offset = 5
    assert dataset[0]["x"] == 10 == next(iter(fl.Loader(dataset, 1)))["x"][0]


def test_a_key_lets_the_disk_cache_outlive_its_functions():
    def runs(offset=0, **key):
        dataset = chain(offset)
        calls.clear()
        assert dataset.cache("disk", **key)[140]["x"].tolist() == [280 + 2 * offset] * 3
        return calls["doubled"]

    assert [runs(), runs()] == [150, 150]
    assert [runs(key="a"), runs(key="a"), runs(key="b"), runs(1, key="a")] == [150, 0, 150, 150]
    numbers = counting(3)
    assert numbers.map("value", abs).cache("disk", key="a")[2]["value"] == 2
    assert numbers.map("value", negated).cache("disk", key="a")[2]["value"] == -2
    with pytest.raises(fl.OptionError, match="key is for"):
        numbers.cache(key="a")


def test_a_key_does_not_vouch_for_the_files(tmp_path):
    def first_byte():
        return fl.open(tmp_path).map("image", lambda file: file[:1]).cache("disk", key="a")[0]

    write(tmp_path, {"a.jpg": b"a"})
    assert bytes(first_byte()["image"]) == b"a"
    write(tmp_path, {"a.jpg": b"bb"})
    assert bytes(first_byte()["image"]) == b"b"


def test_nested_items_become_fields():
    target = {"boxes": torch.ones(2, 4, requires_grad=True), "more": {"id": 7}}
    dataset = fl.readers.python([(("a", 1), target)], fields=["pair", "target"])
    assert list(dataset.schema) == ["pair.0", "pair.1", "target.boxes", "target.more.id"]
    assert (dataset[0]["pair.1"], dataset[0]["target.more.id"]) == (1, 7)
    with pytest.raises(fl.OptionError, match=r"two fields named 'a\.b'"):
        fl.readers.python([{"a.b": 1, "a": {"b": 2}}])
    circle = {}
    circle["a"] = circle
    with pytest.raises(fl.OptionError, match="nested more than"):
        fl.readers.python([circle])


ROWS = [
    {"chat": [], "ragged": [[1], [2]], "info": {"a": 1}, "text": None, "ids": [1, 2], "n": None},
    {"chat": [{"é": None}], "ragged": [[1], []], "info": "b", "text": "t", "ids": None, "n": 3},
    {"chat": None, "ragged": [[3]], "info": [1, 2], "text": "", "ids": [3, 4], "n": 4},
]


def as_lists(value):
    if isinstance(value, list):
        return list(map(as_lists, value))
    return value.tolist() if hasattr(value, "tolist") else value


@pytest.mark.parametrize(
    "view",
    [
        lambda ds: ds,
        lambda ds: ds.map(lambda sample: sample),
        lambda ds: ds.map(lambda sample: sample, parallel="processes"),
        lambda ds: ds.map("info", lambda value: value).map("ids", lambda value: value),
        lambda ds: ds.cache("memory"),
        lambda ds: ds.cache("disk"),
        lambda ds: pickle.loads(pickle.dumps(ds)),
    ],
)
def test_none_and_json_survive(view):
    dataset = view(fl.readers.python(ROWS, {"info": fl.Feature("json")}))
    assert [str(f.dtype) for f in dataset.schema.values()] == [*["json"] * 3, "str", "int64", "any"]
    for output in ("numpy", "torch", "jax"):
        (batch,) = fl.Loader(dataset, 3, output=output)
        for name, column in batch.to("cpu").items():
            assert as_lists(column) == [row[name] for row in ROWS]


def test_json_stays_json_under_another_name_and_until_it_is_computed_into_something():
    dataset = fl.readers.python([{"a": {"k": 1}}], {"a": fl.Feature("json")})
    mapped = dataset.map(lambda s: {"b": s["a"], "a": s["a"] | {"l": 2}, "c": {"k": 3}})
    assert mapped[0] == {"b": {"k": 1}, "a": {"k": 1, "l": 2}, "c.k": 3}
    assert dataset.map("a", lambda a: np.arange(a["k"])).schema["a"].dtype == np.int64
    assert dataset.map("a", str).schema["a"].dtype == "str"
    with pytest.raises(fl.OptionError, match=r"field 'a' must be .*JSON"):
        dataset.map("a", lambda a: [{"k": object()}])


def test_a_late_none_fits_only_a_field_that_is_not_fixed():
    dataset = fl.readers.python([{"text": "a", "n": 1}] * 100 + [{"text": None, "n": None}])
    assert dataset.select("text")[100] == {"text": None}
    with pytest.raises(fl.DataError, match="sample 100: field 'n' is none"):
        dataset[100]


def test_a_function_of_one_value_among_ops():
    photos = fl.readers.python([{"image": encode(make_image(20, 30)), "label": 1}] * 4)
    decode, crop = fl.image.decode(), fl.image.center_crop(8)
    expected = 255 - photos.map("image", decode, crop)[0]["image"]
    mapped = photos.map("image", decode, [lambda pixels: 255 - pixels], crop, to="dark")
    assert np.array_equal(mapped[0]["dark"], expected)
    assert np.array_equal(mapped[0]["image"], photos[0]["image"])

    def in_place(pixels):
        pixels[:] = 0
        return pixels

    both = photos.map("image", decode).map("image", in_place, to="black")
    assert both[0]["image"].any() and not both[0]["black"].any()

    dataset = counting(200).map("value", negated, to="minus")
    calls.clear()
    assert dataset.column("value").sum() == 19900 and not calls

    noisy = counting(4)
    for name in "ab":
        noisy = noisy.map("value", lambda _, rng: rng.random(), rng=True, to=name)
    assert len({*noisy.column("a"), *noisy.column("b")}) == 8
    with pytest.raises(fl.OptionError, match="an op must be"):
        photos.map("image", fl.image.decode)


def test_boxes_do_not_stay_behind_a_function_that_resizes():
    item = {"image": make_image(20, 30), "boxes": np.float32([[1, 2, 3, 4]])}
    dataset = fl.readers.python(
        [item], {"boxes": fl.Feature("float32", (None, 4), box_format="xywh")}
    )
    flipped = dataset.map("image", np.invert, fl.image.random_flip(p=1), boxes="boxes")
    assert flipped[0]["boxes"].tolist() == [[26, 2, 3, 4]]
    with pytest.raises(fl.OptionError, match="cannot follow"):
        flipped.map("image", lambda pixels: pixels[::2])[0]


class Named(list):
    def __init__(self, name, classes):
        super().__init__({"label": i} for i in range(2))
        self.fingerprint = name
        self.metadata = {"classes": classes, "helper": random.Random()}

    def source(self, index):
        return f"{self.fingerprint}/{index}"


def test_a_source_offers_places_metadata_and_a_fingerprint():
    a, b = (
        fl.readers.python(Named("a", ["cat", "dog"])),
        fl.readers.python(Named("b", ["dog", "ox"])),
    )
    assert (a[::-1].source(0), a.metadata) == ("a/1", {"classes": ["cat", "dog"]})
    both = fl.concat([a, b])
    assert both.metadata["classes"] == ["cat", "dog", "ox"]
    assert both.column("label").tolist() == [0, 1, 1, 2]
    with pytest.raises(fl.OptionError, match="another dataset"):
        fl.Loader(b, 1).load_state_dict(fl.Loader(a, 1).state_dict())


def test_a_state_that_was_stored_without_a_sources_fingerprint_loads():
    state = fl.Loader(fl.readers.python([{"label": 0}] * 2)[::-1], 1).state_dict()
    loader = fl.Loader(fl.readers.python(Named("a", ["cat", "dog"]))[::-1], 1)
    loader.load_state_dict(state | {"position": 0, "epoch": 3})
    assert loader.epoch == 3


def test_a_format_in_python(tmp_path):
    """In a process of its own, since what it registers cannot be taken back."""
    files = {
        f"{split}/{n}.lines": f"#lines\n{split}\n{n}" for split in ("train", "val") for n in "ab"
    }
    write(tmp_path, {name: text.encode() for name, text in files.items()} | {"p/a.jpg": b"\xff"})
    code = """
        import pickle
        from pathlib import Path
        os.chdir(sys.argv[1])

        def open_lines(path, upper=False, processes=False):
            paths = [path] if isinstance(path, str) else path
            paths = sorted(Path(path).iterdir()) if Path(paths[0]).is_dir() else paths
            lines = [line for p in paths for line in Path(p).read_text().split()[1:]]
            items = [{"text": line.upper() if upper else line} for line in lines]
            if not processes:
                return items
            return fl.open(items).map(lambda _: {"pid": os.getpid()}, parallel="processes")

        def is_lines(path):
            return Path(path).read_text().startswith("#lines")

        fl.register_format("lines", open=open_lines, detect=is_lines)
        one = fl.open("train/a.lines", upper=True)
        assert pickle.loads(pickle.dumps(one[1:]))[0] == {"text": "A"}
        assert one.source(1).endswith("train/a.lines, sample 1")
        assert fl.readers.lines("val/*").column("text") == ["val", "a", "val", "b"]
        assert fl.open(".", "lines", split="val").column("text") == ["val", "a", "val", "b"]
        assert "image" in fl.open("p").schema
        (batch,) = fl.Loader(fl.open("val/a.lines", processes=True)[:2], 2)
        assert os.getpid() not in batch["pid"]
        for wrong in [
            lambda: fl.open("val/a.lines", uper=True),
            lambda: fl.register_format("csv", open=open_lines),
            lambda: fl.Loader(fl.open("val/b.lines")).load_state_dict(fl.Loader(one).state_dict()),
        ]:
            try:
                wrong()
            except fl.OptionError as error:
                print(error)
    """
    unknown, taken, other = run_python(code, tmp_path).splitlines()
    assert "did you mean 'upper'" in unknown and "already" in taken and "another dataset" in other


def test_a_batch_is_a_tree_for_jax():
    (batch,) = fl.Loader(counting(3), 4, last_batch="pad")
    moved = jax.device_put(batch)
    assert isinstance(moved, fl.Batch) and isinstance(moved.valid, jax.Array)
    assert jax.jit(lambda b: (b["value"] + b.index + 1) @ b.valid)(moved) == 9
    assert isinstance(batch.to(jax.devices()[0]).index, jax.Array)
