"""Seeded arrays, and files of them that zarr, h5py, nibabel and safetensors write."""

import h5py
import nibabel as nib
import numpy as np
import safetensors.numpy
import zarr

import feedline as fl

REALS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
NUMBERS = [*REALS, "c8", "c16"]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_array(rng, dtype, shape):
    """Each byte of a number is in use, and there are runs for a compressor to find."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = rng.integers(info.min, info.max, shape, dtype.newbyteorder("="), endpoint=True)
    else:
        values = rng.normal(size=shape) + (1j * rng.normal(size=shape) if dtype.kind == "c" else 0)
    return np.array(values * (rng.random(shape) < 0.6)).astype(dtype)


def random_shape(rng, least_rank=1):
    rank = int(rng.integers(least_rank, 5))
    return tuple(rng.integers(1, [0, 300, 30, 12, 7][rank] + 1, rank).tolist())


def random_chunks(rng, shape):
    return tuple(int(rng.integers(max(extent // 4, 1), extent + 1)) for extent in shape)


def random_box(rng, shape):
    starts = [int(rng.integers(extent)) for extent in shape]
    return tuple(slice(s, int(rng.integers(s, e)) + 1) for s, e in zip(starts, shape, strict=True))


def assert_same(ours, theirs):
    theirs = np.asarray(theirs)
    np.testing.assert_array_equal(ours, theirs.astype(theirs.dtype.newbyteorder("=")), strict=True)


def assert_reads_as(path, field, expected, rng, **options):
    """Whole, by rows, and in a few regions."""
    assert_same(fl.open(path, **options)[0][field], expected)
    if expected.ndim == 0:
        return
    assert_same(fl.open(path, rows=True, **options).column(field), expected)
    for _ in range(2):
        box = random_box(rng, expected.shape)
        bounds = {"roi_start": [s.start for s in box], "roi_end": [s.stop for s in box]}
        assert_same(fl.open(path, **bounds, **options)[0][field], expected[box])


def write_zarr(path, arrays, chunks="auto", **options):
    root = zarr.open_group(path, mode="w", zarr_format=options.pop("zarr_format", 3))
    for name, array in arrays.items():
        own = chunks if chunks == "auto" else array.shape[: -len(chunks)] + chunks
        root.create_array(name, data=array, chunks=own, **options)
    return path


def write_ome(group, levels, version):
    for number, level in enumerate(levels):
        group.create_array(f"s{number}", data=level)
    scales = {"multiscales": [{"datasets": [{"path": f"s{n}"} for n in range(len(levels))]}]}
    group.attrs.update(scales if version == 2 else {"ome": scales})


def write_hdf5(path, arrays, chunks=None, libver=None, **options):
    with h5py.File(path, "w", libver=libver) as file:
        for name, array in arrays.items():
            own = array.shape[: -len(chunks)] + chunks if chunks else None
            file.create_dataset(name, data=array, chunks=own, **options)
    return path


def write_nifti(path, array):
    nib.Nifti1Image(array, np.eye(4), dtype=array.dtype).to_filename(path)
    return path


def zipped(paths):
    return fl.zip(*(fl.open(path).rename({"array": name}) for name, path in paths.items()))


def npy_volume(stem, arrays):
    for name, array in arrays.items():
        np.save(f"{stem}.{name}.npy", array)
    return zipped({name: f"{stem}.{name}.npy" for name in arrays})


def npz_volume(stem, arrays):
    np.savez_compressed(f"{stem}.npz", **arrays)
    return fl.open(f"{stem}.npz")


def row_volume(stem, arrays):
    np.savez(f"{stem}.npz", **{name: array[None] for name, array in arrays.items()})
    return fl.open(f"{stem}.npz", rows=True)


def safetensors_volume(stem, arrays):
    safetensors.numpy.save_file(arrays, f"{stem}.safetensors")
    return fl.open(f"{stem}.safetensors")


# Each makes a dataset whose one sample has the arrays, which have at least three axes.
VOLUMES = {
    "zarr": lambda stem, arrays: fl.open(write_zarr(f"{stem}.zarr", arrays, (16, 20, 24))),
    "hdf5": lambda stem, arrays: fl.open(
        write_hdf5(f"{stem}.h5", arrays, (16, 20, 24), compression="gzip")
    ),
    "contiguous hdf5": lambda stem, arrays: fl.open(write_hdf5(f"{stem}.h5", arrays)),
    "nifti": lambda stem, arrays: zipped(
        {name: write_nifti(f"{stem}.{name}.nii.gz", array) for name, array in arrays.items()}
    ),
    "safetensors": safetensors_volume,
    "npy": npy_volume,
    "npz": npz_volume,
    "rows": row_volume,
    "memory": lambda stem, arrays: fl.readers.python([arrays]),
}


def write_for_the_manual(folder):
    """The files that its pages on arrays name."""
    scan = np.zeros((100, 110, 120), np.int16)
    for name, suffix in {"imagesTr": "_0000", "labelsTr": ""}.items():
        (folder / "liver" / name).mkdir(parents=True)
        for case in range(5):
            write_nifti(folder / f"liver/{name}/case_{case}{suffix}.nii.gz", scan + case)
    rows = {"images": np.zeros((100, 32, 32, 3), np.uint8), "labels": np.arange(100)}
    write_hdf5(folder / "train.h5", rows | {"classes": np.arange(10)})
    write_hdf5(folder / "robot.hdf5", {f"data/demo_{n}/actions": np.zeros((4, 7)) for n in (0, 1)})
    image = zarr.open_group(folder / "embryo.zarr", mode="w")
    for group in image, image.create_group("labels/nuclei"):
        write_ome(group, [scan[None], scan[None, :, ::2, ::2]], 3)
