"""NIfTI, against nibabel."""

import gzip
import struct

import nibabel as nib
import numpy as np
import pytest

import feedline as fl
from chunked import (
    NUMBERS,
    assert_reads_as,
    assert_same,
    pick,
    random_array,
    random_shape,
    write_nifti,
)

CUBE = np.arange(60, dtype=np.int16).reshape(3, 4, 5)


def expected_voxels(image):
    proxy = image.dataobj
    if (proxy.slope, proxy.inter) == (1, 0):
        return np.asarray(proxy)
    is_narrow = proxy.dtype.itemsize <= 2 or proxy.dtype.name == "float32"
    return image.get_fdata().astype("f4" if is_narrow else "f8")


def test_real_files(data):
    paths = sorted(data.glob("nifti/*/*.nii*"))
    assert len(paths) == 3
    for path in paths:
        image = nib.load(path)
        assert_reads_as(path, "array", expected_voxels(image), np.random.default_rng(0))
        assert_same(fl.open(path, affine=True)[0]["affine"], image.affine)
        assert_same(fl.open(path, scale=False)[0]["array"], image.dataobj.get_unscaled())
        exact = {"array": fl.Feature("float64", image.shape)}
        assert_same(fl.open(path, features=exact)[0]["array"], image.get_fdata())


@pytest.mark.parametrize("seed", range(48))
def test_random_volumes(tmp_path, seed):
    rng = np.random.default_rng(seed)
    types = [code for code in NUMBERS if code not in ("?", "f2")]
    array = random_array(rng, types[seed % len(types)], random_shape(rng))
    kind = pick(rng, [nib.Nifti1Image, nib.Nifti2Image, nib.Nifti1Pair, nib.Nifti2Pair])
    image = kind(array, None, kind.header_class(endianness=pick(rng, "<>")), dtype=array.dtype)
    affine = np.eye(4)
    affine[:3, :3] = np.linalg.qr(rng.normal(size=(3, 3)))[0] * rng.uniform(-3, 3, 3)
    affine[:3, 3] = rng.normal(size=3)
    image.header.set_zooms(rng.uniform(1, 2, array.ndim))
    pick(rng, [image.set_sform, image.set_qform, lambda *_: None])(affine, 1)
    if array.dtype.kind != "c" and rng.random() < 0.5:
        image.header.set_slope_inter(rng.normal(), rng.normal())
    ending = pick(rng, [".hdr", ".img"]) if "Pair" in kind.__name__ else ".nii"
    path = tmp_path / f"a{ending}{pick(rng, ['', '.gz'])}"
    image.to_filename(path)

    loaded = nib.load(path)
    assert_reads_as(path, "array", expected_voxels(loaded), rng)
    (sample,) = fl.open(tmp_path, affine=True)
    np.testing.assert_allclose(sample["affine"], loaded.affine, rtol=1e-6, atol=1e-12)


def test_colours_are_the_last_axis(tmp_path):
    colours = random_array(np.random.default_rng(0), "u1", (4, 5, 6, 3))
    path = write_nifti(tmp_path / "a.nii", colours.view([(c, "u1") for c in "RGB"])[..., 0])
    assert_reads_as(path, "array", colours, np.random.default_rng(0))


def test_the_layout_of_nnu_net(tmp_path):
    for folder, suffix in {"imagesTr": "_0000", "labelsTr": ""}.items():
        (tmp_path / folder).mkdir()
        for case in 1, 10, 100:
            write_nifti(tmp_path / folder / f"case_{case}{suffix}.nii.gz", CUBE + case)
    labels = fl.open(tmp_path / "labelsTr").rename({"array": "mask"})
    for options in {}, {"strip": ["_0000"]}:
        cases = fl.zip(fl.open(tmp_path / "imagesTr"), labels, **options)
        assert_same(cases.column("array"), cases.column("mask"))


def test_volumes_of_several_types_share_a_batch_once_they_are_cast(tmp_path):
    write_nifti(tmp_path / "a.nii", CUBE)
    write_nifti(tmp_path / "b.nii", CUBE / 2)
    ops = [fl.array.random_crop(CUBE.shape), fl.array.cast("float32")]
    assert_same(fl.open(tmp_path).map("array", *ops).column("array"), np.float32([CUBE, CUBE / 2]))
    integers = fl.open(tmp_path, features={"array": fl.Feature("int16", CUBE.shape)})
    with pytest.raises(fl.DataError, match=r"b\.nii"):
        integers[1]


def changed(offset, form, *values):
    return lambda b: b[:offset] + struct.pack(form, *values) + b[offset + struct.calcsize(form) :]


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda b: b[:-1], "cut short"),
        (lambda b: b[:100], "cut short"),
        (lambda b: gzip.compress(b)[:-9], "cut short"),
        (lambda b: gzip.compress(b[:-1]), "cut short"),
        (lambda b: gzip.compress(b)[:-8] + bytes(8), "damaged"),
        (lambda b: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (changed(344, "4x"), "Analyze"),
        (changed(40, "h", 8), "8 axes"),
        (changed(42, "h", -3), "extent -3"),
        (lambda b: gzip.compress(changed(42, "3h", *[32000] * 3)(b)), "cannot hold"),
        (changed(70, "h", 1536), "float128"),
        (changed(108, "f", np.nan), "cannot start"),
        (changed(112, "2f", 2, np.inf), "intercept"),
    ],
)
def test_bad_files(tmp_path, damage, message):
    path = write_nifti(tmp_path / "a.nii", CUBE)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(fl.DataError, match=f"a.nii: .*{message}"):
        fl.open(path)[0]
