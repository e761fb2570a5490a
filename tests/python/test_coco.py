import gzip
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as rle
from pycocotools.coco import COCO

import feedline as fl
from images import encode, make_image
from support import write

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

MASKS = {"polygon_masks": True, "pixelwise_masks": True, "instance_masks": True}


def image(id, name="a.png", **more):
    return {"id": id, "file_name": name, "height": 5, "width": 7, **more}


def thing(image_id=1, category_id=11, **more):
    return {"id": 9, "image_id": image_id, "category_id": category_id, "bbox": [1, 2, 3, 2], **more}


def document(*annotations, images=None, **more):
    return {
        "annotations": annotations,
        "images": images or [image(1)],
        "categories": [{"id": id, "name": f"c{id}"} for id in (24, 11, 20)],
        **more,
    }


@pytest.fixture
def opened(tmp_path):
    write(tmp_path, {name: encode(make_image(5, 7)) for name in ("a.png", "b.png", "d/é.png")})

    def open_document(contents, **options):
        text = contents if isinstance(contents, bytes) else json.dumps(contents).encode()
        return fl.readers.coco(write(tmp_path, {"a.json": text}) / "a.json", **options)

    return open_document


@pytest.mark.parametrize(
    "name",
    ["mmpose/test_coco"]
    + [
        f"datumaro/annotations/{kind}_{split}"
        for kind in ("instances", "person_keypoints", "stuff", "image_info")
        for split in ("train", "val")
    ],
)
def test_real_files_equal_pycocotools(data, name):
    path = data / f"coco/{name}.json"
    reference = COCO(path)
    labels = {category["id"]: n + 1 for n, category in enumerate(reference.dataset["categories"])}
    dataset = fl.open(path, keypoints=True, size_threshold=0, **MASKS)
    assert dataset.column("image_id").tolist() == sorted(reference.imgs)
    for index, sample in enumerate(dataset):
        assert dataset.source(index).endswith(reference.imgs[sample["image_id"]]["file_name"])
        objects = reference.imgToAnns[sample["image_id"]]
        assert sample["boxes"].tolist() == np.float32([o["bbox"] for o in objects]).tolist()
        assert sample["labels"].tolist() == [labels[o["category_id"]] for o in objects]
        assert sample["iscrowd"].tolist() == [o["iscrowd"] for o in objects]
        filled = np.zeros_like(sample["mask"])
        for number, one in enumerate(objects):
            mask = reference.annToMask(one) if one["segmentation"] else np.zeros_like(filled)
            assert np.array_equal(sample["instance_masks"][number], mask)
            filled[mask == 1] = labels[one["category_id"]]
            assert sample["keypoints"][number].ravel().tolist() == one.get("keypoints", [])
            rows = sample["polygons"][sample["polygons"][:, 0] == number]
            outlines = [sample["vertices"][a:b].ravel().tolist() for _, a, b in rows]
            given = one["segmentation"] if isinstance(one["segmentation"], list) else []
            assert outlines == [np.float32(polygon).tolist() for polygon in given]
        assert np.array_equal(sample["mask"], filled)


def test_the_other_real_files(data):
    folder = data / "coco/datumaro/annotations"
    captions = [a["caption"] for a in COCO(folder / "captions_val.json").anns.values()]
    assert fl.open(folder / "captions_val.json")[0]["captions"] == captions
    panoptic = fl.open(folder / "panoptic_val.json")[0]
    assert panoptic["boxes"].tolist() == [[0, 0, 1, 9], [2, 0, 1, 9]]
    with pytest.raises(fl.DataError, match="masks lie in PNG files"):
        fl.open(folder / "panoptic_val.json", instance_masks=True)
    with pytest.raises(fl.DataError, match=r"annotations\[0\] \(id 1\): .*whole image"):
        fl.open(folder / "labels_val.json")
    for path in (data / "coco/cocoapi_results").iterdir():
        with pytest.raises(fl.DataError, match="a model's results"):
            fl.open(path)
    poses = fl.open(data / "coco/mmpose/test_coco.json").metadata
    assert poses["flip_pairs"] == [[n, n + 1] for n in range(1, 17, 2)]


