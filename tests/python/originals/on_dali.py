"""A case is a reader's name, its keywords, the batch size and a number of batches."""

import hashlib

import numpy as np


def plain(sample):
    array = np.asarray(sample)
    if array.dtype.kind == "f":
        values = [float(str(x)) for x in array.ravel()]
    elif array.size > 40:
        values = hashlib.sha256(array.tobytes()).hexdigest()[:16]
    else:
        values = array.ravel().tolist()
    return [array.dtype.name, list(array.shape), values]


def resolve(keywords, tfrecord, types):
    """Makes the objects that JSON cannot hold."""

    def constant(value):
        if isinstance(value, list):
            return [constant(item) for item in value]
        if isinstance(value, str) and value.startswith(("types.", "tfrecord.")):
            module, name = value.split(".")
            return getattr(types if module == "types" else tfrecord, name)
        return value

    result = {name: constant(value) for name, value in keywords.items()}
    if "features" in keywords:
        described = {name: constant(parts) for name, parts in keywords["features"].items()}
        result["features"] = {name: make(*rest) for name, (make, *rest) in described.items()}
    return result


def observe(run, meta, count):
    """Each output's samples, through all batches."""
    batches = [[[plain(out[i]) for i in range(len(out))] for out in run()] for _ in range(count)]
    outputs = [sum(samples, []) for samples in zip(*batches)]  # noqa: B905, RUF017
    return {"outputs": outputs, "meta": {key: int(value) for key, value in meta.items()}}


def on_original(case):
    from nvidia.dali import Pipeline, fn, tfrecord, types

    name, keywords, batch_size, count = case
    try:
        with Pipeline(batch_size, num_threads=1, device_id=None) as pipeline:
            made = getattr(fn.readers, name)(name="reader", **resolve(keywords, tfrecord, types))
            outputs = made.values() if isinstance(made, dict) else made
            pipeline.set_outputs(*(outputs if isinstance(made, dict | list | tuple) else [made]))
        pipeline.build()
        return observe(pipeline.run, pipeline.reader_meta("reader"), count)
    except (RuntimeError, ValueError, IndexError):
        return "error"
