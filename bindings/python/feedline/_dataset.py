"""Datasets and their views."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from feedline import _native
from feedline._arguments import (
    checked_keywords,
    height_and_width,
    integer,
    number,
    seed_bits,
    text,
    wrong_type,
)
from feedline._draws import fresh_seed_and_epoch
from feedline._errors import OptionError, SampleIndexError
from feedline._explanation import Explanation
from feedline._feature import Feature, python_schema
from feedline._filter import kept_samples
from feedline._functions import Function, Parallel, in_workers
from feedline._mapping import Fields, Step, field_names, map_field, map_samples
from feedline._recipe import MadeFromRecipe, Recipe, checked_dataset
from feedline._sheet import Sheet, draw
from feedline._values import indices


def _groups(group: Any) -> bool | str | NDArray[np.int64]:
    if group is None or isinstance(group, bool | str):
        return True if group is None else group
    if np.ndim(group) != 1:
        wrong_type("group", "a field's name, a value for each sample, or False", group)
    return np.unique(np.asarray(group), return_inverse=True)[1].astype(np.int64)


class Dataset(MadeFromRecipe[_native.Dataset]):
    """An immutable sequence of samples, each a dict of fields. `fl.open` makes one.

    `ds[i]` reads a sample: bytes are 1-D uint8 arrays, text is `str`, and random ops draw afresh
    on each call. A slice, a list of indices or a boolean mask gives a view.
    A dataset pickles as the calls that made it, without its data.
    """

    def __init__(self, native: _native.Dataset, recipe: Recipe) -> None:
        super().__init__(native, recipe)
        if (origin := _native.python_origin(native)) is not None:
            recipe.functions = origin._functions()

    def _functions(self) -> list[Function]:
        """The users' code that a read may call."""
        return list({function: 0 for step in self._recipe.steps() for function in step.functions})

    def _source_fingerprint(self) -> str | None:
        """Of what its Python sources offer. It is stored apart, and checked only where it was."""
        offered = [text for function in self._functions() if (text := function.fingerprint())]
        return hashlib.sha256(repr(offered).encode()).hexdigest()[:16] if offered else None

    def _in_workers(self) -> AbstractContextManager[None]:
        """For a pass over all samples without a loader."""
        return in_workers(self._functions(), _native.usable_cpus())

    def __len__(self) -> int:
        return self._native.size()

    @overload
    def __getitem__(self, key: slice | Sequence[int] | NDArray[Any]) -> Dataset: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, key: SupportsIndex) -> dict[str, Any]: ...
    def __getitem__(self, key: Any) -> Dataset | dict[str, Any]:
        if isinstance(key, slice):
            span = range(len(self))[key]
            bounds = (
                (span.start, span[-1] + (1 if span.step > 0 else -1), span.step)
                if span
                else (0, 0, 1)
            )
            return Dataset(self._native.slice(*bounds), Recipe("Dataset.__getitem__", self, key))
        if isinstance(key, str):
            wrong_type("the index", "a number; select() and column() take a field's name", key)
        if np.ndim(key) == 0:
            return self._native.sample(integer("the index", key), *self._draw())
        if np.asarray(key).dtype == np.bool_:
            if np.shape(key) != (len(self),):
                raise SampleIndexError(f"a mask of shape {np.shape(key)} for {len(self)} samples")
            key = np.flatnonzero(np.asarray(key))
        chosen = indices("the index", key)
        return Dataset(self._native.take(chosen), Recipe("Dataset.__getitem__", self, chosen))

    def __getitems__(self, keys: Sequence[int]) -> list[dict[str, Any]]:
        """Reads several samples in parallel. torch's DataLoader calls it for each batch."""
        return self._native.samples(indices("the index", keys), *self._draw())

    def __iter__(self) -> Iterator[dict[str, Any]]:
        seed, epoch = self._draw()
        return (self._native.sample(index, seed, epoch) for index in range(len(self)))

    def _draw(self) -> tuple[int, int]:
        return fresh_seed_and_epoch() if self._native.is_random() else (0, 0)

    def __reduce__(self) -> tuple[Any, ...]:
        prints = self._native.fingerprint(), self._source_fingerprint()
        return checked_dataset, (self._recipe.steps(), len(self), *prints)

    def __repr__(self) -> str:
        fields = "".join(
            f", {name if name.isprintable() else repr(name)}: {feature.dtype} {feature.shape}"
            for name, feature in self.schema.items()
        )
        return f"<feedline.Dataset: {len(self):,} samples{fields}>"

    @property
    def schema(self) -> dict[str, Feature]:
        """Each field's type and shape."""
        return python_schema(self._native.schema())

    @property
    def metadata(self) -> dict[str, Any]:
        """What the format knows beside the samples, such as `classes` and `class_to_idx`."""
        return self._native.metadata()

    @checked_keywords
    def sample(self, index: int, seed: int = 0, epoch: int = 0) -> dict[str, Any]:
        """`ds[index]` with draws that repeat, as `column`, `source` and `show` see it."""
        return self._native.sample(
            integer("the index", index), seed_bits(seed), integer("epoch", epoch)
        )

    def explain(self) -> str:
        """What is done to read a sample: what is read, what is fused, and what runs in Python.

        The text is for people, and may change between releases.
        """
        return Explanation(self._native.explain())

    def source(self, index: int) -> str:
        """Where a sample lies: its file, key or offset."""
        return self._native.source(integer("the index", index))

    def column(self, field: str) -> Any:
        """One field of all samples, as a batch would hold it. The other fields are not read."""
        with self._in_workers():
            return self._native.column(text("field", field))

    @checked_keywords
    def show(self, indices: Any = None, *, columns: int | None = None, size: int = 224) -> Sheet:
        """A contact sheet of these samples, or of 16 spread evenly. `size` is an image's side."""
        return draw(self._native, indices, columns, size)

    def shard(self, k: int, n: int) -> Dataset:
        """The k-th of n contiguous parts."""
        native = self._native.shard(integer("k", k), integer("n", n))
        return Dataset(native, Recipe("Dataset.shard", self, k, n))

    @checked_keywords
    def split(
        self,
        fractions: Sequence[float],
        seed: int = 0,
        stratify: str | None = None,
        group: Any = None,
    ) -> list[Dataset]:
        """Disjoint random views.

        Args:
            stratify: A field that each part holds in equal proportions.
            group: A field, or a value for each sample. The samples of one group stay in one part.
                By default those that share data do, as the clips of one video, and a mix is
                refused. False lifts both.
        """
        shares = [number("a fraction", fraction) for fraction in fractions]
        field = "" if stratify is None else text("stratify", stratify)
        groups = _groups(group)
        with self._in_workers() if field or isinstance(groups, str) else nullcontext():
            parts = self._native.split(shares, seed_bits(seed), field, groups)
        return [
            Dataset(
                part,
                Recipe(
                    "Dataset._part_of_split", self, position, shares, seed, stratify, group=groups
                ),
            )
            for position, part in enumerate(parts)
        ]

    def _part_of_split(self, position: int, *arguments: Any, group: Any) -> Dataset:
        """Stored pickles name this method."""
        return self.split(*arguments, group=group)[position]  # type: ignore[misc]

    @checked_keywords
    def filter(
        self,
        function: Callable[[Any], Any],
        *,
        fields: str | Sequence[str] | None = None,
        batched: bool = False,
    ) -> Dataset:
        """The samples for which `function` is true. It runs now, once for each sample.

        Args:
            fields: What the function gets. The other fields are not read. By default, all.
            batched: The function gets batches, and returns a bool for each of their samples.
        """
        if not callable(function):
            wrong_type("the filter", "a function of a sample", function)
        names = field_names("fields", fields)
        return self[kept_samples(self.select(*names) if names else self, function, batched)]

    def select(self, *fields: str) -> Dataset:
        """Only these fields. The others are not read."""
        native = self._native.select([text("a field", field) for field in fields])
        return Dataset(native, Recipe("Dataset.select", self, *fields))

    def repeat(self, n: int) -> Dataset:
        """All samples `n` times over, so that an epoch is longer. Random ops draw anew for each."""
        return Dataset(self._native.repeat(integer("n", n)), Recipe("Dataset.repeat", self, n))

    @checked_keywords
    def patches(
        self,
        shape: int | Sequence[int | None],
        stride: int | Sequence[int | None] | None = None,
        *,
        fields: str | Sequence[str] | None = None,
    ) -> Dataset:
        """Every tile of each sample's arrays, with its place in the field `origin`.

        Args:
            shape: A tile's extents. None takes a whole axis.
            stride: The steps between tiles. By default, `shape`.
            fields: The arrays that are cut. By default, all that are large enough.
        """
        tile = Feature("any", shape).shape
        steps = () if stride is None else Feature("any", stride).shape
        names = field_names("fields", fields) or []
        native = self._native.patches(tile, steps, names)
        return Dataset(native, Recipe("Dataset.patches", self, tile, steps or None, fields=names))

    @checked_keywords
    def pack(
        self,
        *fields: str,
        length: int,
        method: Literal["best_fit", "concat"] = "best_fit",
        pad: Mapping[str, float] | None = None,
    ) -> Dataset:
        """Rows of `length` tokens from several documents, with `position_ids` and `segment_ids`.

        Args:
            fields: Vectors that are equally long in each sample. The other fields are left out.
            method: "best_fit" keeps documents whole, and "concat" cuts them where a row ends.
            pad: What fills the rest of a row, by field. By default 0, and -100 for `labels`.
        """
        names = [text("a field", field) for field in fields]
        fills = {text("a field", name): number("pad", value) for name, value in (pad or {}).items()}
        with self._in_workers():
            native = _native.pack(
                self._native, names, integer("length", length), text("method", method), fills
            )
        options = {"length": length, "method": method, "pad": fills}
        return Dataset(native, Recipe("Dataset.pack", self, *names, **options))

    def rename(self, names: Mapping[str, str]) -> Dataset:
        """The same fields, with `{old: new}` names."""
        changes = {text("a field", old): text("a field", new) for old, new in names.items()}
        return Dataset(self._native.rename(changes), Recipe("Dataset.rename", self, changes))

    @checked_keywords
    def cache(
        self, where: Literal["memory", "disk", "cuda"] = "memory", *, key: str | None = None
    ) -> Dataset:
        """Reads every sample now, in parallel, and keeps it. Refused after a random op.

        Args:
            key: For "disk": your word that the Python code before it has not changed. Later runs
                with the same key then reuse the cache. Without one, it goes with the dataset.
        """
        if key is not None and (not text("key", key) or where != "disk"):
            raise OptionError('key is for cache("disk"), and must not be empty')
        with self._in_workers():
            native = self._native.cache(text("where", where), key or "")
        return Dataset(native, Recipe("Dataset.cache", self, where, key=key))

    @checked_keywords
    def mosaic(
        self,
        size: int | Sequence[int],
        p: float = 1,
        *,
        tile_size: int | Sequence[int] | None = None,
        fill: float | Sequence[float] = 114,
        mask_fill: float = 0,
        image: str = "image",
    ) -> Dataset:
        """Each image meets three others at a random point, with other partners in every epoch.

        Boxes, masks and keypoints come from all four. Any other field is the sample's own.

        Args:
            size: The result's (height, width), or the side of a square.
            p: The probability of four tiles. Otherwise the image alone lies in the middle.
            tile_size: Each image is scaled to fit in this. By default, `size`.
            fill: What lies where there is no tile: one level, or one for each channel.
            mask_fill: The same for masks.
            image: The field of the images. Those that are still files are decoded.
        """
        canvas = height_and_width("size", size)
        tile = canvas if tile_size is None else height_and_width("tile_size", tile_size)
        levels = [number("fill", level) for level in np.atleast_1d(fill).tolist()]
        native = self._native.mosaic(
            canvas,
            number("p", p),
            tile,
            levels,
            number("mask_fill", mask_fill),
            text("image", image),
        )
        options = {"tile_size": tile, "fill": levels, "mask_fill": mask_fill, "image": image}
        return Dataset(native, Recipe("Dataset.mosaic", self, canvas, p, **options))

    @overload
    def map(
        self,
        field: str,
        /,
        *ops: Step | Sequence[Step],
        to: str | None = None,
        boxes: str | Literal[False] | None = None,
        masks: Fields = (),
        keypoints: Fields = (),
        flip_pairs: Sequence[Sequence[int]] | None = None,
        mask_fill: float = 0,
        schema: Mapping[str, Feature] | None = None,
        rng: bool = False,
        parallel: Parallel = None,
    ) -> Dataset: ...
    @overload
    def map(
        self,
        function: Callable[..., Mapping[str, Any]],
        /,
        schema: Mapping[str, Feature] | None = None,
        rng: bool = False,
        parallel: Parallel = None,
    ) -> Dataset: ...
    def map(self, what: Any, /, *args: Any, **kwargs: Any) -> Dataset:
        """Transforms each sample when it is read.

        `map(field, *ops, to=None)` applies native ops to a field. With `to`, the result is a new
        field and the source stays, so that two augmentations of one image share one read.
        Annotations move with the image that they lie on, but stay with the source of `to`. `boxes`,
        `masks` and `keypoints` name further fields to move, or with False leave that kind behind;
        the last two take several. `flip_pairs` are keypoints that change places in a mirror, and
        `mask_fill` is what a mask is padded with. An object that is cropped away leaves every
        per-object field.

        `map(function, schema=None, rng=False, parallel=None)` calls a function from dict to dict,
        one call at a time. `parallel="threads"` says that it is thread-safe, and "processes" runs
        it in the loader's worker processes. With `rng=True` it also gets a NumPy generator, keyed
        like a native op. Fields that `schema` leaves out are inferred by running it on the first
        100 samples.

        A function of one value may stand among the ops, with the same three options.
        """
        if callable(what):
            return map_samples(self, what, *args, **kwargs)
        return map_field(self, text("the field", what), *args, **kwargs)
