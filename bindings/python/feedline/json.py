"""Ops on JSON, for `Dataset.map`."""

from feedline._op_functions import add_ops

add_ops(globals(), "json")
