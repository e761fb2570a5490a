"""What all of DALI's readers share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from feedline import _native
from feedline._arguments import check_choice, integer, seed_bits, unknown, wrong_type
from feedline._dataset import Dataset
from feedline._errors import ArgumentError, OptionError
from feedline.compat.dali._graph import Node
from feedline.compat.dali.data_node import DataNode, ScalarConstant

# The same in every process, so that shards stay disjoint whatever their seeds.
_COMMON_SEED = 524287

# Makes one of DALI's outputs from a field.
Output = Callable[[DataNode], DataNode]


@dataclasses.dataclass(frozen=True)
class Source:
    # Takes the format's `device` if there is one, and gives a field for each output, in order.
    open: Callable[..., Dataset]
    outputs: list[Output] | dict[str, Output]
    # A list of files, unlike a container, is mixed once before it is cut into shards.
    is_list: bool = False
    # That of the first field.
    layout: str = ""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Sharding:
    num_shards: int = 1
    shard_id: int = 0
    stick_to_shard: bool = False
    pad_last_batch: bool = False
    random_shuffle: bool = False
    shuffle_after_epoch: bool = False
    shuffle_after_epoch_seed: int = _COMMON_SEED

    def __post_init__(self) -> None:
        if not 0 <= integer("shard_id", self.shard_id) < integer("num_shards", self.num_shards):
            raise OptionError(f"there is no shard_id {self.shard_id} of {self.num_shards} shards")
        if self.shuffle_after_epoch and (self.random_shuffle or self.stick_to_shard):
            raise OptionError("shuffle_after_epoch excludes random_shuffle and stick_to_shard")


@dataclasses.dataclass(eq=False, kw_only=True)
class ReaderNode(Node):
    source: Source
    sharding: Sharding
    is_lazy: bool


class OpenReader:
    """A reader's files, in one pipeline."""

    def __init__(self, node: ReaderNode, seed: int, device: str | None) -> None:
        self.node = node
        self.dataset = node.source.open(**({"device": device} if device else {}))
        self._seed = seed
        # Whether epochs end with a full batch.
        self.is_padded = bool(node.sharding.pad_last_batch)

    def meta(self) -> dict[str, int]:
        sharding, size = self.node.sharding, len(self.dataset)
        shards = int(sharding.num_shards)
        return {
            "epoch_size": size,
            "epoch_size_padded": -(-size // shards) * shards if sharding.pad_last_batch else size,
            "number_of_shards": shards,
            "shard_id": int(sharding.shard_id),
            "pad_last_batch": bool(sharding.pad_last_batch),
            "stick_to_shard": bool(sharding.stick_to_shard or sharding.shuffle_after_epoch),
        }

    def stream(self, batch_size: int) -> _native.Dataset:
        sharding, meta = self.node.sharding, self.meta()
        mixes_list = sharding.shuffle_after_epoch or (
            sharding.random_shuffle and self.node.source.is_list
        )
        return _native.dali_stream(
            self.dataset._native,
            {
                "batch_size": batch_size,
                "num_shards": meta["number_of_shards"],
                "shard_id": meta["shard_id"],
                "stick_to_shard": meta["stick_to_shard"],
                "pad_last_batch": self.is_padded,
                "shard_seed": self._seed if sharding.random_shuffle else None,
                "list_seed": seed_bits(sharding.shuffle_after_epoch_seed) if mixes_list else None,
                "reshuffles_list": bool(sharding.shuffle_after_epoch),
            },
        )


SHARDING = [field.name for field in dataclasses.fields(Sharding)]
_COMMON = [*SHARDING, "seed", "name", "device", "lazy_init"]
# Each takes a flag or an integer.
TUNING = [
    *("dont_use_mmap", "initial_fill", "prefetch_queue_depth", "preserve", "read_ahead"),
    *("skip_cached_images", "tensor_init_bytes", "bytes_per_sample_hint"),
]


def check_hint(name: str, value: Any) -> None:
    for item in value if isinstance(value, list | tuple) else [value]:
        integer(name, item)


def given_seed(seed: Any) -> int | None:
    return None if seed is None or seed == -1 else seed_bits(seed)


@dataclasses.dataclass(frozen=True)
class ReaderOperator:
    """`fn.readers.<name>`, made of a function that describes its source."""

    describe: Callable[..., Source]
    # Keywords that the function takes as `**options`, beside those that it names.
    passed: Sequence[str]
    # Keywords that only tune DALI.
    tuning: Sequence[str]
    per_sample: Sequence[str]
    has_gpu_form: bool

    @functools.cached_property
    def _named(self) -> list[inspect.Parameter]:
        parameters = inspect.signature(self.describe).parameters.values()
        return [parameter for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD]

    @property
    def own(self) -> list[str]:
        return [*(parameter.name for parameter in self._named), *self.passed]

    def __call__(self, **keywords: Any) -> Any:
        given = self._checked(keywords)
        device = given.get("device", "cpu")
        check_choice("device", device, ["cpu", "gpu"])
        if device == "gpu" and not self.has_gpu_form:
            raise OptionError("device='gpu' is for numpy, video and video_resize, as in DALI")
        sharding = Sharding(**{name: given[name] for name in SHARDING if name in given})
        source = self.describe(**{name: given[name] for name in self.own if name in given})
        node = ReaderNode(
            f"readers.{self.describe.__name__}",
            outputs=len(source.outputs),
            is_random=True,
            seed=given_seed(given.get("seed")),
            name=given.get("name"),
            needs_gpu=device == "gpu",
            source=source,
            sharding=sharding,
            is_lazy=bool(given.get("lazy_init")),
        )
        fields = iter(DataNode(value, device) for value in node.values())
        if isinstance(source.outputs, Mapping):
            return {name: output(next(fields)) for name, output in source.outputs.items()}
        outputs = [output(next(fields)) for output in source.outputs]
        return outputs[0] if len(outputs) == 1 else outputs

    def _checked(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """Those that count as given."""
        known = [*self.own, *_COMMON, *self.tuning, *TUNING]
        given = {}
        for name, value in keywords.items():
            if name not in known:
                raise ArgumentError(unknown("option", name, known))
            if isinstance(value, ScalarConstant):
                value = value.value
            if isinstance(value, DataNode) and name not in self.per_sample:
                wrong_type(name, "a constant", value)
            if value is None or (isinstance(value, str) and not value):
                continue
            if name in self.tuning or name in TUNING:
                check_hint(name, value)
            given[name] = value
        for parameter in self._named:
            if parameter.default is parameter.empty and parameter.name not in given:
                raise ArgumentError(f"readers.{self.describe.__name__} needs {parameter.name}")
        return given


def reader(
    passed: Sequence[str] = (),
    tuning: Sequence[str] = (),
    per_sample: Sequence[str] = (),
    on_gpu: bool = False,
) -> Callable[[Callable[..., Source]], ReaderOperator]:
    return lambda describe: ReaderOperator(describe, passed, tuning, per_sample, on_gpu)
