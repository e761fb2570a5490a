"""The first inputs of the fuzzer of chunked arrays."""

import gzip
import shutil

import h5py
import hdf5plugin
import nibabel as nib
import numcodecs
import numpy as np
import safetensors.numpy
import zarr

GRID = np.arange(48, dtype=np.int16).reshape(6, 8)
HDF5_DATASETS = [
    {},
    {"chunks": (6, 8), "compression": "lzf"},
    {"chunks": (2, 3), "compression": "gzip", "shuffle": True, "fletcher32": True},
    {"chunks": (1, 1), "maxshape": (None, 8)},
    {"chunks": (2, 2), "maxshape": (None, None), "fillvalue": 3},
    *({"chunks": (6, 4), **own} for own in (hdf5plugin.LZ4(), hdf5plugin.Bitshuffle())),
]


def hdf5_files(path):
    for libver in "earliest", "latest":
        for options in HDF5_DATASETS:
            with h5py.File(path, "w", libver=libver) as file:
                file.create_dataset("a", data=GRID, **options)
            yield path.read_bytes()
        with h5py.File(path, "w", libver=libver) as file:
            file["g/text"], file["g/flags"], file["g/z"] = ["a", "bc"], [True, False], [1j, 2]
            file["g/padded"], file["soft"] = np.array([b"a", b"bc"]), h5py.SoftLink("g")
            for number in range(9):
                file[f"g/{number}"], file.attrs[str(number)] = file["g/z"], [number]
        yield path.read_bytes()


def zarr_arrays(path):
    words = np.array(["a", "bc"], np.dtypes.StringDType())
    for array, options in [
        (GRID, {"chunks": (3, 4), "shards": (6, 8)}),
        (GRID, {"filters": zarr.codecs.TransposeCodec(order=(1, 0))}),
        (words, {}),
        (GRID, {"zarr_format": 2, "compressors": numcodecs.Blosc()}),
        (
            GRID,
            {"zarr_format": 2, "compressors": numcodecs.LZ4(), "filters": numcodecs.Delta("i2")},
        ),
        (words.astype("U2"), {"zarr_format": 2, "compressors": None}),
    ]:
        keys = {"name": "v2", "separator": "."}
        zarr.create_array(path, data=array, chunk_key_encoding=keys, overwrite=True, **options)
        (metadata,), (chunk,) = (
            path.glob(".zarray" if "zarr_format" in options else "*.json"),
            path.glob("0*"),
        )
        yield metadata.read_bytes() + b"\0" + chunk.read_bytes()
    yield path.with_name(shutil.make_archive(path, "zip", path).rpartition("/")[2]).read_bytes()


def chunked(folder):
    yield from hdf5_files(folder / "a.h5")
    yield from zarr_arrays(folder / "a")
    for kind in nib.Nifti1Image, nib.Nifti2Image:
        volume = kind(GRID.reshape(2, 3, 8), np.eye(4))
        volume.header.set_slope_inter(2, 1)
        yield from (volume.to_bytes(), gzip.compress(volume.to_bytes()))
    yield safetensors.numpy.save({"a": GRID, "b": np.array(True)}, {"c": "d"})
