"""NumPy's files, IDX, .holo, fixed-length records, tables, and the array ops."""

import gzip
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from scipy.sparse import csr_matrix
from sklearn.datasets import load_svmlight_file

import feedline as fl
import writers as w
from support import apply, write

numeric = npst.boolean_dtypes() | npst.integer_dtypes() | npst.unsigned_integer_dtypes()
numeric |= npst.floating_dtypes() | npst.complex_number_dtypes()
shapes = npst.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(contents, name="a"):
        return write(tmp_path_factory.mktemp("file"), {name: contents}) / name

    return save


def assert_same(ours, theirs):
    assert ours.dtype == theirs.dtype.newbyteorder("=") and ours.shape == theirs.shape
    np.testing.assert_array_equal(ours, theirs)


@given(
    npst.arrays(numeric, shapes), st.sampled_from("CF"), st.sampled_from([(1, 0), (2, 0), (3, 0)])
)
def test_any_npy(saved, array, order, version):
    file = w.npy(np.asarray(array, order=order), version)
    assert_same(fl.open(saved(file))[0]["array"], array)
    assert_same(apply(file, fl.array.decode_npy()), array)
    if array.ndim:
        assert_same(fl.open(saved(file), rows=True).column("array"), array)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(saved, save):
    arrays = {"x": np.asfortranarray(np.arange(6.0).reshape(3, 2)), "y": np.int8([1, 2, 3])}
    path = saved(w.npz(save, **arrays), "a.npz")
    np.testing.assert_equal(fl.open(path)[0], arrays)
    np.testing.assert_equal(dict(next(iter(fl.Loader(fl.open(path, rows=True), 3)))), arrays)


def test_a_header_from_python_2(saved):
    header = b'{"shape": (2L, 1L), u\'fortran_order\': False, "descr": "<i2"}\n'
    assert fl.open(saved(b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + b"\1\0\2\0"))[0][
        "array"
    ].tolist() == [[1], [2]]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_real_numpy_files(data):
    refused = {"objarr": "'|O", "structured": "structured", "ok.npy": "'<U8'", "csr": "'|S3'"}
    for path in data.glob("npy/**/*.np[yz]"):
        if cause := next((cause for part, cause in refused.items() if part in path.name), None):
            with pytest.raises(fl.DataError) as caught:
                fl.open(path)[0]
            assert cause in str(caught.value)
            continue
        expected = np.load(path) if path.suffix == ".npz" else {"array": np.load(path)}
        for name, value in fl.open(path)[0].items():
            assert_same(value, expected[name])


@given(
    st.lists(st.tuples(st.integers(-3, 9), st.integers(0, 9)), min_size=3, max_size=3),
    st.sampled_from("CF"),
    st.sampled_from([7, 700]),
)
def test_regions(saved, box, order, depth):
    array = np.arange(5 * 6 * depth, dtype=">i4").reshape(5, 6, depth)
    start, shape = zip(*box, strict=True)
    path = saved(w.npy(np.asarray(array, order=order)))
    padded = np.pad(array, 20, constant_values=-1)[tuple(slice(20 + a, 20 + a + n) for a, n in box)]
    region = {"roi_start": start, "roi_shape": shape}
    assert_same(
        fl.open(path, **region, out_of_bounds_policy="pad", fill_value=-1)[0]["array"], padded
    )
    trimmed = array[tuple(slice(max(a, 0), max(a + n, 0)) for a, n in box)]
    assert_same(fl.open(path, **region, out_of_bounds_policy="trim_to_shape")[0]["array"], trimmed)
    rows = fl.open(path, rows=True, roi_axes=[-1], rel_roi_start=[0.5], rel_roi_shape=[0.5])
    assert_same(rows[3]["array"], array[3, :, (depth + 1) // 2 :])


def test_a_region_reads_only_its_bytes(saved):
    def bytes_read():
        with open("/proc/self/io") as counters:  # noqa: PTH123
            return int(counters.readline().split()[1])

    dataset = fl.open(
        saved(w.npy(np.zeros((500, 4000), np.float32))), roi_start=[100, 8], roi_shape=[10, 100]
    )
    before = bytes_read()
    assert dataset[0]["array"].shape == (10, 100) and bytes_read() - before < 6000
    with pytest.raises(fl.DataError, match="does not fit axis 0"):
        fl.open(saved(w.npy(np.zeros(3))), roi_end=[4])


def test_mnist(data):
    images = gzip.decompress((data / "fixed/mnist/t10k-images-idx3-ubyte.gz").read_bytes())
    assert (
        fl.open(data / "fixed/mnist/t10k-images-idx3-ubyte.gz").column("array").tobytes()
        == images[16:]
    )
    assert fl.open(data / "fixed/mnist/t10k-labels-idx1-ubyte")[:5].column("array").tolist() == [
        7,
        2,
        1,
        0,
        4,
    ]


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "f4", "f8"])
def test_idx(saved, dtype):
    array = np.arange(-6, 6, dtype=dtype).reshape(2, 3, 2)
    assert_same(fl.open(saved(w.idx(array))).column("array"), array)


