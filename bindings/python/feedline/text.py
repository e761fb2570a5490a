"""From text to tokens, for `Dataset.map`. It needs Hugging Face's package `tokenizers`."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

from feedline import _native, _tokenizers
from feedline._arguments import checked_keywords, integer
from feedline._chat import ChatEncoder
from feedline._errors import OptionError
from feedline._op import FieldsOp, Op
from feedline._recipe import Recipe

__all__ = ["chat", "tokenize"]


@checked_keywords
def tokenize(tokenizer: Any, max_length: int | None = None, eos: bool | str = False) -> Op:
    """Turns text into int64 ids, with the special tokens that the tokenizer adds itself.

    The truncation and padding that a tokenizer may hold are switched off.

    Args:
        tokenizer: A tokenizer.json or its folder, or a tokenizer of `tokenizers` or transformers.
        max_length: Longer texts are cut to this many ids, special ones included.
        eos: Ends each text with the end-of-text token. That may also be given, as a string.
    """
    definition = _tokenizers.definition_of(tokenizer)
    loaded = _tokenizers.load(definition)
    last = _eos_id(loaded, eos if isinstance(eos, str) else definition.eos_token) if eos else None
    room = None
    if max_length is not None:
        own = _tokenizers.encoder(loaded, definition, None)([""])[0]
        room = integer("max_length", max_length) - (last is not None and own[-1:] != [last])
        if room <= len(own):
            raise OptionError(f"max_length={max_length} leaves no room beside the special tokens")
    native = _native.tokenize(
        f"{_digest(*definition)}, max_length={max_length}, eos={last}",
        _tokenizers.encoder(loaded, definition, room),
        last,
    )
    return Op(native, Recipe("text.tokenize", definition._asdict(), max_length, eos))


def chat(tokenizer: Any) -> FieldsOp:
    """Replaces a field of chat messages by `input_ids` and `labels`.

    The ids are those of `apply_chat_template`. The labels are -100 outside the assistant's turns.

    Args:
        tokenizer: One of transformers that has a chat template, or its folder.
    """
    if isinstance(tokenizer, str | os.PathLike):
        from transformers import AutoTokenizer

        folder = Path(tokenizer).expanduser()
        tokenizer = AutoTokenizer.from_pretrained(folder.parent if folder.is_file() else folder)
    if not getattr(tokenizer, "chat_template", None):
        raise OptionError(
            "the tokenizer has no chat template: give that of an instruction-tuned model"
        )
    definition = _tokenizers.definition_of(tokenizer)
    encode = ChatEncoder(tokenizer, _tokenizers.load(definition))
    digest = _digest(*definition, tokenizer.get_chat_template(), tokenizer.special_tokens_map)

    def apply(dataset: _native.Dataset, field: str) -> _native.Dataset:
        mapped = _native.map_chat(dataset, field, digest, encode)
        return mapped.select(
            [name for name in mapped.schema() if name != field or name == "labels"]
        )

    return FieldsOp(apply, f"text.chat({digest})", Recipe("text.chat", tokenizer))


def _eos_id(tokenizer: Any, token: str | None) -> int:
    if token is None:
        raise OptionError(
            "the tokenizer does not name its end-of-text token: give it, as in eos='<|endoftext|>'"
        )
    number = tokenizer.token_to_id(token)
    if number is None:
        raise OptionError(f"the tokenizer has no token {token!r}")
    return int(number)


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
