"""FixedLengthRecordReader, against TensorFlow's."""

import gzip
import os
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import originals
from feedline.compat import FilenameQueue, errors
from feedline.compat import FixedLengthRecordReader as Reader
from originals.on_tensorflow import observe
from support import run_python, write

LETTERS = b"abcdefghijklmnopqrstuvw"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    packed = gzip.compress(LETTERS, compresslevel=0)
    files = {
        "a": LETTERS,
        "b": b"0123456789",
        "empty": b"",
        "gzip": packed,
        "zlib": zlib.compress(LETTERS),
        "members": gzip.compress(LETTERS[:6]) + gzip.compress(LETTERS[6:]),
        "cut": packed[:-18],
        "flipped": packed[:-6] + bytes([packed[-6] ^ 1]) + packed[-5:],
    }
    return write(tmp_path_factory.mktemp("records"), files)


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


READ, RESET = [0, "read"], [0, "reset"]
COUNT = [[0, "num_records_produced"], [0, "num_work_units_completed"]]


def case(files, steps, **attributes):
    return [[{"record_bytes": 4} | attributes], files.split(), steps]


def up_to(*counts):
    return [step for count in counts for step in ([0, "read_up_to", count], *COUNT)]


def shared(first, second):
    steps = [READ, [1, "read"], READ, [1, "num_records_produced"]]
    return [[{"record_bytes": 4} | first, {"record_bytes": 2} | second], ["a", "b"], steps]


SAME = {
    "one by one": case("b empty ./b", [READ, *COUNT] * 6),
    "up to": case("a empty b b", up_to(0, 3, 3, 2, 1, 9, 1)),
    **{
        f"hop {hop}": case("a b", up_to(99, 99), header_bytes=3, footer_bytes=3, hop_bytes=hop)
        for hop in (0, 1, 7)
    },
    "gzip": case("gzip members", up_to(9, 9), encoding="GZIP", header_bytes=1, footer_bytes=3),
    "zlib": case("zlib", up_to(9, 9), encoding="ZLIB", hop_bytes=6),
    "reset": case("a b", [READ, READ, RESET, *COUNT, READ, *COUNT]),
    "missing": case("no{a,b} b", [READ, *COUNT, READ, *COUNT]),
    "short of the header": case("b a", [READ, *COUNT, READ, *COUNT], header_bytes=11),
    "just the header": case("b a", [READ, *COUNT], header_bytes=10),
    "not gzip": case("a", [READ], encoding="GZIP"),
    "not zlib": case("gzip", [READ], encoding="ZLIB"),
    "bad checksum": case("flipped", [[0, "read_up_to", 9]], encoding="GZIP"),
    "negative": case("a", [READ], hop_bytes=-1),
    "shared": shared({"shared_name": "x"}, {"shared_name": "x"}),
    "other container": shared({"shared_name": "y"}, {"shared_name": "y", "container": "c"}),
    "unnamed": shared({}, {}),
}
DEFECTS = {
    "no bytes": case("a", [READ] * 2, record_bytes=0),
    "lower case": case("gzip", [READ], encoding="gzip"),
    "unknown encoding": case("a", [READ], encoding="LZ4"),
    "cut": case("cut", [READ] * 4, encoding="GZIP"),
    "state": case("a", [[0, "serialize_state"]]),
}


@pytest.fixture(scope="module")
def original(folder):
    return originals.original_results("tf.data", SAME | DEFECTS, folder)


def closed(*files):
    queue = FilenameQueue(files)
    queue.close()
    return queue


def ours(case):
    attributes, files, steps = case
    try:
        readers = [Reader(**own) for own in attributes]
    except errors.OpError as error:
        return [type(error).__name__]
    return observe(readers, closed(*files), steps, errors.OpError)


@pytest.mark.parametrize("name", SAME)
def test_gives_what_tensorflow_gives(name, original):
    assert ours(SAME[name]) == original[name]


