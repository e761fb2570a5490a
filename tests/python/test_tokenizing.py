import json
import pickle
import re
import sys

import numpy as np
import pytest

import feedline as fl
from feedline import _tokenizers
from programs import ROOT, output
from tokens import TEMPLATE, make_tokenizer

CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "The capital?"},
    {"role": "assistant", "content": "Paris."},
    {"role": "user", "content": "Paris."},
    {"role": "assistant", "content": "Yes é"},
]


@pytest.fixture(scope="module")
def tokenizer():
    return make_tokenizer()


@pytest.fixture
def calls(monkeypatch):
    """How many texts each call of the tokenizer has had."""
    counts, make = [], _tokenizers.encoder

    def counting(*arguments):
        encode = make(*arguments)
        return lambda texts: counts.append(len(texts)) or encode(texts)

    monkeypatch.setattr(_tokenizers, "encoder", counting)
    return counts


def table(tmp_path, values, field="text"):
    if not (path := tmp_path / "a.jsonl").exists():
        path.write_text("".join(json.dumps({field: value}) + "\n" for value in values))
    return fl.open(path)


def random_texts(count):
    rng = np.random.default_rng(0)
    words = ["The", " capital", " ", "\n", "é", "語", "😀", "<|end|>", "x"]
    return ["".join(rng.choice(words, rng.integers(30))) for _ in range(count)]


@pytest.mark.parametrize("form", ["transformers", "tokenizers", "file", "folder"])
def test_ids_are_the_tokenizers_own_without_its_truncation_and_padding(form, tmp_path):
    texts, own = random_texts(300), make_tokenizer()
    expected = own(texts)["input_ids"]
    own.backend_tokenizer.enable_truncation(4)
    own.backend_tokenizer.enable_padding(length=50)
    own.save_pretrained(tmp_path / "t")
    given = {"transformers": own, "tokenizers": own.backend_tokenizer, "folder": tmp_path / "t"}
    op = fl.text.tokenize(given.get(form, tmp_path / "t/tokenizer.json"))
    dataset = pickle.loads(pickle.dumps(table(tmp_path, texts).map("text", op, to="ids")))
    for batch in fl.Loader(dataset, 64, shuffle=True):
        assert list(map(list, batch["ids"])) == [expected[i] for i in batch.index]
    assert list(dataset[7]["ids"]) == expected[7] and own.backend_tokenizer.truncation


def test_eos_and_max_length(tokenizer, tmp_path):
    dataset = table(tmp_path, ["The capital of France", ""])
    whole, end = tokenizer(dataset[0]["text"])["input_ids"], tokenizer.eos_token_id

    def ids(*arguments, given=tokenizer, **options):
        mapped = dataset.map("text", fl.text.tokenize(given, *arguments, **options))
        return list(map(list, mapped.column("text")))

    assert ids(eos=True) == ids(eos="<|end|>") == [[*whole, end], [0, end]]
    assert ids(3) == [whole[:3], [0]] and ids(3, eos=True) == [[*whole[:2], end], [0, end]]
    with pytest.raises(fl.OptionError, match="leaves no room"):
        ids(2, eos=True)
    with pytest.raises(fl.OptionError, match="does not name its end-of-text token"):
        ids(given=tokenizer.backend_tokenizer, eos=True)


@pytest.mark.parametrize(
    "read",
    [
        lambda ds: list(fl.Loader(ds, 250, pad={"text": 0})),
        lambda ds: ds.column("text"),
        lambda ds: ds.cache("memory"),
        lambda ds: ds.cache("disk"),
        lambda ds: ds.pack("text", length=256).column("text"),
    ],
)
def test_many_texts_go_in_one_call(read, tokenizer, tmp_path, calls):
    read(table(tmp_path, random_texts(2000)).map("text", fl.text.tokenize(tokenizer)))
    assert sum(calls) >= 2000 and sum(calls) / len(calls) > 3


def test_the_disk_cache_goes_by_the_tokenizers_content(tmp_path, calls):
    def cached(tokenizer, **options):
        calls.clear()
        dataset = table(tmp_path, ["Lyon"]).map("text", fl.text.tokenize(tokenizer, **options))
        return list(dataset.cache("disk").pack("text", length=9)[0]["text"]), sum(calls)

    first, count = cached(make_tokenizer())
    assert count == 1 and cached(make_tokenizer()) == (first, 0)
    other = make_tokenizer()
    other.add_tokens(["Lyon"])
    assert cached(other)[0] != first and cached(make_tokenizer(), eos=True)[0] != first


