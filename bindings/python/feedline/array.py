"""Ops on arrays of any kind, for `Dataset.map`. They follow NumPy."""

from feedline._op_functions import add_ops

add_ops(globals(), "array")