@pytest.mark.parametrize(
    ("dtype", "channels", "kind"), [("u1", (), 0), (">u2", (), 0), ("<u2", (3,), 1), ("<f4", (), 2)]
)
def test_holo(saved, dtype, channels, kind):
    frames = np.arange(24 * (channels or (1,))[0]).astype(dtype).reshape(4, 2, 3, *channels)
    dataset = fl.open(
        saved(w.holo(frames, {"info": {"input_fps": 5}}, kind)), start_frame=1, end_frame=3
    )
    assert_same(dataset.column("frame"), frames[1:3])
    assert dataset.metadata["footer"] == {"info": {"input_fps": 5}}


def test_holo_quirks(saved):
    frames = np.arange(24, dtype="<u2").reshape(4, 2, 3)
    assert_same(
        fl.open(saved(w.holo(frames, {}, kind=0x30, version=2, big=True))).column("frame"), frames
    )
    interrupted = fl.open(saved(w.holo(frames)[:-20]))
    assert_same(interrupted[:2].column("frame"), frames[:2])
    with pytest.raises(fl.DataError, match=r"record 2 at byte 88: .* 2 of its 4"):
        interrupted[2]


@given(
    *[st.integers(0, n) for n in (40, 5, 5, 9)],
    st.integers(1, 6),
    st.sampled_from(["", "GZIP", "ZLIB"]),
)
def test_fixed_length(saved, size, header, footer, hop, record, encoding):
    data = bytes(range(size))
    file = {
        "": data,
        "GZIP": gzip.compress(data[:9]) + gzip.compress(data[9:]),
        "ZLIB": zlib.compress(data),
    }[encoding]
    dataset = fl.open(
        saved(file),
        record_bytes=record,
        header_bytes=header,
        footer_bytes=footer,
        hop_bytes=hop or record,
        encoding=encoding,
    )
    starts = range(header, size - footer - record + 1, hop or record)
    assert [bytes(sample["record"]) for sample in dataset] == [
        data[at : at + record] for at in starts
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b,y\n1.5,,0\n-2,1e3,1\n", {"label": "y"}),
        ('\ufeff"a";"b";"y"\r\n"1.5";"";0\r\n\r\n-2; +1000 ;1', {"label": -1}),
        ("# made by hand\ry\ta\tb\r0\t1.5\t\r1\t-2\t1000\r", {"label": "y"}),
        ("a,b,y,\n1.5,,0,\n-2,1000,1,\n,,,\n,,,\n", {"label": "y"}),
        ("1.5 nan   0\n-2 1000 1\n", {"label": 2}),
        ("Sales\na;b;y\n1,5;;0\n-2;1000;1\n", {"label": "y", "decimal": ",", "skip_rows": 1}),
        ('"x, ""y""\nz",0,,1.5\nw,1,1000,-2\n', {"label": 1, "columns": [3, 2]}),
    ],
)
def test_csv_as_people_save_it(saved, text, options):
    (batch,) = fl.Loader(fl.open(saved(text.encode(), "a.csv"), **options), 9)
    np.testing.assert_equal(
        dict(batch), {"data": np.float32([[1.5, np.nan], [-2, 1000]]), "label": [0, 1]}
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n\n3,many\n", "line 4 .*column \"b\" holds 'many'.*columns="),
        ("a,b\n1,2\n#VALUE!,3\n", "line 3 .*'#VALUE!'"),
        ("a,b\n1,2\n3\n", "line 3 .*1 cells"),
        ("1,x\n1,2\n", "header=True or header=False"),
        ("a;b\n1;2\n1,5;2\n", "decimal="),
    ],
)
def test_bad_csv(saved, text, message):
    with pytest.raises(fl.DataError, match=message):
        list(fl.open(saved(text.encode(), "a.csv")))


