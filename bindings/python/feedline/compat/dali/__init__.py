"""DALI's readers, without the pipeline.

>>> reader = fl.compat.dali.readers.file(file_root="photos", random_shuffle=True, batch_size=64)
>>> images, labels = reader.run()
"""

from feedline.compat.dali import readers, tfrecord, types
from feedline.compat.dali._reader import Reader, TensorList

__all__ = ["Reader", "TensorList", "readers", "tfrecord", "types"]
