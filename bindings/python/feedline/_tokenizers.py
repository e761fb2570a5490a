"""Hugging Face's `tokenizers`, whose versions 0 and 1 have different interfaces."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from feedline._arguments import wrong_type
from feedline._errors import DataError, NotFoundError, OptionError

# From this length on, an array is made more quickly than a list.
_LONG = 96

Encode = Callable[[list[str]], list[Any]]


class Definition(NamedTuple):
    """All that decides a tokenizer's ids."""

    # That of a tokenizer.json, without truncation and padding.
    text: str
    eos_token: str | None = None
    splits_special_tokens: bool = False
    is_from_object: bool = False


def definition_of(tokenizer: Any) -> Definition:
    """From a tokenizer.json or its folder, a `tokenizers.Tokenizer`, or one of transformers."""
    if isinstance(tokenizer, dict):
        return Definition(**tokenizer)
    if isinstance(tokenizer, str | os.PathLike):
        return _from_file(Path(tokenizer).expanduser())
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if not hasattr(backend, "to_str"):
        wrong_type("tokenizer", "a tokenizer.json, or a tokenizer that is backed by one", tokenizer)
    return Definition(
        _unlimited(json.loads(backend.to_str())),
        getattr(tokenizer, "eos_token", None),
        bool(getattr(backend, "encode_special_tokens", False)),
        is_from_object=True,
    )


def _from_file(path: Path) -> Definition:
    file = path / "tokenizer.json" if path.is_dir() else path
    if not file.is_file():
        raise NotFoundError(
            f"{file}: No such file. For a model's name, give AutoTokenizer.from_pretrained(name)"
        )
    beside = file.with_name("tokenizer_config.json")
    eos = _read_object(beside).get("eos_token") if beside.is_file() else None
    return Definition(
        _unlimited(_read_object(file)), eos["content"] if isinstance(eos, dict) else eos
    )


def _read_object(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise DataError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(content, dict):
        raise DataError(f"{path}: it holds no JSON object")
    return content


def _unlimited(content: dict[str, Any]) -> str:
    """A file's own truncation and padding would apply without a word."""
    return json.dumps(content | {"truncation": None, "padding": None})


def load(definition: Definition) -> Any:
    try:
        import tokenizers
    except ImportError:
        raise OptionError("tokenizing needs the package `tokenizers`: install it") from None
    try:
        tokenizer = tokenizers.Tokenizer.from_str(definition.text)
    except Exception as error:  # The library has no class of its own.
        raise DataError(f"not a tokenizer: {error}") from None
    if definition.is_from_object and isinstance(tokenizer.model, tokenizers.models.Unigram):
        # The library's parser misreads the last bit of some scores, which decides ties.
        model = json.loads(definition.text)["model"]
        pieces = [(piece, score) for piece, score in model["vocab"]]
        rest = {name: model[name] for name in ("unk_id", "byte_fallback") if name in model}
        tokenizer.model = tokenizers.models.Unigram(pieces, **rest)
    return tokenizer


def encoder(tokenizer: Any, definition: Definition, max_length: int | None) -> Encode:
    """It runs on the calling thread alone, since the loader's threads fill the CPUs already."""
    import tokenizers

    if not hasattr(tokenizer, "compile"):
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        tokenizer.encode_special_tokens = definition.splits_special_tokens
        if max_length is not None:
            tokenizer.enable_truncation(max_length)
        return lambda texts: [result.ids for result in tokenizer.encode_batch_fast(texts)]

    tokenizers.set_max_threads(1)
    compiled = tokenizer.compile()
    options = {
        "encode_special_tokens": definition.splits_special_tokens,
        "truncation": None if max_length is None else tokenizers.Truncation(max_length=max_length),
    }
    return lambda texts: [
        result.ids if len(result) < _LONG else result.ids_dlpack
        for result in compiled.encode_batch(texts, **options)
    ]