def test_real_tables(data):
    for name in ("xgboost/veterans_lung_cancer.csv", "tfx/labelled/penguins_processed.csv"):
        expected = np.genfromtxt(data / "csv" / name, np.float32, delimiter=",", skip_header=1)
        assert_same(fl.open(data / "csv" / name).column("data"), expected)
    machines = data / "csv/xgboost/regression/machine.data"
    assert "adviser" in fl.open(machines)[0].values()
    expected = np.genfromtxt(machines, np.float32, delimiter=",")[:, 2:]
    assert_same(fl.open(machines, columns=range(2, 10)).column("data"), expected)

    for name in ("heart_scale", "agaricus.txt.test"):
        matrix, labels = load_svmlight_file(data / "libsvm" / name, dtype=np.float32)
        assert_same(fl.open(data / "libsvm" / name).column("data"), matrix.toarray())
        (batch,) = fl.Loader(fl.open(data / "libsvm" / name, sparse=True), len(labels))
        assert (csr_matrix(batch["data"], matrix.shape) != matrix).nnz == 0
        assert np.array_equal(batch["label"], labels)


def test_libsvm_has_one_base_for_all_shards(saved):
    first, second = saved(b"# c\n+1 2:0.5 1:4 # note\n-1\n"), saved(b"0,2 0:7\n")
    assert fl.open(first).column("data").tolist() == [[4, 0.5], [0, 0]]
    both = fl.open([first, second], zero_based=True)
    assert both.column("data").tolist() == [[0, 4, 0.5], [0, 0, 0], [7, 0, 0]]
    assert both.metadata == {"zero_based": True, "num_features": 3}
    assert both[2]["label"].tolist() == [0, 2]
    with pytest.raises(fl.DataError, match=r"line 2 .*'3:x' is no column:value"):
        fl.open(saved(b"1 1:1\n1 3:x\n"))[1]


@given(st.slices(5), st.integers(-3, 2), st.permutations(range(3)))
def test_slice_and_transpose(key, axis, axes):
    array = np.arange(60, dtype=np.int16).reshape(3, 4, 5)
    ops = [fl.array.slice(key.start, key.stop, key.step or 1, axis), fl.array.transpose(axes)]
    assert_same(apply(array, ops), array[(slice(None),) * (axis % 3) + (key,)].transpose(axes))


def test_view_cast_add_and_lookup():
    assert_same(
        apply(np.arange(4.0).tobytes(), fl.array.view("float64", (-1, 2))),
        np.arange(4.0).reshape(2, 2),
    )
    assert_same(apply([1.9, -0.5, 255.0], fl.array.cast("uint8")), np.uint8([1, 0, 255]))
    assert_same(
        apply(np.uint8([1, 2]), fl.array.add(-1), fl.array.cast(np.float16)), np.float16([0, 1])
    )
    assert apply([[2, 0]], fl.array.lookup(np.eye(3))).tolist() == [[[0, 0, 1], [1, 0, 0]]]
    assert apply([5, 6], fl.array.lookup({5: 0.5}, default=-1)).tolist() == [0.5, -1]
    assert (
        apply("b", fl.array.lookup({"a": 1, "b": 2})) == apply(b"b", fl.array.lookup({"b": 2})) == 2
    )
    for value, op in [
        (256, fl.array.cast("uint8")),
        (np.nan, fl.array.cast("int64")),
        (np.uint8(0), fl.array.add(-1)),
        (3, fl.array.lookup([1])),
        (b"abc", fl.array.view("int16")),
    ]:
        with pytest.raises(fl.DataError, match="sample 0"):
            apply(value, op)
