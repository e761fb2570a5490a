"""A case is some readers' attributes, the files in a closed queue, and steps.

A step is a reader's position, a method and its arguments.
"""


def observe(readers, queue, steps, error_type, run=lambda result: result):
    def plain(value):
        if isinstance(value, bytes):
            return value.decode("latin-1")
        return [plain(item) for item in value] if hasattr(value, "__len__") else int(value or 0)

    results = []
    for position, method, *arguments in steps:
        arguments = [queue, *arguments] if method.startswith("read") else arguments
        try:
            results.append(plain(run(getattr(readers[position], method)(*arguments))))
        except error_type as error:
            results.append(type(error).__name__)
    return results


def on_original(case):
    import tensorflow as tf
    from tensorflow.python.ops.io_ops import ReaderBase

    attributes, files, steps = case
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        queue = tf.queue.FIFOQueue(100, tf.string)
        session.run(queue.enqueue_many([files]))
        session.run(queue.close())
        readers = [ReaderBase(tf.raw_ops.FixedLengthRecordReaderV2(**own)) for own in attributes]
        return observe(readers, queue, steps, tf.errors.OpError, session.run)
