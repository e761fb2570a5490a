"""tf.data as in TensorFlow's ResNet: it decodes only the crop, and resizes without antialiasing."""

from typing import Any

import numpy as np
import tensorflow as tf

from contenders import RunEpoch
from settings import (
    BATCH_SIZE,
    CROP,
    MEAN,
    PHOTO_WORKLOADS,
    SHORTER_SIDE,
    SHUFFLE_WINDOW,
    SMALL_SIDE,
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


def decode_whole(encoded: Any, codec: str) -> Any:
    if codec == "png":
        return tf.io.decode_png(encoded, channels=3)
    return tf.io.decode_image(encoded, channels=3, expand_animations=False)


def photos(settings: Settings) -> Any:
    def load(path: Any, label: Any) -> tuple[Any, Any]:
        encoded = tf.io.read_file(path)
        window = random_window if settings.train else central_window
        if settings.workload in ("png", "webp"):
            whole = decode_whole(encoded, settings.workload)
            top, left, height, width = tf.unstack(window(tf.shape(whole)), 4)
            crop = tf.slice(whole, [top, left, 0], [height, width, 3])
        else:
            shape = tf.image.extract_jpeg_shape(encoded)
            crop = tf.image.decode_and_crop_jpeg(encoded, window(shape), channels=3)
        image = tf.image.resize(crop, (CROP, CROP))
        if not settings.normalize:
            image = tf.cast(image, tf.uint8)
        if settings.train:
            image = tf.image.random_flip_left_right(image)
        if settings.normalize:
            mean, std = (255 * tf.reshape(values, (3, 1, 1)) for values in (MEAN, STD))
            image = (tf.transpose(image, (2, 0, 1)) - mean) / std
        return image, label

    files, labels = zip(*settings.labelled_files(), strict=True)
    dataset = tf.data.Dataset.from_tensor_slices((list(files), list(labels)))
    if settings.train:
        dataset = dataset.shuffle(len(files))
    return dataset.map(load, num_parallel_calls=2 * settings.threads).batch(BATCH_SIZE)


def small_images(settings: Settings) -> Any:
    """From memory. Only the crop is done for each image, and the rest for a batch."""
    images = tf.constant(np.load(settings.files()[0]))
    mean, std = (255 * tf.reshape(values, (3, 1, 1)) for values in (MEAN, STD))

    def crop(image: Any) -> Any:
        padded = tf.pad(image, [[4, 4], [4, 4], [0, 0]])
        return tf.image.random_crop(padded, (SMALL_SIDE, SMALL_SIDE, 3))

    def finish(batch: Any) -> tuple[Any, int]:
        flips = tf.random.uniform((tf.shape(batch)[0], 1, 1, 1)) < 0.5
        planes = tf.transpose(tf.where(flips, batch[:, :, ::-1], batch), (0, 3, 1, 2))
        return (tf.cast(planes, tf.float32) - mean) / std, 0

    dataset = tf.data.Dataset.from_tensor_slices(images).shuffle(SHUFFLE_WINDOW)
    dataset = dataset.map(crop, num_parallel_calls=2 * settings.threads)
    return dataset.batch(settings.batch_size).map(finish, num_parallel_calls=settings.threads)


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
    others = small_images if settings.workload == "small" else records
    dataset = (photos if settings.workload in PHOTO_WORKLOADS else others)(settings)
    dataset = dataset.prefetch(2).with_options(options)
    return lambda: dataset.as_numpy_iterator()
