"""The exception family."""


class Error(Exception):
    """The root of everything that Feedline raises."""


class DataError(Error):
    """The data is bad. This is the only error that `on_error="skip"` skips."""


class OptionError(Error, ValueError):
    """The call is wrong: an unknown option, a value out of range, ops that do not fit together."""


class ArgumentError(OptionError, TypeError):
    """An unknown keyword or a wrong type, for which Python itself would raise a TypeError."""


class SampleIndexError(Error, IndexError):
    """A sample number lies outside its dataset."""


class StorageError(Error, OSError):
    """A disk failed, or access was denied."""


class NotFoundError(StorageError, FileNotFoundError):
    """A file or folder is missing."""


class WorkerError(Error, RuntimeError):
    """A worker process has crashed or was killed."""


class DataWarning(UserWarning):
    """A loader has begun to skip bad samples."""
