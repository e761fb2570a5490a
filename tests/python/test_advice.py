"""What the error for an unknown name advises."""

import pytest

import feedline as fl
from support import counting, write


def advice(call):
    with pytest.raises(fl.OptionError) as raised:
        call()
    return str(raised.value).partition(" (known: ")[0].partition("': ")[2]


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("drop_last", "write last_batch='drop'"),
        ("collate_fn", "pad="),
        ("pin_memory", "device='cuda'"),
        ("persistent_workers", "leave it out"),
        ("num_shards", "did you mean 'world_size'?"),
        ("prefetch_factor", "did you mean 'prefetch'?"),
        ("generator", "did you mean 'seed'?"),
        ("shufle", "did you mean 'shuffle'?"),
        ("BatchSize", "did you mean 'batch_size'?"),
    ],
)
def test_a_loaders_option(option, expected):
    assert expected in advice(lambda: fl.Loader(counting(2), **{option: 1}))


def test_a_readers_option(tmp_path):
    write(tmp_path, {"a.jpg": b"", "a.csv": b"1,2\n"})
    assert "'delimiter'" in advice(lambda: fl.open(tmp_path / "a.csv", sep=","))
    assert "'file_filters'" in advice(lambda: fl.open(tmp_path, extensions=".jpg"))
    assert "Loader" in advice(lambda: fl.open(tmp_path, batch_size=2))


def test_nothing_is_guessed_from_afar():
    assert advice(lambda: fl.Loader(counting(2), timeout=1)) == ""
    assert advice(lambda: fl.image.resize(8, "area")) == ""
    assert advice(lambda: counting(2).select("image")) == ""
    assert advice(lambda: fl.configure(verbose=True)) == ""


def test_a_long_list_of_names_is_cut():
    with pytest.raises(fl.OptionError, match=r"'column_7'\?.*, and 936 more\)$"):
        fl.readers.python([{f"column_{i}": 0 for i in range(1000)}]).select("colunm_7")
