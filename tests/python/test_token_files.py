import struct

import numpy as np
import pytest

import feedline as fl
from remote_support import contents
from tokens import llmc, megatron_index, write_megatron


def lists(dataset):
    return [list(tokens) for tokens in dataset.column("tokens")]


def test_real_files(data):
    prefix = data / "tokens/megatron/ag_news_prompt_targets_document"
    lengths = np.fromfile(prefix.with_suffix(".idx"), "<i4", 100, offset=34)
    expected = np.split(np.fromfile(prefix.with_suffix(".bin"), "<i4"), np.cumsum(lengths)[:-1])
    for path in prefix.with_suffix(".bin"), prefix.with_suffix(".idx"), prefix.parent:
        assert lists(fl.open(path)) == list(map(list, expected))
    bare = data / "tokens/nanogpt/val.bin"
    windows = np.lib.stride_tricks.sliding_window_view(np.fromfile(bare, "<u2"), 65)[::64]
    dataset = fl.readers.tokens(bare, dtype=np.uint16, length=65, step=64)
    np.testing.assert_array_equal(dataset.column("tokens"), windows, strict=True)


@pytest.mark.parametrize("kind", ["megatron", "llmc", "bare", "npy"])
@pytest.mark.parametrize("seed", range(5))
def test_windows_hold_every_token_once_an_epoch(kind, seed, tmp_path):
    rng = np.random.default_rng(seed)
    length = int(rng.integers(1, 40))
    stream = np.arange(length * 30 + rng.integers(length), dtype=np.uint16)
    for number, part in enumerate(np.split(stream, np.sort(rng.integers(len(stream), size=6)))):
        if kind == "megatron":
            write_megatron(tmp_path / str(number), [[part]])
        elif kind == "npy":
            np.save(tmp_path / f"{number}.npy", part)
        else:
            (tmp_path / f"{number}.bin").write_bytes(llmc(part) if kind == "llmc" else part)
    dataset = fl.readers.tokens(tmp_path, dtype="uint16" if kind == "bare" else None, length=length)
    seen = [
        batch["tokens"][batch.valid]
        for rank in range(3)
        for batch in fl.Loader(dataset, 4, shuffle=True, rank=rank, world_size=3)
    ]
    assert sorted(np.concatenate(seen).ravel()) == list(range(length * 30))
    assert dataset.metadata == {"tokens": len(stream)}


def test_documents(tmp_path):
    write_megatron(tmp_path / "m", [[[1, 2], [3]], [], [[70_000]]], "int32")
    assert lists(fl.open(tmp_path / "m.*")) == [[1, 2, 3], [], [70_000]]
    (tmp_path / "gpt2.bin").write_bytes(llmc([9, 50256, 1, 2, 50256]))
    assert lists(fl.open(tmp_path / "gpt2.bin")) == [[9], [50256, 1, 2], [50256]]
    (tmp_path / "llama.bin").write_bytes(llmc([128000, 1, 128000, 2], "uint32"))
    assert lists(fl.open(tmp_path / "llama.bin")) == [[128000, 1], [128000, 2]]
    # The bytes of 1 also lie across the first two.
    np.array([256, 0, 1, 1, 5], "<u2").tofile(tmp_path / "bare.bin")
    assert lists(fl.readers.tokens(tmp_path / "bare.bin", dtype="uint16", eos=1)) == [
        [256, 0, 1],
        [1],
        [5],
    ]


def test_from_a_server(tmp_path, url):
    rng = np.random.default_rng(0)
    for name in "ab":
        write_megatron(
            tmp_path / name, [[rng.integers(9, size=n)] for n in rng.integers(1, 50, 2500)]
        )
    for change in lambda ds: ds, lambda ds: ds.pack("tokens", length=64):
        remote, local = (change(fl.open(f"{root}/{{a,b}}.bin")) for root in (url, tmp_path))
        assert contents(remote, shuffle=True) == contents(local, shuffle=True)


def test_nothing_is_guessed(tmp_path):
    (path := tmp_path / "train.bin").write_bytes(bytes(range(10)))
    for options, cause in [
        ({"length": 2}, "give dtype="),
        ({"dtype": "uint16"}, "give length= for windows"),
        ({"dtype": "uint16", "eos": 7}, "the token 7 is not in it"),
        ({"dtype": "float32", "length": 2}, "a type of integers"),
    ]:
        with pytest.raises(fl.OptionError, match=rf"train\.bin: .*{cause}"):
            fl.readers.tokens(path, **options)
    with pytest.raises(fl.DataError, match="10 bytes are no whole number of uint32"):
        fl.readers.tokens(path, dtype="uint32", length=2)
    (tmp_path / "val.bin").write_bytes(llmc([1, 2]))
    with pytest.raises(fl.OptionError, match="of the splits train, val"):
        fl.readers.tokens(tmp_path, dtype="uint16", length=2)
    with pytest.raises(fl.OptionError, match="but its tokens are uint16"):
        fl.open(tmp_path / "val.bin", dtype="uint32", length=2)


def test_an_index_that_disagrees_with_its_tokens(tmp_path):
    documents = [[[1, 2]], [[3]], [[4, 5]]]
    path, index = write_megatron(tmp_path / "a", documents), megatron_index(documents)
    path.with_suffix(".idx").write_bytes(index[:38] + struct.pack("<i", 2) + index[42:])
    with pytest.raises(fl.DataError, match=r"a\.bin: document 1: the index disagrees"):
        fl.open(path)[1]
    assert list(fl.open(path)[2]["tokens"]) == [4, 5]
    path.with_suffix(".idx").write_bytes(index[:-1])
    with pytest.raises(fl.DataError, match=r"a\.idx: it is cut short"):
        fl.open(path)
    path.with_suffix(".idx").write_bytes(index)
    path.write_bytes(bytes(8))
    with pytest.raises(fl.DataError, match="it is for 10 bytes of tokens, but there are 8"):
        fl.open(path, length=2)
    path.write_bytes(llmc([1, 2])[:-2])
    with pytest.raises(fl.DataError, match="its header says 2 tokens"):
        fl.open(path, length=2)
