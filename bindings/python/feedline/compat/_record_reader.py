"""TensorFlow's reader of fixed-length records, without the graph."""

import dataclasses
import os
from collections.abc import Iterable
from typing import NamedTuple, Self

from feedline import _native
from feedline._arguments import checked_keywords, integer, text, wrong_type
from feedline._open import OnePath


class FilenameQueue:
    """File names, first in and first out. Thread-safe. Until it is closed, readers wait on it."""

    def __init__(self, filenames: Iterable[OnePath] = ()) -> None:
        self._native = _native.FilenameQueue()
        self.enqueue_many(filenames)

    def enqueue(self, filename: OnePath) -> None:
        self.enqueue_many([filename])

    def enqueue_many(self, filenames: Iterable[OnePath]) -> None:
        if isinstance(filenames, str | bytes):
            wrong_type("filenames", "a list of names", filenames)
        self._native.enqueue_many([os.fsdecode(name) for name in filenames])

    def close(self) -> None:
        """Readers take the names that are left, and then raise OutOfRangeError."""
        self._native.close()

    def size(self) -> int:
        return self._native.size()


@dataclasses.dataclass(frozen=True)
class _Attrs:
    """The reader's attributes as C++ gives them. Each setter returns a changed copy."""

    header_bytes: int = 0
    footer_bytes: int = 0
    hop_bytes: int = 0
    encoding: str = ""
    container: str = ""
    shared_name: str = ""

    def HeaderBytes(self, x: int) -> Self:
        return dataclasses.replace(self, header_bytes=x)

    def FooterBytes(self, x: int) -> Self:
        return dataclasses.replace(self, footer_bytes=x)

    def HopBytes(self, x: int) -> Self:
        return dataclasses.replace(self, hop_bytes=x)

    def Encoding(self, x: str) -> Self:
        return dataclasses.replace(self, encoding=x)

    def Container(self, x: str) -> Self:
        return dataclasses.replace(self, container=x)

    def SharedName(self, x: str) -> Self:
        return dataclasses.replace(self, shared_name=x)


class Record(NamedTuple):
    key: bytes
    value: bytes


class Records(NamedTuple):
    keys: list[bytes]
    values: list[bytes]


class FixedLengthRecordReader:
    """Reads records of one size from a queue's files. Thread-safe.

    Args:
        record_bytes: The size of a record.
        header_bytes: Skipped at the start of each file. Or all attributes at once, as in
            `FixedLengthRecordReader.HeaderBytes(16).HopBytes(4)`.
        footer_bytes: Left out at the end of each file.
        hop_bytes: From one record's start to the next; by default `record_bytes`.
        name: Has no effect.
        encoding: "GZIP" or "ZLIB", if each file is one compressed stream.
        container: The scope of `shared_name`.
        shared_name: Living readers with one name share one position, and the first's attributes.
    """

    Attrs = _Attrs
    HeaderBytes = _Attrs().HeaderBytes
    FooterBytes = _Attrs().FooterBytes
    HopBytes = _Attrs().HopBytes
    Encoding = _Attrs().Encoding
    Container = _Attrs().Container
    SharedName = _Attrs().SharedName

    @checked_keywords
    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | _Attrs | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
        *,
        container: str = "",
        shared_name: str = "",
    ) -> None:
        base = header_bytes if isinstance(header_bytes, _Attrs) else _Attrs(header_bytes or 0)
        sizes = [
            integer("record_bytes", record_bytes),
            integer("header_bytes", base.header_bytes),
            integer("footer_bytes", footer_bytes or base.footer_bytes),
            integer("hop_bytes", hop_bytes or base.hop_bytes),
        ]
        self._native = _native.FixedLengthRecordReader(
            sizes,
            text("container", container or base.container),
            text("shared_name", shared_name or base.shared_name),
            text("encoding", encoding or base.encoding),
        )

    def read(self, queue: FilenameQueue) -> Record:
        """The next key, `FILE:i`, and record. After an error, it goes on with the next file."""
        keys, values = self.read_up_to(queue, 1)
        return Record(keys[0], values[0])

    def read_up_to(self, queue: FilenameQueue, num_records: int) -> Records:
        """Stops at the end of a file, once it has a record."""
        if not isinstance(queue, FilenameQueue):
            wrong_type("queue", "an fl.compat.FilenameQueue", queue)
        return Records(*self._native.read_up_to(queue._native, integer("num_records", num_records)))

    def num_records_produced(self) -> int:
        return self._native.num_records_produced()

    def num_work_units_completed(self) -> int:
        """The files whose end a read has hit."""
        return self._native.num_work_units_completed()

    def reset(self) -> None:
        """Zeroes both counters and abandons the current file."""
        self._native.reset()

    def serialize_state(self) -> bytes:
        """The counters, the current file and the place in it; not the queue."""
        return self._native.serialize_state()

    def restore_state(self, state: bytes) -> None:
        """Changes nothing if it fails."""
        if not isinstance(state, bytes):
            wrong_type("the state", "what serialize_state() returned", state)
        self._native.restore_state(state)
