"""Token files, and a small tokenizer."""

import struct

import numpy as np

TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


def megatron_index(documents, dtype="uint16"):
    """Each document is a list of sequences."""
    lengths = np.array([len(one) for document in documents for one in document], "<i4")
    offsets = (np.cumsum(lengths, dtype="<i8") - lengths) * np.dtype(dtype).itemsize
    bounds = np.cumsum([0, *map(len, documents)], dtype="<i8")
    code = {"int32": 4, "uint16": 8}[dtype]
    header = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, code, len(lengths), len(bounds))
    return header + lengths.tobytes() + offsets.tobytes() + bounds.tobytes()


def write_megatron(prefix, documents, dtype="uint16"):
    prefix.with_suffix(".idx").write_bytes(megatron_index(documents, dtype))
    tokens = [token for document in documents for one in document for token in one]
    np.array(tokens, dtype).tofile(prefix.with_suffix(".bin"))
    return prefix.with_suffix(".bin")


def llmc(tokens, dtype="uint16"):
    magic, version = (20240520, 1) if dtype == "uint16" else (20240801, 7)
    header = struct.pack("<3i", magic, version, len(tokens)).ljust(1024, b"\0")
    return header + np.array(tokens, dtype).tobytes()


def make_tokenizer(template=TEMPLATE):
    """One of transformers, which puts <|start|> before each text."""
    import tokenizers
    from transformers import PreTrainedTokenizerFast

    backend = tokenizers.ByteLevelBPETokenizer()
    special = ["<|start|>", "<|end|>"]
    text = ["The capital of France is Paris. The assistant thanks the user."] * 2
    backend.train_from_iterator(text, 400, special_tokens=special, show_progress=False)
    backend = tokenizers.Tokenizer.from_str(backend.to_str())
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        single="<|start|> $A", special_tokens=[("<|start|>", 0)]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|end|>", chat_template=template
    )
