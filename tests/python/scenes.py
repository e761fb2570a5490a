"""COCO files whose objects can be found again in the pixels."""

import json

import numpy as np
from PIL import Image

import feedline as fl
from images import encode
from support import write

SIZE = (40, 60)
CORNERS = np.array([[2, 3, 14, 13], [22, 14, 38, 28], [46, 28, 58, 38]])
NAMES = ("cat", "dog", "fox")
LEVELS = {"cat": 60, "dog": 120, "fox": 180, "owl": 240}
# For each EXIF orientation, what makes the stored pixels of an upright photo.
STORING = {
    1: None,
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def draw_objects(names=NAMES):
    """Each object is a rectangle of its class's level."""
    pixels = np.zeros(SIZE, np.uint8)
    for name, (left, top, right, bottom) in zip(names, CORNERS, strict=False):
        pixels[top:bottom, left:right] = LEVELS[name]
    return pixels


def stored(upright, orientation):
    turn = STORING[orientation]
    return upright if turn is None else np.asarray(Image.fromarray(upright).transpose(turn))


def photo(upright, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encode(stored(upright, orientation), "PNG", exif=exif)


def hull(pixels, level):
    rows, columns = np.nonzero(pixels == level)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def annotation(pixels, name):
    left, top, right, bottom = map(int, hull(pixels, LEVELS[name]))
    return {
        "bbox": [left, top, right - left, bottom - top],
        "segmentation": [[left, top, right, top, right, bottom, left, bottom]],
        "keypoints": [left + 1, top + 1, 2, right - 2, top + 1, 2],
    }


def coco(folder, names=NAMES, count=6, orientation=1, drawn_on_stored=False, size=None, **options):
    """Image i shows the first 3 - i % 3 of `names`."""
    points = options.pop("points", ["left_eye", "right_eye"])
    images, annotations, files = [], [], {}
    for i in range(count):
        shown = names[: 3 - i % 3]
        files[f"{i}.png"] = photo(draw_objects(shown), orientation)
        seen = stored(draw_objects(shown), orientation if drawn_on_stored else 1)
        height, width = size or seen.shape
        images.append({"id": i, "file_name": f"{i}.png", "height": height, "width": width})
        annotations += [
            {"image_id": i, "category_id": 10 + names.index(name), **annotation(seen, name)}
            for name in shown
        ]
    categories = [{"id": 10 + i, "name": name, "keypoints": points} for i, name in enumerate(names)]
    document = {"images": images, "annotations": annotations, "categories": categories}
    write(folder, files | {"a.json": json.dumps(document).encode()})
    return fl.open(folder / "a.json", **{"ltrb": True} | options)


def assert_on_objects(sample, classes, tolerance=0):
    """Each box frames the pixels of its class, and no object that shows has lost its box."""
    pixels = sample["image"][..., 0]
    levels = [LEVELS[classes[int(label)]] for label in sample["labels"]]
    assert len(sample["boxes"]) == len(sample["iscrowd"]) == len(levels)
    assert set(np.unique(pixels)) - {0} <= set(levels)
    for box, level in zip(sample["boxes"], levels, strict=True):
        if (pixels == level).any():
            np.testing.assert_allclose(box, hull(pixels, level), atol=tolerance)
        else:
            assert min(box[2:] - box[:2]) <= tolerance
