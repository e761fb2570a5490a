"""A pipeline's checkpoint, which is JSON. Every later release must be able to read it."""

import dataclasses
import json
from typing import Any, Self

from feedline._errors import OptionError
from feedline.compat.dali._execution import Execution, Place

_VERSION = 1


def describe_readers(execution: Execution) -> list[dict[str, Any]]:
    """What must stay the same for a position to mean the same. The shard may differ."""
    return [
        {
            "samples": len(reader.dataset),
            "fingerprint": f"{reader.dataset._native.fingerprint():016x}",
            "num_shards": int(reader.node.sharding.num_shards),
            "stick_to_shard": bool(reader.node.sharding.stick_to_shard),
            "pad_last_batch": bool(reader.node.sharding.pad_last_batch),
            "random_shuffle": bool(reader.node.sharding.random_shuffle),
            "shuffle_after_epoch": bool(reader.node.sharding.shuffle_after_epoch),
        }
        for reader in execution.readers
    ]


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    seed: int
    batch_size: int
    place: Place
    readers: list[dict[str, Any]]
    # The state of the iterator that took it, if one did.
    iterator: dict[str, Any] | None

    def serialize(self) -> bytes:
        return json.dumps({"version": _VERSION, **dataclasses.asdict(self)}).encode()

    @classmethod
    def parse(cls, serialized: bytes | str) -> Self:
        try:
            fields = dict(json.loads(serialized))
            version = fields.pop("version")
            if version == _VERSION:
                place = {name: int(count) for name, count in fields.pop("place").items()}
                return cls(place=Place(**place), **fields)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise OptionError(
                "checkpoint is not what checkpoint() returned; DALI's own cannot be read"
            ) from None
        raise OptionError(f"the checkpoint has version {version}, from a later release of Feedline")

    def require_fit(self, batch_size: int, execution: Execution) -> None:
        if batch_size != self.batch_size:
            raise OptionError(
                f"the checkpoint is for batches of {self.batch_size}, not {batch_size}"
            )
        own = describe_readers(execution)
        if len(own) != len(self.readers):
            raise OptionError(f"the checkpoint is for {len(self.readers)} readers, not {len(own)}")
        for stored, now in zip(self.readers, own, strict=True):
            for key in (key for key in now if stored.get(key) != now[key]):
                raise OptionError(
                    f"the checkpoint is for another reader: its {key} was {stored.get(key)}, "
                    f"and is now {now[key]}"
                )
