"""Datasets made of several others."""

from collections.abc import Iterable, Sequence
from typing import Literal

from feedline import _native
from feedline._arguments import checked_keywords, number, optional_integer, text, wrong_type
from feedline._dataset import Dataset
from feedline._recipe import Recipe


def _listed(datasets: Iterable[Dataset]) -> list[Dataset]:
    if isinstance(datasets, Dataset):
        wrong_type("datasets", "a list of datasets", datasets)
    parts = list(datasets)
    for part in parts:
        if not isinstance(part, Dataset):
            wrong_type("each dataset", "an fl.Dataset", part)
    return parts


def concat(datasets: Iterable[Dataset]) -> Dataset:
    """One dataset after another. All must have the same fields, of the same types.

    Classes are united by name: the first dataset keeps its numbers, and new names follow.
    """
    parts = _listed(datasets)
    return Dataset(_native.concat([part._native for part in parts]), Recipe("concat", parts))


@checked_keywords
def zip(
    *datasets: Dataset,
    match: Literal["position", "stem"] | None = None,
    strip: str | Sequence[str] = (),
    missing: Literal["error", "drop"] = "error",
) -> Dataset:
    """Datasets side by side, of equal lengths and with distinct field names.

    `match="stem"` pairs samples by their files' names, in the order of the first dataset. That is
    the default for scanned folders, and "position" is for everything else.

    Args:
        strip: Suffixes to take off the stems, such as "_leftImg8bit" and "_gtFine_labelIds".
        missing: "drop" leaves out the files that have no partner.
    """
    rule = None if match is None else text("match", match)
    suffixes = [text("a suffix", one) for one in ([strip] if isinstance(strip, str) else strip)]
    parts = [part._native for part in _listed(datasets)]
    native = _native.zip(parts, rule, suffixes, text("missing", missing))
    return Dataset(native, Recipe("zip", *datasets, match=match, strip=suffixes, missing=missing))


@checked_keywords
def mix(datasets: Iterable[Dataset], ratios: Sequence[float], length: int | None = None) -> Dataset:
    """Draws from each dataset in the given ratio; `length` defaults to the sum of their lengths.

    Each epoch goes on where the last one stopped, so all of a dataset is seen before any repeats.
    """
    parts = _listed(datasets)
    shares = [number("a ratio", ratio) for ratio in ratios]
    native = _native.mix(
        [part._native for part in parts], shares, optional_integer("length", length)
    )
    return Dataset(native, Recipe("mix", parts, shares, length))
