"""Audio ops, for `Dataset.map`. Decoded audio is (samples,) or (samples, channels)."""

from feedline._op_functions import add_ops

add_ops(globals(), "audio")