def test_tensorflows_defects_are_left_out(original):
    def both(name):
        return original[name][-1], ours(DEFECTS[name])[-1]

    assert both("no bytes") == (["a:1", ""], "InvalidArgumentError")
    assert both("lower case") == (["gzip:0", "\x1f\x8b\x08\x00"], ["gzip:0", "abcd"])
    assert both("unknown encoding") == (["a:0", "abcd"], "InvalidArgumentError")
    assert both("cut") == ("OutOfRangeError", "DataLossError")
    assert both("state")[0] == "UnimplementedError" != both("state")[1]


def rest(reader, queue):
    records = []
    with pytest.raises(errors.OutOfRangeError, match="closed and empty"):
        while True:
            records.append(reader.read(queue))
    return records


@given(sizes=st.tuples(st.integers(1, 9), *[st.integers(0, 9)] * 3), taken=st.integers(0, 30))
def test_a_state_resumes_anywhere(sizes, taken):
    size, header, footer, hop = sizes
    expected = [
        (b"%s:%d" % (name, i), contents[at : at + size])
        for name, contents in [(b"a", LETTERS), (b"b", b"0123456789")]
        for i, at in enumerate(range(header, len(contents) - footer - size + 1, hop or size))
    ]
    first, queue = Reader(*sizes), closed("a", "b")
    records = [first.read(queue) for _ in expected[:taken]]
    second = Reader(size, Reader.HeaderBytes(header).FooterBytes(footer).HopBytes(hop))
    second.restore_state(first.serialize_state())
    assert records + rest(second, queue) == expected
    assert (second.num_records_produced(), second.num_work_units_completed()) == (len(expected), 2)


def test_a_wrong_state_changes_nothing(tmp_path):
    name = os.fsencode(tmp_path) + b"/caf\xe9\n"
    path = tmp_path / os.fsdecode(name)
    path.write_bytes(LETTERS)
    reader, queue = Reader(4), closed(name)
    reader.read(queue)
    state = reader.serialize_state()
    reader.read(queue)
    reader.restore_state(state)
    for wrong in (
        b"",
        b"{}\n",
        b"\xff\n",
        Reader(5).serialize_state(),
        state.replace(b't":1', b't":-1'),
    ):
        with pytest.raises(errors.InvalidArgumentError, match="the state"):
            reader.restore_state(wrong)
    assert reader.read(queue) == (name + b":1", b"efgh")
    path.write_bytes(LETTERS * 2)
    with pytest.raises(errors.InvalidArgumentError, match="had 5 records, and now has 11"):
        reader.restore_state(state)


def test_valid_records_come_before_the_error_and_the_next_file_after():
    reader, queue = Reader(4, encoding="GZIP"), closed("cut", ".", "gzip")
    assert reader.read_up_to(queue, 9).values == [b"abcd", b"efgh", b"ijkl"]
    with pytest.raises(errors.DataLossError, match=r"cut: record 3 .* cut short"):
        reader.read(queue)
    with pytest.raises(errors.FailedPreconditionError, match="folder"):
        reader.read(queue)
    assert reader.read(queue).key == b"gzip:0"


def test_threads_share_a_named_reader_and_wait_for_names():
    queue, started = FilenameQueue(), threading.Barrier(5)

    def work(_):
        reader = Reader(1, Reader.Container("test").SharedName("threads"))
        started.wait()
        return rest(reader, queue)

    with ThreadPoolExecutor(4) as pool:
        results = pool.map(work, range(4))
        started.wait()
        watcher = Reader(9, container="test", shared_name="threads")
        for _ in range(50):
            queue.enqueue("a")
        queue.close()
        values = sorted(record.value for result in results for record in result)
    assert b"".join(values) == bytes(sorted(LETTERS * 50))
    assert (watcher.num_work_units_completed(), queue.size()) == (50, 0)
    with pytest.raises(errors.CancelledError):
        queue.enqueue("a")


def test_ctrl_c_ends_a_wait():
    code = """
        threading.Timer(0.1, os.kill, [os.getpid(), 2]).start()
        try:
            fl.compat.FixedLengthRecordReader(4).read(fl.compat.FilenameQueue())
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(code) == "interrupted"
