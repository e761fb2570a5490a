"""Gathers the results for a batch from all ranks of Accelerate, with each sample once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def gather_rows(
    accelerator: Any,
    data: Any,
    valid: NDArray[np.bool_],
    batch_size: int,
    is_interleaved: bool,
    as_objects: bool,
) -> Any:
    """`data` is tensors, perhaps nested, or a list of objects. Rows come in the epoch's order.

    Args:
        valid: For each row of this rank's batch.
        batch_size: The rows of a full batch, or 0.
        is_interleaved: The ranks take the samples in turn, and not whole batches.
    """
    import torch
    from accelerate.utils import gather_object, recursively_apply

    def choose(shares: list[Any]) -> list[tuple[int, int]]:
        return _chosen([s[0] for s in shares], [s[1] for s in shares], batch_size, is_interleaved)

    def gather_tensor(tensor: Any) -> Any:
        is_scalar = tensor.ndim == 0
        tensor = tensor.reshape(1) if is_scalar else tensor
        shares = gather_object([([valid.any()] if is_scalar else valid, len(tensor))])
        longest = max(length for _, length in shares)
        if len(tensor) < longest:
            tensor = torch.cat([tensor, tensor.new_zeros(longest - len(tensor), *tensor.shape[1:])])
        return accelerator.gather(tensor)[[rank * longest + row for rank, row in choose(shares)]]

    try:
        recursively_apply(lambda tensor: tensor, data, error_on_other_type=True)
    except TypeError:
        as_objects = True
    if not as_objects:
        return recursively_apply(gather_tensor, data)
    items = list(data)
    shares = gather_object([(valid, len(items), items)])
    return [shares[rank][2][row] for rank, row in choose(shares)]


def _chosen(
    valid: list[Any], lengths: list[int], batch_size: int, is_interleaved: bool
) -> list[tuple[int, int]]:
    """Pairs of a rank and a row, given each rank's `valid` and the length of its value."""
    # A mean that is repeated for a full batch is the usual way to weigh a loss.
    has_rows = lengths == list(map(len, valid)) or set(lengths) == {batch_size}
    if not has_rows:
        return [
            (rank, row) for rank, n in enumerate(lengths) if any(valid[rank]) for row in range(n)
        ]
    rows = [(rank, int(row)) for rank, flags in enumerate(valid) for row in np.flatnonzero(flags)]
    return sorted(rows, key=lambda pair: pair[1]) if is_interleaved else rows
