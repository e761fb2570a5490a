"""Containers as other tools write them, and ones that hold less or more than they seem to."""

import gzip
import io
import lzma
import struct
import subprocess
import tarfile
import zlib

import lmdb
import numpy as np
import pytest

import feedline as fl
import writers as w
from test_every_reader import examples, tar_of


@pytest.fixture
def saved(tmp_path):
    def save(contents, name="a.tar"):
        (tmp_path / name).write_bytes(contents)
        return tmp_path / name

    return save


def outcomes(dataset, field="cls"):
    """Each sample's value, or its error."""

    def outcome(index):
        try:
            return dataset[index][field].tolist()
        except fl.DataError as error:
            return str(error)

    return [outcome(index) for index in range(len(dataset))]


def test_a_tar_member_that_begins_late(saved):
    members = [(f"{i}.{ending}", b"7") for i in range(150) for ending in ("cls", "txt")]
    path = saved(w.tar(members[:240:2] + members[240:]))
    with pytest.raises(fl.DataError, match=r"\(120\): it has 'txt', which the first 100 .*ext="):
        list(fl.open(path))
    assert len(list(fl.open(path, ext="cls"))) == 150
    declared = fl.open(path, features={"txt": fl.Feature(str, default="")})
    assert [sample["txt"] for sample in declared] == [""] * 120 + ["7"] * 30


def test_a_tar_in_the_order_of_its_extensions_is_refused(saved):
    members = [(f"{i}.{ending}", b"7") for ending in ("cls", "txt") for i in range(150)]
    with pytest.raises(fl.DataError, match=r"it has 'txt', and none .*--sort=name"):
        fl.open(saved(w.tar(members)))
    found = outcomes(fl.open(saved(w.tar([*members[:150], ("README.md", b"")]))))
    assert found[:150] == [7] * 150 and "it has only md" in found[150]


def test_a_feature_that_begins_late(saved):
    records = [{"n": [1], "m": [2]}] * 100 + [{"n": [1], "m": [2], "late": [3]}]
    path = saved(w.tfrecord(map(w.example, records)), "a")
    with pytest.raises(fl.DataError, match=r"record 100 .* 'late', which the first 100 .*default"):
        fl.open(path)[100]
    assert fl.open(path).select("n")[100] == {"n": 1}
    assert fl.open(path, features=dict.fromkeys("nm", fl.Feature("int64")))[100]["m"] == 2
    assert fl.open(path, features={"late": fl.Feature("int64", default=0)})[100]["late"] == 3


def test_integers_in_a_feature_that_was_empty_are_not_rounded(saved):
    path = saved(w.tfrecord(map(w.example, [{"ids": []}] * 100 + [{"ids": [123456789]}])), "a")
    with pytest.raises(fl.DataError, match=r"'ids': it has integers.*features="):
        fl.open(path)[100]
    declared = fl.open(path, features={"ids": fl.Feature("int64", (None,))})
    assert declared[100]["ids"].tolist() == [123456789]


def test_an_array_that_begins_late(saved, tmp_path):
    for i in range(101):
        saved(w.npz(x=i, **({"y": 1} if i == 100 else {})), f"{i:03}.npz")
    with pytest.raises(fl.DataError, match=r"100\.npz: .*'y', which the first 100"):
        fl.open(tmp_path)[100]


def test_rows_that_were_appended_as_further_arrays(saved):
    with pytest.raises(fl.DataError, match="several arrays were saved into it"):
        fl.open(saved(w.npy([1, 2]) + w.npy([3]), "a.npy"), rows=True)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kept", [1, 2, 3])
def test_a_tar_that_is_cut_between_two_members(saved, pack, kept):
    path = saved(pack(tar_of(range(3))[: 1024 * kept]))
    *whole, last = outcomes(fl.open(path))
    assert whole == list(range(kept)) and last.endswith("the archive is cut short")
    assert subprocess.run(["feedline", "check", path], capture_output=True).returncode == 1


def test_a_download_that_left_an_empty_tar_or_zeros(saved):
    shards = [saved(tar_of([0])), saved(b"", "b.tar"), saved(w.tar([]), "c.tar")]
    shards.append(saved(tar_of([1])[:1024] + bytes(5 << 20), "d.tar"))
    first, empty, second, zeros = outcomes(fl.open(shards))
    assert (first, second) == (0, 1) and "b.tar" in empty and "filled up with zeros" in zeros


@pytest.mark.parametrize(
    "format", ["gnu", "oldgnu", *(f"posix --sparse-version={v}" for v in ("0.0", "0.1", "1.0"))]
)
def test_a_sparse_member_is_a_bad_sample(tmp_path, format):
    for name in ("0.bin", "2.bin"):
        (tmp_path / name).write_bytes(b"\7")
    with (tmp_path / "1.bin").open("wb") as file:
        for stretch in range(30):
            file.seek(stretch << 16)
            file.write(b"data")
    command = f"tar --sparse --hole-detection=raw --format={format} -cf a.tar 0.bin 1.bin 2.bin"
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    with tarfile.open(tmp_path / "a.tar") as archive:
        if not archive.getmember("1.bin").issparse():
            pytest.skip("the file system has no holes")
    first, sparse, last = outcomes(fl.open(tmp_path / "a.tar"), "bin")
    assert first == last == [7] and "1.bin: it is a sparse file" in sparse