def test_random_polygons_and_run_lengths_equal_pycocotools(opened):
    rng = np.random.default_rng(0)
    shapes = [
        [
            rng.uniform(-9, 60, 2 * rng.integers(3, 9)).round(n % 3).tolist()
            for _ in range(1 + n % 2)
        ]
        for n in range(2000)
    ]
    expected = [rle.decode(rle.merge(rle.frPyObjects(shape, 37, 50))) for shape in shapes]
    for mask in expected[:200]:
        counts = rle.encode(np.asfortranarray(mask))["counts"].decode()
        shapes.append({"size": [37, 50], "counts": counts})
    things = [thing(segmentation=shape) for shape in shapes]
    dataset = opened(document(*things, images=[image(1, height=37, width=50)]), **MASKS)
    assert np.array_equal(dataset[0]["instance_masks"], expected + expected[:200])


def test_options(opened):
    things = [thing(2), thing(2, 24, iscrowd=1), thing(2, 20, bbox=[0, 0, 0.05, 3])]
    contents = document(*things, images=[image(2), image(1, "b.png")])
    dataset = opened(contents)
    assert [labels.tolist() for labels in dataset.column("labels")] == [[], [1, 3]]
    assert dataset[0]["boxes"].shape == (0, 4)
    assert dataset.metadata["classes"] == [None, "c11", "c20", "c24"]
    assert dataset.metadata["category_ids"] == [None, 11, 20, 24]
    assert pickle.loads(pickle.dumps(dataset))[1]["iscrowd"].tolist() == [False, True]

    def last(field, **options):
        return opened(contents, **options)[-1][field].tolist()

    assert last("labels", avoid_class_remapping=True, size_threshold=0) == [11, 24, 20]
    assert last("labels", include_iscrowd=False) == [1]
    assert last("boxes", ltrb=True)[0] == [1, 2, 4, 4]
    assert last("boxes", ratio=True)[0] == pytest.approx([1 / 7, 2 / 5, 3 / 7, 2 / 5])
    assert opened(contents, ltrb=True, ratio=True).schema["boxes"].box_format == "xyxy_ratio"
    assert opened(contents, skip_empty=True).column("image_id").tolist() == [2]
    chosen = opened(contents, images=["a.png", "b.png", "a.png"])
    assert chosen.column("image_id").tolist() == [2, 1, 2]
    with pytest.raises(ValueError, match=r"c\.png"):
        opened(contents, images=["c.png"])


def test_ids_are_handed_back(opened):
    def objects(images, *references):
        dataset = opened(document(*map(thing, references), images=list(map(image, images))))
        return [(sample["image_id"], len(sample["boxes"])) for sample in dataset]

    assert objects([10, 7], "7", 7.0) == [(7, 2), (10, 0)]
    assert objects(["x", "10", "7"], 7, "x") == [("7", 1), ("10", 0), ("x", 1)]
    assert objects(["7", 7], "7") == [("7", 0), ("7", 1)]
    assert objects([2**64], 2**64) == [(str(2**64), 1)]


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b", ", b",\r\n\t") + b"\n",
        gzip.compress,
        lambda text: text.replace(b'"bbox"', b'"area": NaN, "iscrowd": null, "bbox"'),
        lambda text: b'{"info": null, ' + text[1:].replace(b"d/", b"d\\\\"),
        lambda text: text.replace(b"[1, 2, 3, 2]", b'["1", 2.0, 3e0, "2.0"]'),
        lambda text: text.replace(b'"file_name": "', b'"coco_url": "http://x/'),
    ],
)
def test_files_as_people_save_them(opened, rewrite, tmp_path):
    text = json.dumps(document(thing(), images=[image(1, "d/é.png")])).encode()
    sample = opened(rewrite(text))[0]
    assert sample["boxes"].tolist() == [[1, 2, 3, 2]] and sample["labels"].tolist() == [1]
    assert len(fl.open(tmp_path / "a.json")) == 1


