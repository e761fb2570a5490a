"""Image ops for `Dataset.map`, with torchvision's arguments and defaults.

Pixels are uint8 HWC until `normalize`. On a clip (THWC) an op draws once for all frames. Decoding,
crops, a resize, flips and `normalize` are fused, so only the part of a JPEG that shows is decoded.
"""

from feedline._op_functions import add_ops

add_ops(globals(), "image")
