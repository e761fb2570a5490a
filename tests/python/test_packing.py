import pickle

import numpy as np
import pytest
import torch
from transformers import DataCollatorWithFlattening, LlamaConfig, LlamaForCausalLM

import feedline as fl
from tokens import write_megatron


def numbered(lengths):
    return np.split(np.arange(1, sum(lengths) + 1), np.cumsum(lengths)[:-1])


def source(documents, **more):
    rows = [{"input_ids": ids} | {k: make(ids) for k, make in more.items()} for ids in documents]
    return fl.readers.python(rows, features={name: fl.Feature("int64", [None]) for name in rows[0]})


def best_fit_rows(lengths, room):
    rows = []
    for length in sorted(filter(None, lengths), reverse=True):
        fitting = [i for i, used in enumerate(rows) if used + length <= room]
        if not fitting:
            rows.append(length)
        else:
            rows[max(fitting, key=rows.__getitem__)] += length
    return sorted(rows)


@pytest.mark.parametrize("method", ["best_fit", "concat"])
@pytest.mark.parametrize("seed", range(12))
def test_every_token_appears_once_and_positions_restart(method, seed, tmp_path):
    rng = np.random.default_rng(seed)
    length = int(rng.integers(2, 40))
    lengths = rng.integers(0, (length if method == "best_fit" else 3 * length) + 1, 60)
    documents = numbered(lengths)
    if seed % 2:
        stored = fl.open(write_megatron(tmp_path / "a", [[ids] for ids in documents]))
        dataset = stored.rename({"tokens": "input_ids"})
    else:
        dataset = source(documents)
    packed = dataset.pack("input_ids", "labels", length=length, method=method)
    (batch,) = fl.Loader(packed, len(packed), shuffle=True)
    ids, labels, positions, segments = batch.values()
    assert sorted(ids[segments > 0]) == list(range(1, sum(lengths) + 1))
    assert not ids[segments == 0].any() and not positions[segments == 0].any()

    starts = np.isin(ids, [own[0] for own in documents if len(own)])
    if method == "best_fit":
        assert starts[:, 0].all()
        assert sorted((segments > 0).sum(1)) == best_fit_rows(lengths, length)
    starts[:, 0] = True
    inner = (segments > 0) & ~starts
    assert (segments == np.cumsum(starts, 1) * (ids > 0)).all() and not positions[starts].any()
    assert (np.diff(positions)[inner[:, 1:]] == 1).all() and (np.diff(ids)[inner[:, 1:]] == 1).all()
    assert (labels == np.where(inner, ids.astype(np.int64), -100)).all()


def test_further_fields_and_padding():
    dataset = source(numbered([2, 1]), labels=lambda ids: -ids, weight=lambda ids: ids * 10)
    row = dataset.pack("input_ids", "labels", "weight", length=4, pad={"input_ids": 7})[0]
    assert {name: list(values) for name, values in row.items()} == {
        "input_ids": [1, 2, 3, 7],
        "labels": [-100, -2, -100, -100],
        "weight": [10, 20, 30, 0],
        "position_ids": [0, 1, 0, 0],
        "segment_ids": [1, 1, 2, 0],
    }
    uneven = source(numbered([2, 1]), labels=lambda ids: ids[:1])
    with pytest.raises(fl.DataError, match="field 'labels' has 1 tokens, but 'input_ids' had 2"):
        uneven.pack("input_ids", "labels", length=4)[0]


def test_rows_are_stable_and_resume(tmp_path):
    documents = [[ids] for ids in numbered([3, 5, 2, 4, 1, 3, 2])]
    packed = fl.open(write_megatron(tmp_path / "a", documents)).pack("tokens", length=5)
    assert packed.column("tokens")[:, [0, 4]].tolist() == [[1, 20], [4, 8], [9, 18], [11, 15]]
    loader = fl.Loader(packed, 1, shuffle=True)
    batches = iter(loader)
    next(batches)
    resumed = fl.Loader(pickle.loads(pickle.dumps(packed)), 1, shuffle=True)
    resumed.load_state_dict(loader.state_dict())
    assert [b.index[0] for b in resumed] == [b.index[0] for b in batches]
    assert packed.source(0).endswith("a.bin: document 0 and 1 more")
    assert len(fl.mix([packed, packed], [1, 3]).column("tokens")) == 8


def test_a_long_document_is_never_cut_in_silence():
    with pytest.raises(fl.OptionError, match=r"it has 9 tokens.*max_length=.*filter.*'concat'"):
        source(numbered([2, 9])).pack("input_ids", length=8)
    with pytest.raises(fl.OptionError, match="pack first"):
        fl.mix([source(numbered([2, 3, 4]))] * 2, [1, 3]).pack("input_ids", length=8)


def test_a_bad_document_has_a_row_of_its_own(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"ids": [1, 2]}\n{"ids": [3\n{"ids": null}\n{"ids": [4]}\n')
    packed = fl.open(tmp_path).pack("ids", length=3)
    assert len(packed) == 2 and list(packed[0]["ids"]) == [1, 2, 4]
    with pytest.raises(fl.DataError, match="line 2"):
        packed[1]


@pytest.mark.parametrize("is_packed", [False, True])
def test_flatten_gives_what_transformers_does(is_packed):
    documents = numbered([3, 2, 4, 1])
    dataset = source(documents, labels=lambda ids: ids)
    if is_packed:
        dataset = dataset.pack("input_ids", "labels", length=5)
    (batch,) = fl.Loader(dataset, 4, batch_ops=[fl.batch.flatten()], output="torch")
    collate = DataCollatorWithFlattening(return_flash_attn_kwargs=True, return_seq_idx=True)
    expected = collate([{"input_ids": ids.tolist()} for ids in documents])
    torch.testing.assert_close(dict(batch), expected)
    assert type(batch["max_length_q"]) is int


def test_flatten_leaves_no_label_in_padding_or_filler_rows():
    packed = source(numbered([3])).pack("input_ids", "labels", length=4)
    (batch,) = fl.Loader(packed, 2, last_batch="pad", batch_ops=[fl.batch.flatten()])
    assert batch["labels"].tolist() == [[-100, 2, 3] + [-100] * 5]
    assert batch["cu_seq_lens_q"].tolist() == [0, 3, 4, 7, 8]


@pytest.mark.parametrize("flattens", [False, True])
@pytest.mark.parametrize("attention", ["eager", "sdpa"])
def test_a_model_gives_the_loss_of_the_documents_one_by_one(attention, flattens):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
    config = LlamaConfig(vocab_size=99, num_attention_heads=2, initializer_range=0.5, **sizes)
    config._attn_implementation = attention
    model = LlamaForCausalLM(config).eval()
    documents = numbered([7, 2, 12, 5, 1, 9, 3])
    alone = [torch.tensor(ids)[None] for ids in documents if len(ids) > 1]
    total = sum(model(ids, labels=ids).loss * (ids.numel() - 1) for ids in alone)
    expected = total / sum(ids.numel() - 1 for ids in alone)

    packed = source(documents).pack("input_ids", "labels", length=16)
    (batch,) = fl.Loader(packed, 8, output="torch", batch_ops=[fl.batch.flatten()] * flattens)
    torch.testing.assert_close(model(**batch, use_cache=False).loss, expected)
    assert abs(model(batch["input_ids"], labels=batch["labels"]).loss - expected) > 0.01