@pytest.mark.parametrize(
    ("kind", "cause"),
    [(b"1", "hard link"), (b"2", "symbolic link"), (b"M", "volume"), (b"Z", "type")],
)
def test_a_member_that_is_no_plain_file_is_a_bad_sample(saved, kind, cause):
    odd = tarfile.TarInfo("1.cls")
    odd.type, odd.linkname = kind, "0.cls"
    first, bad, last = outcomes(fl.open(saved(tar_of([0])[:1024] + odd.tobuf() + tar_of([2]))))
    assert (first, last) == (0, 2) and cause in bad


@pytest.mark.parametrize(
    ("format", "at"), [(tarfile.PAX_FORMAT, 0), (tarfile.PAX_FORMAT, 512), (tarfile.GNU_FORMAT, 0)]
)
def test_a_member_whose_long_name_is_damaged_is_not_read_under_another(saved, format, at):
    member = bytearray(w.tar([("1.cls".rjust(100, "x") + ".old", b"1")], format)[:-1024])
    member[at] ^= 0x40
    first, bad, last = outcomes(fl.open(saved(tar_of([0])[:1024] + member + tar_of([2]))))
    assert (first, last) == (0, 2) and "damaged" in bad


def test_a_shard_in_another_compression_is_a_bad_sample(saved):
    first, bad = outcomes(
        fl.open([saved(tar_of([0])), saved(lzma.compress(tar_of([1])), "b.tar.xz")])
    )
    assert first == 0 and "b.tar.xz: record 0 at byte 0: not a tar archive" in bad


def zstd(contents, command="zstd"):
    return subprocess.run(command.split(), input=contents, capture_output=True, check=True).stdout


@pytest.mark.parametrize("command", ["pzstd -q -p1 -c", "zstd --long=31 -1"])
def test_what_the_zstd_programs_write(saved, command):
    assert outcomes(fl.open(saved(zstd(tar_of(range(3)), command), "a"))) == [0, 1, 2]
    assert outcomes(fl.open(saved(zstd(examples(range(3)), command), "b")), "n") == [0, 1, 2]


def bgzip_block(contents):
    body = struct.pack("<BHH", 1, len(contents), len(contents) ^ 0xFFFF) + contents
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 25)
    return header + body + struct.pack("<II", zlib.crc32(contents), len(contents))


@pytest.mark.parametrize("before", [1, 9, 11, 13, 17])
def test_a_bgzip_header_between_two_reads(saved, before):
    contents = w.tar([("0.bin", bytes(range(256)) * 1200)])
    source = io.BytesIO(contents)
    overhead = len(bgzip_block(b""))
    lengths = [60_000] * 4 + [(256 << 10) - before - 240_000 - 5 * overhead, 60_000, 0]
    blocks = [bgzip_block(source.read(length)) for length in lengths]
    assert len(b"".join(blocks[:5])) == (256 << 10) - before
    assert gzip.decompress(b"".join(blocks)) == contents
    assert outcomes(fl.open(saved(b"".join(blocks))), "bin") == [list(range(256)) * 1200]


@pytest.mark.parametrize("version", [0, 1])
def test_an_lmdb_of_either_release(tmp_path, version):
    rng = np.random.default_rng(0)
    with lmdb.open(str(tmp_path), map_size=1 << 26, lib_version=version) as env:
        for _ in range(3):
            with env.begin(write=True) as txn:
                for _ in range(400):
                    txn.put(rng.bytes(rng.integers(1, 300)), rng.bytes(rng.choice([0, 30, 9000])))
        with env.begin() as txn:
            expected = list(txn.cursor())
    assert [(bytes(s["key"]), bytes(s["value"])) for s in fl.open(tmp_path)] == expected


def test_records_that_overlap_are_split_by_file(saved):
    files = [saved(bytes([number]) * 20, f"{number}") for number in range(6)]
    parts = fl.open(files, record_bytes=4, hop_bytes=1).split([0.5, 0.5])
    first, second = (set(part.column("record").ravel()) for part in parts)
    assert first and second and not first & second


def test_a_file_that_a_list_repeats_stays_on_one_side(saved):
    for number in range(20):
        saved(bytes([number]), f"{number}.jpg")
    listed = saved(b"".join(b"%d.jpg %d\n" % (i % 20, i % 20) for i in range(60)), "list.txt")
    first, second = (set(part.column("label")) for part in fl.open(listed).split([0.5, 0.5]))
    assert first | second == set(range(20)) and first and second and not first & second


def test_fixed_length_with_bytes_left_over(saved):
    path = saved(b"HHaaabbb", "a")
    with pytest.raises(fl.DataError, match=r"a: 2 bytes are left over after 2 .*header_bytes"):
        fl.open(path, record_bytes=3)
    with pytest.raises(fl.DataError, match="8 bytes are fewer than header_bytes"):
        fl.open(path, record_bytes=3, header_bytes=9)
    assert fl.open(path, record_bytes=3, header_bytes=2).column("record").tobytes() == b"aaabbb"
    assert fl.open(path, record_bytes=3, hop_bytes=3).column("record").tobytes() == b"HHaaab"


@pytest.mark.parametrize(
    ("ending", "encoding", "pack"), [("gz", "GZIP", gzip.compress), ("zst", "ZSTD", zstd)]
)
def test_fixed_length_never_gives_compressed_bytes_unasked(saved, ending, encoding, pack):
    def read(name, **options):
        return fl.open(saved(packed, name), record_bytes=1, **options).column("record").tobytes()

    packed = pack(b"abcdef")
    assert read(f"a.{ending}") == read("a", encoding=encoding) == b"abcdef"
    assert read(f"a.{ending}", encoding="NONE") == packed
    with pytest.raises(fl.OptionError, match=f"looks compressed: pass encoding='{encoding}'"):
        read("a")
    with pytest.raises(fl.DataError, match="decompress it"):
        read("a.xz")
