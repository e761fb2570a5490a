"""The batch call of `tokenizers`, on texts in memory. With BARE, its results stay unopened."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tokenizers

from contenders import RunEpoch
from settings import Settings

VERSION = tokenizers.__version__


def make_epoch(settings: Settings) -> RunEpoch:
    folder, is_bare = Path(settings.folder), "BARE" in os.environ
    texts = [json.loads(line)["text"] for line in (folder / "a.jsonl").read_text().splitlines()]
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    is_new = hasattr(tokenizer, "compile")
    encode = tokenizer.compile().encode_batch if is_new else tokenizer.encode_batch_fast

    def epoch() -> Iterator[tuple[Any, Any]]:
        for start in range(0, len(texts), settings.batch_size):
            results = encode(texts[start : start + settings.batch_size])
            yield results if is_bare else [result.ids for result in results], None

    return epoch
