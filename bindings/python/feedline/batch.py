"""Ops on whole batches, for the loader's `batch_ops`."""

from feedline._op_functions import add_ops

add_ops(globals(), "batch")
