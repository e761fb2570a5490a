"""The JPEG seek index, as its users meet it. tests/cpp has the decoder and the files' layout."""

import numpy as np
import pytest

import feedline as fl
import writers
from images import encode, make_image
from support import run_python, write

PHOTOS = [
    encode(make_image(240, 320, seed), "JPEG", quality=95, subsampling=seed % 3)
    for seed in range(12)
]
PHOTO_BYTES = sum(map(len, PHOTOS))


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, {f"{number:02}.jpg": photo for number, photo in enumerate(PHOTOS)})


def epochs(source, field="image", count=3):
    crops = source.map(field, fl.image.decode(), fl.image.random_resized_crop(32))
    with fl.Loader(crops, len(source), num_threads=2) as loader:
        return np.stack([batch[field] for _ in range(count) for batch in loader])


def without_index(source, field="image"):
    fl.configure(jpeg_index_bytes=0)
    result = epochs(source, field)
    fl.configure(jpeg_index_bytes=None)
    return result


def index_bytes(cache):
    return sum(file.stat().st_size for file in cache.glob("fl-jpeg-*"))


def test_it_is_on_by_default_small_and_changes_no_pixel(folder, cache_folder):
    expected = without_index(fl.open(folder))
    assert index_bytes(cache_folder) == 0
    assert np.array_equal(epochs(fl.open(folder)), expected)
    assert 0.01 < index_bytes(cache_folder) / PHOTO_BYTES < 0.02
    assert np.array_equal(epochs(fl.open(folder)), expected)


@pytest.mark.parametrize("kind", ["tar", "tfrecord", "python"])
def test_every_reader_has_it(kind, tmp_path, cache_folder):
    if kind == "tar":
        members = [(f"{number}.jpg", photo) for number, photo in enumerate(PHOTOS)]
        source = fl.open(write(tmp_path, {"a.tar": writers.tar(members)}) / "a.tar")
    elif kind == "tfrecord":
        records = writers.tfrecord([writers.example({"jpg": [photo]}) for photo in PHOTOS])
        source = fl.open(write(tmp_path, {"a.tfrecord": records}) / "a.tfrecord")
    else:
        source = fl.readers.python(PHOTOS, fields=["jpg"])
    assert np.array_equal(epochs(source, "jpg"), without_index(source, "jpg"))
    assert index_bytes(cache_folder) > 0.01 * PHOTO_BYTES


@pytest.mark.parametrize("setting", ["jpeg_index_bytes", "cache_bytes"])
def test_it_keeps_within_its_bound(setting, folder, cache_folder):
    expected = without_index(fl.open(folder))
    fl.configure(**{setting: PHOTO_BYTES // 100})
    assert np.array_equal(epochs(fl.open(folder)), expected)
    assert 0 < index_bytes(cache_folder) <= PHOTO_BYTES // 100


def test_other_processes_and_forks_use_the_same_entries(folder, cache_folder):
    code = """
        ds = fl.open(sys.argv[1]).map("image", fl.image.decode(), fl.image.center_crop(50))
        total = lambda rows: sum(int(ds[i]["image"].sum()) for i in rows)
        first = total(range(4))
        if os.fork() == 0:
            os._exit(total(range(4)) != first or total(range(4, 12)) == 0)
        print(os.wait()[1], first)
    """
    first = run_python(code, folder)
    files = {file: file.stat().st_mtime_ns for file in cache_folder.iterdir()}
    assert first.startswith("0 ") and index_bytes(cache_folder) > 0.01 * PHOTO_BYTES
    assert run_python(code, folder) == first
    assert {file: file.stat().st_mtime_ns for file in cache_folder.iterdir()} == files


def test_a_damaged_index_or_a_replaced_image_changes_nothing(folder, cache_folder):
    epochs(fl.open(folder))
    rng = np.random.default_rng(0)
    for file in cache_folder.iterdir():
        contents = np.fromfile(file, np.uint8)
        contents[rng.random(len(contents)) < 0.003] ^= 4
        contents.tofile(file)
    write(folder, {"00.jpg": encode(make_image(240, 320, 99), "JPEG", quality=95, subsampling=0)})
    assert np.array_equal(epochs(fl.open(folder)), without_index(fl.open(folder)))
