"""tf.data as in TensorFlow's ResNet: it decodes only the crop, and resizes without antialiasing."""

from pathlib import Path
from typing import Any

import tensorflow as tf

from contenders import RunEpoch
from settings import (
    BATCH_SIZE,
    CROP,
    MEAN,
    PHOTO_WORKLOADS,
    SHORTER_SIDE,
    SHUFFLE_WINDOW,
    STD,
    Settings,
)

VERSION = tf.__version__


def random_window(shape: Any) -> Any:
    begin, size, _ = tf.image.sample_distorted_bounding_box(
        shape,
        tf.zeros([1, 0, 4]),
        min_object_covered=0,
        aspect_ratio_range=(3 / 4, 4 / 3),
        area_range=(0.08, 1.0),
        max_attempts=10,
        use_image_if_no_bounding_boxes=True,
    )
    return tf.concat([begin[:2], size[:2]], 0)


def central_window(shape: Any) -> Any:
    side = tf.minimum(shape[0], shape[1]) * CROP // SHORTER_SIDE
    return tf.stack([(shape[0] - side) // 2, (shape[1] - side) // 2, side, side])


def photos(settings: Settings) -> Any:
    def load(path: Any, label: Any) -> tuple[Any, Any]:
        encoded = tf.io.read_file(path)
        window = (random_window if settings.train else central_window)(
            tf.image.extract_jpeg_shape(encoded)
        )
        image = tf.image.resize(
            tf.image.decode_and_crop_jpeg(encoded, window, channels=3), (CROP, CROP)
        )
        if not settings.normalize:
            image = tf.cast(image, tf.uint8)
        if settings.train:
            image = tf.image.random_flip_left_right(image)
        if settings.normalize:
            mean, std = (255 * tf.reshape(values, (3, 1, 1)) for values in (MEAN, STD))
            image = (tf.transpose(image, (2, 0, 1)) - mean) / std
        return image, label

    files = sorted(Path(settings.folder).glob("*/*.jpg"))
    dataset = tf.data.Dataset.from_tensor_slices(
        ([str(f) for f in files], [int(f.parent.name) for f in files])
    )
    if settings.train:
        dataset = dataset.shuffle(len(files))
    return dataset.map(load, num_parallel_calls=2 * settings.threads).batch(BATCH_SIZE)


def records(settings: Settings) -> Any:
    """Parsed a batch at a time, which is the quickest."""
    features = {
        "image": tf.io.FixedLenFeature((), tf.string),
        "label": tf.io.FixedLenFeature((), tf.int64),
    }

    def parse(batch: Any) -> tuple[Any, Any]:
        parsed = (
            tf.io.parse_example(batch, features)
            if settings.workload == "tfrecord"
            else {"image": batch, "label": 0}
        )
        return tf.io.decode_raw(parsed["image"], tf.uint8), parsed["label"]

    if settings.workload == "tfrecord":
        dataset = tf.data.TFRecordDataset(settings.files("*.tfrecord"))
    else:
        dataset = tf.data.FixedLengthRecordDataset(settings.files(), 784, header_bytes=16)
    return (
        dataset.shuffle(SHUFFLE_WINDOW)
        .batch(settings.batch_size)
        .map(parse, num_parallel_calls=settings.threads)
    )


def make_epoch(settings: Settings) -> RunEpoch:
    options = tf.data.Options()
    options.deterministic = False
    # Its tuning thread delays the end of a short epoch by up to a second.
    options.autotune.enabled = False
    options.threading.private_threadpool_size = settings.threads
    options.threading.max_intra_op_parallelism = 1
    dataset = (photos if settings.workload in PHOTO_WORKLOADS else records)(settings)
    dataset = dataset.prefetch(2).with_options(options)
    return lambda: dataset.as_numpy_iterator()
