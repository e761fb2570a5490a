"""shuffle="chunks", and filter."""

import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import feedline as fl

GROUP = 500


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "a.parquet"
    numbers = np.arange(200 * GROUP)
    pq.write_table(pa.table({"n": numbers, "odd": numbers % 2 == 1}), path, row_group_size=GROUP)
    return fl.open(path)


def order(dataset, **options):
    return np.concatenate(
        [b["n"][b.valid] for b in fl.Loader(dataset, 1024, shuffle="chunks", **options)]
    )


@pytest.mark.parametrize(
    "view",
    [
        lambda ds: ds,
        lambda ds: ds.map("n", fl.array.add(0)).select("n"),
        lambda ds: ds[::-3],
        lambda ds: ds.split([0.7, 0.3])[0],
        lambda ds: fl.concat([ds[60_100:], ds[:60_100]]),
    ],
)
@pytest.mark.parametrize("world_size", [1, 3])
def test_each_row_group_is_read_in_one_stretch(view, world_size, table):
    dataset = view(table)
    orders = [order(dataset, rank=rank, world_size=world_size) for rank in range(world_size)]
    assert sorted(np.concatenate(orders)) == sorted(dataset.column("n"))
    windows = [set(own[i : i + 1024] // GROUP) for own in orders for i in range(0, len(own), 1024)]
    arrivals = sum(
        len(now - before) for before, now in zip([set(), *windows], windows, strict=False)
    )
    assert 200 <= arrivals <= 202 + 17 * world_size and len(windows[0]) >= 14


def test_the_order_is_stable_and_resumes(table):
    loader = fl.Loader(table, 4, shuffle="chunks", seed=3)
    batches = iter(loader)
    assert next(batches)["n"].tolist() == [99965, 40439, 83218, 1225]
    resumed = fl.Loader(table, 4, shuffle="chunks", seed=3)
    resumed.load_state_dict(loader.state_dict())
    assert next(iter(resumed))["n"].tolist() == next(batches)["n"].tolist()
    with pytest.raises(fl.OptionError, match="shuffled in chunks needs the same number of ranks"):
        fl.Loader(table, 4, shuffle="chunks", rank=0, world_size=2).load_state_dict(
            loader.state_dict()
        )


def test_filter(table):
    seen = set()
    odd = table[:3000].filter(lambda row: seen.update(row) or row["odd"], fields="odd")
    assert seen == {"odd"} and list(odd.schema) == ["n", "odd"]
    assert pickle.loads(pickle.dumps(odd)).column("n").tolist() == list(range(1, 3000, 2))
    assert len(table.filter(lambda batch: batch["n"] < 1234, batched=True)) == 1234
    assert len(table[:0].filter(bool)) == 0
    with pytest.raises(fl.OptionError, match="must return 1000 bools"):
        table.filter(lambda batch: True, batched=True)
    with pytest.raises(fl.OptionError, match="filter first"):
        fl.mix([table, table], [1, 3]).filter(bool)
