"""What all of DALI's readers share."""

import dataclasses
import functools
import inspect
import secrets
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from feedline._arguments import check_choice, integer, seed_bits, unknown
from feedline._batch import Batch
from feedline._dataset import Dataset
from feedline._device import DeviceArray, upload
from feedline._errors import ArgumentError, Error, OptionError
from feedline._loader import Loader
from feedline.compat.dali._order import COMMON_SEED, Order


class TensorList(Sequence[NDArray[Any]]):
    """One output of a batch: an array for each sample."""

    def __init__(self, samples: NDArray[Any] | list[NDArray[Any]]) -> None:
        self._samples = samples

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: Any) -> Any:
        sample = self._samples[index]
        return TensorList(sample) if isinstance(index, slice) else np.asarray(sample)

    def at(self, index: int) -> NDArray[Any]:
        return np.asarray(self._samples[index])

    def shape(self) -> list[tuple[int, ...]]:
        return [sample.shape for sample in self]

    def is_dense_tensor(self) -> bool:
        return len(set(self.shape())) == 1

    def as_array(self) -> NDArray[Any]:
        """All samples stacked, which needs them to be of one shape."""
        if isinstance(self._samples, list) and not self.is_dense_tensor():
            raise Error("the samples differ in shape: take each with at()")
        return np.asarray(self._samples)

    def as_cpu(self) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<TensorList of {len(self)}>"


class TensorListGPU(Sequence[DeviceArray]):
    """The same on a GPU. Its arrays export DLPack."""

    def __init__(self, samples: Any, device: str) -> None:
        def on_gpu(array: Any) -> DeviceArray:
            return array if isinstance(array, DeviceArray) else upload(array, device)

        self._samples = list(map(on_gpu, samples)) if isinstance(samples, list) else on_gpu(samples)

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: Any) -> Any:
        return self._samples[index]

    def shape(self) -> list[tuple[int, ...]]:
        return [sample.shape for sample in self]

    def as_tensor(self) -> DeviceArray:
        if isinstance(self._samples, list):
            raise Error("the samples may differ in shape: take each by its index")
        return self._samples

    def as_cpu(self) -> TensorList:
        samples = self._samples
        return TensorList(
            [s.numpy() for s in samples] if isinstance(samples, list) else samples.numpy()
        )


# Makes one output of a batch.
Output = Callable[[Batch], Any]


@dataclasses.dataclass(frozen=True)
class Source:
    dataset: Dataset
    outputs: list[Output] | dict[str, Output]
    # A list of files, unlike a container, is mixed once before it is cut into shards.
    is_list: bool = False


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Common:
    batch_size: int
    num_threads: int | None = None
    num_shards: int = 1
    shard_id: int = 0
    stick_to_shard: bool = False
    pad_last_batch: bool = False
    random_shuffle: bool = False
    shuffle_after_epoch: bool = False
    shuffle_after_epoch_seed: int = COMMON_SEED
    seed: int = -1
    name: str | None = None
    device: str = "cpu"
    device_id: int | None = None

    def __post_init__(self) -> None:
        check_choice("device", self.device, ["cpu", "gpu"])
        if not 1 <= integer("batch_size", self.batch_size) <= 2**20:
            raise OptionError(f"batch_size must be from 1 to 2**20, got {self.batch_size}")
        if not 0 <= integer("shard_id", self.shard_id) < integer("num_shards", self.num_shards):
            raise OptionError(f"there is no shard_id {self.shard_id} of {self.num_shards} shards")
        if self.shuffle_after_epoch and (self.random_shuffle or self.stick_to_shard):
            raise OptionError("shuffle_after_epoch excludes random_shuffle and stick_to_shard")

    @property
    def gpu(self) -> str | None:
        if self.device == "cpu":
            return None
        return "cuda" if self.device_id is None else f"cuda:{self.device_id}"

    def order(self, source: Source) -> Order:
        if len(source.dataset) < self.num_shards:
            raise OptionError(
                f"there are {len(source.dataset)} samples, fewer than num_shards, {self.num_shards}"
            )
        seed = secrets.randbits(64) if self.seed == -1 else seed_bits(self.seed)
        mixes_list = self.shuffle_after_epoch or (self.random_shuffle and source.is_list)
        return Order(
            len(source.dataset),
            int(self.batch_size),
            int(self.num_shards),
            int(self.shard_id),
            bool(self.stick_to_shard or self.shuffle_after_epoch),
            bool(self.pad_last_batch),
            seed if self.random_shuffle else None,
            seed_bits(self.shuffle_after_epoch_seed) if mixes_list else None,
            bool(self.shuffle_after_epoch),
        )