def test_bad_text_is_a_bad_sample(tokenizer, tmp_path):
    (tmp_path / "a.csv").write_bytes(b"text,n\nParis,1\n\xe9,2\n,3\nFrance,4\n")
    dataset = fl.open(tmp_path).map("text", fl.text.tokenize(tokenizer))
    loader = fl.Loader(dataset, 4, on_error="skip")
    with pytest.warns(fl.DataWarning):
        (batch,) = loader
    assert list(batch.valid) == [True, False, False, True]
    assert "line 3" in loader.errors[0].message and "not UTF-8" in loader.errors[0].message
    assert list(batch["text"][3]) == tokenizer("France")["input_ids"]


MARKED = TEMPLATE.replace(
    "{{ m.content }}<|end|>",
    "{% if m.role == 'assistant' %}{% generation %}{{ m.content }}<|end|>{% endgeneration %}"
    "{% else %}{{ m.content }}<|end|>{% endif %}",
)
# As Qwen 3 does, it writes the last turn in another way than earlier ones.
THINKING = TEMPLATE.replace(
    "{{ m.content }}", "{{ '?' if loop.last and m.role == 'assistant' }}{{ m.content }}"
)


@pytest.mark.parametrize(
    ("template", "last"), [(TEMPLATE, "Yes é"), (MARKED, "Yes é"), (THINKING, "?Yes é")]
)
def test_only_the_assistants_turns_have_labels(template, last, tmp_path):
    tokenizer = make_tokenizer(template)
    roles = {"user": "human", "assistant": "gpt", "system": "system"}
    shared = [{"from": roles[m["role"]], "value": m["content"]} for m in CHAT]
    dataset = table(tmp_path, [CHAT, shared], "messages").map("messages", fl.text.chat(tokenizer))
    for sample in pickle.loads(pickle.dumps(dataset)).cache("disk"):
        ids, labels = sample.values()
        assert list(ids) == tokenizer.apply_chat_template(CHAT)["input_ids"]
        assert (labels[labels != -100] == ids[labels != -100]).all()
        assert tokenizer.decode(labels[labels != -100]) == f"Paris.<|end|>{last}<|end|>"


def test_bad_conversations(tokenizer, tmp_path):
    dataset = table(tmp_path, [CHAT, [], [{"role": "user"}], None], "messages")
    chats = dataset.map("messages", fl.text.chat(tokenizer))
    for row, cause in (1, "not empty"), (2, "message 0 needs a role and a content"), (3, "None"):
        with pytest.raises(fl.DataError, match=f"line {row + 1}.*{cause}"):
            chats[row]
    with pytest.raises(fl.OptionError, match="no chat template"):
        fl.text.chat(make_tokenizer(None))
    with pytest.raises(fl.OptionError, match=r"text\.chat"):
        dataset.map("messages", fl.text.tokenize(tokenizer))


def test_the_examples_loss_falls(tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path / "t")
    table(tmp_path, [f"The capital of France is Paris. {n}" for n in range(300)])
    program = [ROOT / "examples/language_model.py", tmp_path / "a.jsonl", tmp_path / "t"]
    printed = output(sys.executable, *program, "--length", "64", "--epochs", "3")
    losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", printed)]
    assert len(losses) == 3 and losses[-1] < 0.7 * losses[0]


def test_ties_of_a_unigram_model_fall_as_in_the_object():
    import tokenizers

    rng = np.random.default_rng(0)
    texts = ["-" * count for count in range(1, 60)]
    for _ in range(30):
        scores = np.float32(-rng.uniform(5, 12, 2)).tolist()
        pieces = [("<unk>", 0.0), ("-", scores[0]), ("---", scores[1])]
        tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(pieces, 0, False))
        ids = fl.readers.python(texts).map("data", fl.text.tokenize(tokenizer)).column("data")
        assert [row.tolist() for row in ids] == [one.ids for one in tokenizer.encode_batch(texts)]
