"""Ops on video files, for `Dataset.map`."""

from feedline._op_functions import add_ops

add_ops(globals(), "video")