_COMMON = [field.name for field in dataclasses.fields(_Common)]
_TUNING = [
    "bytes_per_sample_hint",
    "dont_use_mmap",
    "initial_fill",
    "lazy_init",
    "prefetch_queue_depth",
    "preserve",
    "read_ahead",
    "skip_cached_images",
    "tensor_init_bytes",
]


class Reader(Iterator[Any]):
    """An endless run of full batches. `fl.compat.dali.readers` makes one."""

    def __init__(self, source: Source, common: _Common) -> None:
        self._outputs = source.outputs
        self._gpu = common.gpu
        self._order = common.order(source)
        self._loader = Loader(
            source.dataset,
            common.batch_size,
            sampler=self._order,
            repeat=True,
            distributed=False,
            num_threads=common.num_threads,
        )
        self._batches = iter(self._loader)

    def run(self) -> Any:
        """The next batch: a tuple of TensorLists in DALI's order, or for tfrecord a dict."""
        batch = next(self._batches)
        if isinstance(self._outputs, dict):
            return {name: self._wrap(output(batch)) for name, output in self._outputs.items()}
        return tuple(self._wrap(output(batch)) for output in self._outputs)

    __next__ = run

    def _wrap(self, samples: Any) -> TensorList | TensorListGPU:
        return TensorListGPU(samples, self._gpu) if self._gpu else TensorList(samples)

    def reader_meta(self, name: str | None = None) -> dict[str, int]:
        """`name` has no effect: there is only this reader."""
        order = self._order
        padded = order.longest_shard * order.num_shards if order.pad_last_batch else order.size
        return {
            "epoch_size": order.size,
            "epoch_size_padded": padded,
            "number_of_shards": order.num_shards,
            "shard_id": order.shard_id,
            "pad_last_batch": order.pad_last_batch,
            "stick_to_shard": order.stick_to_shard,
        }

    def epoch_size(self, name: str | None = None) -> int:
        """Of all shards, with their padding."""
        return self.reader_meta(name)["epoch_size_padded"]

    def close(self) -> None:
        """Ends the threads. Dropping the reader does the same."""
        self._loader.close()


def _is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value)


def reader(
    passed: Sequence[str] = (), ignored: Sequence[str] = (), on_gpu: bool = False
) -> Callable[[Callable[..., Source]], Callable[..., Reader]]:
    """Makes a reader of a function that opens its source, and adds the keywords of all readers.

    Args:
        passed: Keywords that the function takes as `**options`, beside those that it names.
        ignored: Keywords that only tune DALI.
        on_gpu: Whether DALI has it for the GPU. The function then takes Feedline's `device`.
    """

    def decorate(open_source: Callable[..., Source]) -> Callable[..., Reader]:
        parameters = inspect.signature(open_source).parameters.values()
        named = [parameter for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD]
        own = [parameter.name for parameter in named] + list(passed)
        required = ["batch_size", *(p.name for p in named if p.default is p.empty)]
        known = [*own, *_COMMON, *ignored, *_TUNING]

        @functools.wraps(open_source)
        def make(**keywords: Any) -> Reader:
            for name in keywords.keys() - known:
                raise ArgumentError(unknown("option", name, known))
            given = {name: value for name, value in keywords.items() if not _is_absent(value)}
            for name in required:
                if name not in given:
                    raise ArgumentError(f"readers.{open_source.__name__} needs {name}")
            common = _Common(**{name: given[name] for name in _COMMON if name in given})
            options = {name: given[name] for name in own if name in given}
            if common.gpu and not on_gpu:
                raise OptionError("device='gpu' is for numpy, video and video_resize, as in DALI")
            if common.gpu:
                options["device"] = common.gpu
            return Reader(open_source(**options), common)

        make.__doc__ = f"{open_source.__doc__}\n\nKeywords: {', '.join(known)}."
        del make.__wrapped__
        return make

    return decorate
