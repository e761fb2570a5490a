import csv

import numpy as np
import pandas as pd
import pytest

import feedline as fl
from tables import errors_by_row, rows


def opened(tmp_path, text, **options):
    (tmp_path / "a.csv").write_bytes(text.encode())
    return fl.open(tmp_path / "a.csv", **options)


@pytest.mark.parametrize("seed", range(20))
def test_random_tables_of_pandas(seed, tmp_path):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 200)
    words = ["".join(rng.choice(list('ab ,;"\n\té#'), rng.integers(20))) for _ in range(2 * count)]
    frame = pd.DataFrame(
        {
            "text": [f"{a}x{b}" for a, b in zip(words[:count], words[count:], strict=True)],
            "id": rng.integers(-(2**62), 2**62, count),
            "score": rng.normal(size=count),
            "flag": rng.random(count) < 0.5,
        }
    )
    frame.to_csv(
        tmp_path / "a.csv",
        index=False,
        sep=rng.choice(list(",;\t")),
        quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=rng.choice(["\n", "\r\n"]),
        encoding=rng.choice(["utf-8", "utf-8-sig"]),
    )
    assert rows(fl.open(tmp_path / "a.csv")) == frame.to_dict("records")


def test_only_a_chosen_column_of_text_changes_the_default(tmp_path):
    text = "Name,x,y\nann,1,2.5\nNA,3,\n,5,6\n"
    dataset = opened(tmp_path, text)
    assert dataset.schema == {"Name": fl.Feature(str), "x": fl.Feature(int), "y": fl.Feature(float)}
    assert dataset.column("Name") == ["ann", "NA", None] and np.isnan(dataset[1]["y"])
    assert list(opened(tmp_path, text, columns=["y"], label="x").schema) == ["data", "label"]
    assert rows(opened(tmp_path, text, columns=[1], label="name")[:1]) == [{"x": 1, "label": "ann"}]
    assert list(opened(tmp_path, "x,y\n1,2\n", by_column=True).schema) == ["x", "y"]


def test_text_among_numbers_stays_an_error(tmp_path):
    text = "name,x\na,1\nb,oops\nc,3\nd,e,4\n"
    errors = errors_by_row(opened(tmp_path, text))
    assert "line 3" in errors[1] and "column 'x': it holds 'oops' among numbers" in errors[1]
    assert "it has 3 cells" in errors[3] and len(errors) == 2
    assert opened(tmp_path, text, features={"x": fl.Feature(str)})[:3].column("x") == [
        "1",
        "oops",
        "3",
    ]


def test_the_other_decimal_mark_does_not_make_text(tmp_path):
    with pytest.raises(fl.DataError, match="decimal="):
        opened(tmp_path, "name;x\na;0,5\nb;1,5\n")[0]
    assert opened(tmp_path, "name;x\na;0,5\n", decimal=",")[0]["x"] == 0.5


def test_names_blanks_and_long_ids(tmp_path):
    assert rows(opened(tmp_path, '3,"Title",news\n')) == [{"0": 3, "1": "Title", "2": "news"}]
    assert rows(opened(tmp_path, ",a,a\n0,x,y\n")) == [{"0": 0, "a": "x", "a.1": "y"}]
    assert rows(opened(tmp_path, 'a, b, c\nx , 1, " y"\n')) == [{"a": "x", "b": 1, "c": " y"}]
    assert opened(tmp_path, f"a,id\nx,{2**70}\n")[0]["id"] == str(2**70)
