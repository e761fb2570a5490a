"""The ops that belong to no group, such as `fl.random_apply`."""

from feedline._op_functions import add_ops

add_ops(globals(), "")
