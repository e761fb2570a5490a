"""DALI's endless order of samples, as a pure function."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

# The same in every process, so that shards stay disjoint whatever their seeds.
COMMON_SEED = 524287


@dataclasses.dataclass(frozen=True)
class Order:
    size: int
    batch_size: int
    num_shards: int
    shard_id: int
    stick_to_shard: bool
    pad_last_batch: bool
    # Each of these is None where it does not shuffle.
    seed_of_shard: int | None
    seed_of_list: int | None
    reshuffles_list: bool

    @property
    def longest_shard(self) -> int:
        return -(-self.size // self.num_shards)

    @property
    def padded_shard(self) -> int:
        return -(-self.longest_shard // self.batch_size) * self.batch_size

    def __call__(self, piece: int) -> NDArray[np.int64]:
        """The loader's epochs are equal pieces of whole batches, which DALI's epochs run across."""
        epoch, offset = self._locate(piece * self.padded_shard)
        parts = [self._epoch(epoch)[offset:]]
        count = len(parts[0])
        while count < self.padded_shard:
            epoch += 1
            parts.append(self._epoch(epoch))
            count += len(parts[-1])
        return np.concatenate(parts)[: self.padded_shard]

    def _start(self, shard: int) -> int:
        """Past the last shard, it goes on counting."""
        return self.size * shard // self.num_shards

    def _locate(self, position: int) -> tuple[int, int]:
        """The epoch of a position in the stream, and its place in that."""
        if self.pad_last_batch:
            return divmod(position, self.padded_shard)
        first = self._start(self.shard_id)
        if self.stick_to_shard:
            return divmod(position, self._start(self.shard_id + 1) - first)
        shard = ((first + position + 1) * self.num_shards - 1) // self.size
        return shard - self.shard_id, first + position - self._start(shard)

    def _epoch(self, epoch: int) -> NDArray[np.int64]:
        shard = (self.shard_id + (0 if self.stick_to_shard else epoch)) % self.num_shards
        samples = np.arange(self._start(shard), self._start(shard + 1))
        if self.seed_of_list is not None:
            key = [self.seed_of_list, epoch if self.reshuffles_list else 0]
            samples = np.random.default_rng(key).permutation(self.size)[samples]
        if self.seed_of_shard is not None:
            np.random.default_rng([self.seed_of_shard, epoch, 1]).shuffle(samples)
        if self.pad_last_batch:
            samples = np.pad(samples, (0, self.padded_shard - len(samples)), mode="edge")
        return samples
