"""Ten training programs for DALI, with only their imports changed."""

import json

import numpy as np
import pytest

import writers
from originals.dali_operators import encoded, photo, speech, wav
from originals.dali_runs import PROGRAMS, dalis_results, distance, load_program, program_result
from support import write
from test_dali import index_of

PACKAGE = "feedline.compat.dali"


def photo_files():
    sizes = [(24 + 5 * (i % 4), 38 - 3 * (i % 5)) for i in range(21)]
    names = [f"{i % 4}/{i:02}.jpg" for i in range(21)]
    jpegs = [
        encoded(photo(*size, i), "JPEG", quality=92, subsampling=0).tobytes()
        for i, size in enumerate(sizes)
    ]
    examples = [
        writers.tfrecord([writers.example({"image/encoded": [jpeg], "image/class/label": [i + 1]})])
        for i, jpeg in enumerate(jpegs)
    ]
    records = [writers.recordio([writers.image_record(i, jpeg)]) for i, jpeg in enumerate(jpegs)]
    objects = {
        "images": [
            {"id": i, "file_name": name, "height": size[0], "width": size[1]}
            for i, (name, size) in enumerate(zip(names, sizes, strict=True))
        ],
        "categories": [{"id": i, "name": str(i)} for i in (5, 2, 9)],
        "annotations": [
            {
                "id": i,
                "image_id": i % 20,
                "category_id": (5, 2, 9)[i % 3],
                "bbox": [1.3 + i % 7, 2.1 + i % 5, 9 + i % 8, 13.2],
            }
            for i in range(33)
        ],
    }
    return {f"photos/{name}": jpeg for name, jpeg in zip(names, jpegs, strict=True)} | {
        "photos.tfrecord": b"".join(examples),
        "photos.index": index_of(examples, "{offset} {size}\n"),
        "photos.rec": b"".join(records),
        "photos.idx": index_of(records, "{i}\t{offset}\n"),
        "objects.json": json.dumps(objects).encode(),
    }


def volume_files():
    files = {}
    for i in range(13):
        random = np.random.RandomState(i)
        scan = np.float32(random.uniform(-1, 1, (2, 8 + i % 3, 10, 9)))
        scan[0, 0, 0, 0] = i + 1
        mask = np.zeros((1, *scan.shape[1:]), np.uint8)
        mask[0, 1:4, i % 5 : 7, 2:5] = mask[0, 6:, 8:, 7:] = 1
        files |= {
            f"volumes/{i:02}_x.npy": writers.npy(scan),
            f"volumes/{i:02}_y.npy": writers.npy(mask),
        }
    return files


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    frames = {
        f"frames/{stream}/{i}.png": encoded(photo(14, 19, 10 * stream + i), "PNG").tobytes()
        for stream in range(3)
        for i in range(9)
    }
    sounds = {f"speech/{i}.wav": wav(speech(1500 + 170 * i, i), 8000).tobytes() for i in range(17)}
    sounds["speech.txt"] = "".join(f"{name} {i}\n" for i, name in enumerate(sounds)).encode()
    return write(
        tmp_path_factory.mktemp("programs"), photo_files() | volume_files() | frames | sounds
    )


@pytest.fixture(scope="module")
def original(root):
    return dalis_results("programs", root)


@pytest.mark.parametrize("name", PROGRAMS)
def test_runs_as_on_dali(name, root, original):
    record, (*batch, spread) = program_result(PACKAGE, name, root)
    their_record, (*their_batch, their_spread) = original[name]
    assert record == their_record
    tolerance = load_program(name, PACKAGE).TOLERANCE
    for ours, theirs in zip(batch, their_batch, strict=True):
        np.testing.assert_allclose(np.float64(ours), np.float64(theirs), 0, tolerance)
    # There are at least 350 samples, for which equal distributions differ so once in 10,000 times.
    assert distance(spread, their_spread, tolerance) <= 0.17
