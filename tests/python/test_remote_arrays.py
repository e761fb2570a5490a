"""Chunked arrays on servers."""

import shutil
import threading
import time

import h5py
import numpy as np
import pytest
import zarr

import feedline as fl
from chunked import assert_same, random_array, write_hdf5, write_nifti, write_zarr
from remote_support import contents

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning")

VOLUME = random_array(np.random.default_rng(0), "i4", (128, 128, 256))


def zarr_at(folder, **options):
    zarr.create_array(folder / "a.zarr", data=VOLUME, chunks=(16, 16, 32), **options)
    return folder / "a.zarr"


def npy_at(folder):
    np.save(folder / "a.npy", VOLUME)
    return folder / "a.npy"


WRITERS = {
    "zarr": zarr_at,
    "shards": lambda folder: zarr_at(folder, shards=(64, 64, 256)),
    "zip": lambda folder: folder / shutil.make_archive(folder / "a", "zip", zarr_at(folder)),
    "hdf5": lambda folder: write_hdf5(folder / "a.h5", {"array": VOLUME}, (16, 16, 32)),
    "nifti": lambda folder: write_nifti(folder / "a.nii", VOLUME),
    "npy": npy_at,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_only_the_crops_are_fetched_and_many_at_once(kind, tmp_path, url, proxy):
    def crops(path):
        ops = [fl.array.random_crop((2, 2, 2)), fl.array.cast("int64")]
        return fl.open(path).repeat(24).map("array", *ops)

    path = WRITERS[kind](tmp_path)
    remote, waiting, most = crops(f"{url}/{path.name}"), set(), []

    def delay(request):
        waiting.add(threading.get_ident())
        most.append(len(waiting))
        proxy.lock.release()
        time.sleep(0.03)
        proxy.lock.acquire()
        waiting.remove(threading.get_ident())

    proxy.spoil = delay
    proxy.requests.clear()
    assert contents(remote, 4, num_threads=1) == contents(crops(path), 4)
    assert max(most) > 6
    # A chunk of unknown size is asked for with a range that is longer than it is.
    assert len(proxy.requests) < 100 if kind == "zarr" else proxy.bytes_asked() < VOLUME.nbytes / 2


@pytest.mark.parametrize("status", [403, 500])
@pytest.mark.parametrize("shards", [None, (2,)])
def test_a_failed_request_is_never_the_fill_value(tmp_path, url, proxy, status, shards):
    options = {"chunks": (2,), "shards": shards, "fill_value": 7}
    zarr.create_array(tmp_path / "a.zarr", data=np.array([1, 2, 7, 7, 3, 4]), **options)
    fl.configure(timeout=0.3)
    proxy.spoil = lambda request: status if request.path.endswith("c/2") else None
    rows = fl.open(f"{url}/a.zarr", rows=True)
    assert rows[:4].column("array").tolist() == [1, 2, 7, 7]
    with pytest.raises(OSError, match="c/2"):
        list(fl.Loader(rows, 2, on_error="skip"))
    proxy.spoil = lambda request: None
    assert rows[5]["array"] == 4


@pytest.mark.parametrize("version", [2, 3])
def test_a_group_over_http_needs_keys_or_consolidated_metadata(tmp_path, url, version):
    arrays = {"a": VOLUME[0], "b/c/d": VOLUME[1]}
    path = write_zarr(tmp_path / "a.zarr", arrays, zarr_format=version)
    with pytest.raises(fl.OptionError, match="keys="):
        fl.open(f"{url}/a.zarr")
    assert_same(fl.open(f"{url}/a.zarr/", keys="b/c/d")[0]["b/c/d"], VOLUME[1])
    zarr.consolidate_metadata(path)
    assert contents(fl.open(f"{url}/a.zarr")) == contents(fl.open(path))


def test_a_bucket(tmp_path, publish):
    for number in range(3):
        arrays = {"a": VOLUME[number, :9], "b": np.zeros(9)}
        write_zarr(tmp_path / f"stores/{number}.zarr", arrays, zarr_format=2)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["text"] = [str(n) * n for n in range(300)]
        file.create_dataset("a", data=VOLUME.reshape(-1, 8)[:300], chunks=(7, 4), compression=1)
    root = publish()
    for name, options in (
        ("stores", {}),
        ("stores/1.zarr", {"rows": True}),
        ("a.h5", {"rows": True}),
    ):
        ours, theirs = (fl.open(f"{base}/{name}", **options) for base in (root, tmp_path))
        assert contents(ours, shuffle=True) == contents(theirs, shuffle=True)