def test_without_annotations(opened):
    assert opened({"images": [image(1)]}, **MASKS)[0]["instance_masks"].shape == (0, 5, 7)
    assert len(opened(document(thing(5)), skip_orphans=True)[0]["boxes"]) == 0


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (document(thing(), thing(5)), r"annotations\[1\] \(id 9\): its image 5 is not listed"),
        (document(thing(1, 3)), "its category 3 is not listed"),
        (document(thing(bbox=[1, 2, 3])), r"\(id 9\): bbox: it has 3 numbers"),
        (document(thing(bbox=[1, 2, 3, float("nan")])), r"\(id 9\): bbox: NaN is not a finite"),
        (document(thing(bbox=[1, 2, -float("inf"), 2])), "bbox: -Infinity is not a finite"),
        (document(thing(bbox=[1, 2, "wide", 2])), 'bbox: "wide" is not a finite'),
        (document(images=[image(1), image(1, "b.png")]), r"images\[1\].*a.png has the same id"),
        (document(images=[{"id": 1}]), "needs an id and a file_name"),
        ({"annotations": []}, 'no "images"'),
        (b'{"images": []}\n{"images": []}', "more text follows"),
        (b"<html>", "an HTML page"),
        (b'{"images": [' + b"[" * 100_000 + b"]" * 100_000 + b"]}", r"images\[0\]"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused(opened, contents, message):
    with pytest.raises(fl.DataError, match=r"a\.json: .*" + message):
        opened(contents)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"size": [5, 7], "counts": [1, 2]}, "cover 3 of 35"),
        ({"size": [5, 7], "counts": [40, -5]}, "does not fit"),
        ({"size": [7, 5], "counts": [35]}, "its size is 5x7"),
        ({"size": [5, 7], "counts": "o" * 30}, "not a string of run lengths"),
        ([[0, 0, 1e12, 0, 5, 5]], "far outside"),
    ],
)
def test_a_bad_shape_costs_only_its_sample(opened, shape, message):
    contents = document(thing(segmentation=shape), images=[image(1), image(2)])
    dataset = opened(contents, **MASKS)
    with pytest.raises(fl.DataError, match=rf"a\.json: image 1: .*\(id 9\).*{message}"):
        dataset[0]
    assert dataset[1]["image_id"] == 2


def test_a_cut_or_changed_file_is_read_or_refused(opened):
    fl.configure(cache="/dev/null/nowhere")
    shapes = [[[1, 1, 6, 1.5, 3, 4.5]], {"size": [5, 7], "counts": "6142N00O:"}]
    text = json.dumps(document(*(thing(segmentation=shape) for shape in shapes))).encode()
    masks = opened(text, **MASKS)[0]["instance_masks"]
    assert masks[0].any() and np.array_equal(*masks)
    for length in range(len(text)):
        with pytest.raises(fl.DataError, match=r"a\.json"):
            opened(text[:length])

    @given(st.integers(0, len(text) - 1), st.sampled_from(list(b'{}[]",:-9e\\ ')))
    def change(at, byte):
        try:
            samples = list(opened(text[:at] + bytes([byte]) + text[at + 1 :], **MASKS))
        except (fl.DataError, FileNotFoundError) as error:
            assert "a.json" in str(error)
        else:
            assert all(len(s["boxes"]) == len(s["instance_masks"]) for s in samples)

    change()


def test_images_are_found_nearby(tmp_path):
    path = "annotations/instances_val2017.json"
    write(tmp_path, {path: json.dumps(document()).encode(), "elsewhere/a.png": b"1"})
    with pytest.raises(FileNotFoundError, match="pass file_root"):
        fl.open(tmp_path / path)
    assert fl.open(tmp_path / path, file_root=tmp_path / "elsewhere")[0]["image"].tobytes() == b"1"
    write(tmp_path, {"val2017/a.png": b"2"})
    assert fl.open(tmp_path / path)[0]["image"].tobytes() == b"2"


def test_the_parsed_file_is_cached_and_never_stale(opened, cache_folder, tmp_path):
    opened(document(thing()))
    (entry,) = (path for path in cache_folder.iterdir() if path.stat().st_size > 0)
    entry.write_bytes(b"\xff" + entry.read_bytes()[1:])
    assert fl.open(tmp_path / "a.json")[0]["labels"].tolist() == [1]
    assert opened(document(thing(1, 20)))[0]["labels"].tolist() == [2]
