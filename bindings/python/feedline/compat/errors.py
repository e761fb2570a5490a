"""FixedLengthRecordReader's errors, with the names of `tf.errors`."""

import feedline._errors as _own


class OpError(_own.Error):
    """The root of these. `error_code` is TensorFlow's number."""

    error_code: int

    @property
    def message(self) -> str:
        return str(self)


class CancelledError(OpError):
    """A name was given to a closed queue."""

    error_code = 1


class InvalidArgumentError(OpError, _own.OptionError):
    """An attribute, a count or a state is wrong."""

    error_code = 3


class NotFoundError(OpError, _own.NotFoundError):
    """A file is missing."""

    error_code = 5


class FailedPreconditionError(OpError):
    """A file cannot be read."""

    error_code = 9


class OutOfRangeError(OpError):
    """The queue is closed and empty, or a file is shorter than its header."""

    error_code = 11


class DataLossError(OpError, _own.DataError):
    """A compressed file is damaged, cut short, or in another encoding."""

    error_code = 15


def _from_status(code: int, message: bytes) -> OpError:
    kind = next(kind for kind in OpError.__subclasses__() if kind.error_code == code)
    return kind(message.decode(errors="backslashreplace"))
