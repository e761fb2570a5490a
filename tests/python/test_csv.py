"""The `csv` reader, against Python's csv module and pandas."""

import csv
import gzip
import io
import resource

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import feedline as fl
from support import run_python

NAN = np.nan


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    def open_text(text, **options):
        path = tmp_path_factory.mktemp("table") / "a.csv"
        path.write_bytes(text.encode())
        return fl.open(path, **options)

    return open_text


def assert_rows(dataset, rows):
    np.testing.assert_equal(dataset.column("data"), np.array(rows, dataset.schema["data"].dtype))


@pytest.mark.parametrize(
    "text",
    [
        "a,b,label\n1.5,2,0\n3,4,1\n",
        "Sales\na,b,label\n1.5,2,0\n3,4,1\n",
        "Sales; by region,,\nExported,2024,\n,,\n\na,b,label\n1.5,2,0\n3,4,1\n",
        "label\na,b,label\n1.5,2,0\n3,4,1\n",
        "sep=;\r\na;b;label\r\n1.5;2;0\r\n3;4;1\r\n",
        '\ufeff"sep=:"\na:b:label\n1.5:2:0\n3:4:1\n',
        "# a,b,label\n1.500e+00,2.000e+00,0.000e+00\n3.000e+00,4.000e+00,1.000e+00\n",
        "# made today\n# a b label\n1.5 2 0\n3 4 1\n",
        "a b label\n1.5 2 0\n3 4 1\n",
        "A,B,LABEL\n1.5,2,0\n3,4,1\n",
        "0,1,label\n1.5,2,0\n3,4,1\n",
        "a,b (m;s),label\n1.5,2,0\n3,4,1\n",
        '"a\nb";c;label\n1.5;2;0\n3;4;1\n',
        "a,b,label\n1.5,2,0,\n3,4,1,\n",
        "a,b,label,,\n1.5,2,0\n3,4,1\n",
        ",,,\n,a,b,label\n,1.5,2,0\n,3,4,1\n",
    ],
)
def test_the_top_of_a_table_gives_the_clean_files_result(table, text):
    dataset = table(text, label="label")
    assert_rows(dataset, [[1.5, 2], [3, 4]])
    assert dataset.column("label").tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("a,b,\n1,2,3\n", {}, [[1, 2, 3]]),
        ("a,b,\n1,2,\n4,5,6\n", {}, [[1, 2, NAN], [4, 5, 6]]),
        ("5,1,\n6,0,\n", {}, [[5, 1], [6, 0]]),
        ("a,b,c\n5,1,\n6,0,\n", {}, [[5, 1, NAN], [6, 0, NAN]]),
        (",5,1\n,6,0\n", {}, [[5, 1], [6, 0]]),
        (",5,1\n,6,0\n", {"columns": [1]}, [[5], [6]]),
        ("1,5\n2,5\n", {"decimal": ","}, [[1.5], [2.5]]),
        ("x\n1\n2,5\n", {"decimal": ","}, [[1], [2.5]]),
        ("1,5 2\n2,5 3,5\n", {"decimal": ","}, [[1.5, 2], [2.5, 3.5]]),
        ('"1,5",2\n"2,5",3\n', {"decimal": ","}, [[1.5, 2], [2.5, 3]]),
        ("Sales\nin units\na,b\n1,2\n", {}, [[1, 2]]),
        ("Sales,\n,\n1,2\n", {}, [[1, 2]]),
        ("a,b\n,\n1,2\n", {}, [[NAN, NAN], [1, 2]]),
        ("sep=;\n1;2\n", {"skip_rows": 1}, [[1, 2]]),
        ("# a,b\n1,2\n3,4\n", {"header": True}, [[1, 2], [3, 4]]),
        ("NA,NA\n1,2\n", {}, [[NAN, NAN], [1, 2]]),
        ("NA,EU\n1,2\n", {}, [[1, 2]]),
        ("\t\n1\t2\n", {}, [[NAN, NAN], [1, 2]]),
        ("0,1,2\n3,4,5\n", {}, [[0, 1, 2], [3, 4, 5]]),
        ("name,x\nbob,\nal,2\n", {"columns": [1]}, [[NAN], [2]]),
        ("a,A\n1,2\n", {"columns": ["A", "a"]}, [[2, 1]]),
        ("1.0,-2.00,1e3,9007199254740993.0\n", {"dtype": "int64"}, [[1, -2, 1000, 2**53 + 1]]),
        ("1,0;2\n", {"dtype": "int32", "decimal": ","}, [[1, 2]]),
    ],
)
def test_rows_and_columns(table, text, options, rows):
    assert_rows(table(text, **options), rows)


def test_the_last_column_is_the_last_that_holds_anything(table):
    assert table("5,1,\n6,0,\n", label=-1).column("label").tolist() == [1, 0]


def test_a_column_that_only_a_later_file_fills_is_kept(tmp_path):
    (tmp_path / "a.csv").write_text("1,2,\n")
    (tmp_path / "b.csv").write_text("3,4,5\n")
    assert_rows(fl.open(tmp_path), [[1, 2, NAN], [3, 4, 5]])
    with pytest.raises(fl.DataError, match=r"b\.csv: line 1 .*a value outside the 2 columns"):
        fl.open(tmp_path, samples_per_shard=1)[1]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ('a,b\n1,"x\n2,y\n', {"columns": "a"}, "line 2: a quote is never closed"),
        ('a,b\n1,"x\n2,"y"\n3,z\n', {"columns": "a"}, "line 2: a quote is never closed"),
        ("0,1,2\n0.5,0.1,0.2\n", {}, "line 1 counts from 0.*header=True"),
        ("0,1,2,3,4,5,6,7,8,9\n0,0,0,3,0,0,0,9,0,0\n", {}, "line 1 counts from 0"),
        ("a,b\nm,kg\n1,2\n", {}, "line 2 .* holds 'm'"),
        ("a\nb\n1\n", {}, "line 2 .* holds 'b'"),
        ("a,b\n1,2\n1,,2\n", {}, "line 3 .* 3 cells"),
        ("a,b,c\n1,2,3\n1,5,2,\n", {}, "line 3 .* 4 cells"),
        ("1.5\n", {"dtype": "int64"}, "holds '1.5', which is no int64"),
        ("3000000000\n", {"dtype": "int32"}, "which is no int32"),
        ("a\nNA\n", {"dtype": "int64"}, "line 2 .* a missing value"),
        ("1,2\n", {"label": "label"}, "no row was found to name the columns"),
        ("a,A\n1,2\n", {"label": "b"}, "unknown column 'b'"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(table, text, options, cause):
    with pytest.raises(fl.Error, match=cause):
        table(text, **options).column("data")


@pytest.mark.parametrize("cell", ["123456789", "-16777217", "123456789.0", "1e39"])
def test_no_integer_is_rounded_and_nothing_overflows_unasked(table, cell):
    text = f"id,x\n{cell},0.1\n"
    with pytest.raises(fl.DataError, match=r'line 2 .*column "id".*dtype="float64"'):
        table(text)[0]
    assert table(text, dtype="float64")[0]["data"].tolist() == [float(cell), 0.1]
    with np.errstate(over="ignore"):
        assert_rows(table(text, dtype="float32"), [[float(cell), 0.1]])


def test_what_float32_may_round_and_float64_may_not(table):
    cells = ["16777216", "33554432", "6.02e23", "123456789.5", "inf"]
    assert_rows(table(",".join(cells)), [list(map(float, cells))])
    with pytest.raises(fl.DataError, match='dtype="int64"'):
        table("9007199254740993\n", dtype="float64")[0]


@pytest.mark.parametrize("missing", sorted(pd._libs.parsers.STR_NA_VALUES))
def test_missing_values_are_those_of_pandas(table, missing):
    text = f"a,b\n{missing},1\n2,{missing}\n"
    assert_rows(table(text), pd.read_csv(io.StringIO(text)))


@pytest.mark.parametrize("sep", [",", ";", "\t"])
@pytest.mark.parametrize("columns", [None, ["a", "b"]])
def test_what_pandas_writes_is_read_as_pandas_reads_it(table, sep, columns):
    frame = pd.DataFrame([[1.5, 2], [NAN, NAN], [3, 4]], columns=columns)
    for index in (True, False) if columns else (True,):
        text = frame.to_csv(sep=sep, index=index)
        assert_rows(table(text), pd.read_csv(io.StringIO(text), sep=sep))


WORDS = st.text('ab ",;\t|\n', max_size=6)


@given(
    st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=5), st.sampled_from(",;\t|"), st.data()
)
def test_rows_are_cut_where_the_csv_module_cuts_them(table, words, delimiter, data):
    def spelled(word):
        # A quote within a cell needs no quotes around it.
        is_plain = not set(word) & {delimiter, "\n"} and not word.lstrip(" ").startswith('"')
        return (
            word if is_plain and data.draw(st.booleans()) else '"' + word.replace('"', '""') + '"'
        )

    rows = [("s", "n", "t"), *((spelled(a), str(i), spelled(b)) for i, (a, b) in enumerate(words))]
    text = "".join(delimiter.join(row) + "\n" for row in rows)
    expected = [[int(row["n"])] for row in csv.DictReader(io.StringIO(text), delimiter=delimiter)]
    assert len(expected) == len(words)
    assert_rows(table(text, columns="n", delimiter=delimiter), expected)
    assert_rows(table(text, columns="n"), expected)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_keep_their_numbers_across_the_pieces_of_a_long_file(table, ending):
    for shift in range(6):
        text = " " * shift + ending + ending.join(f'{i % 10},"{ending}"' for i in range(20_000))
        dataset = table(text, columns=[0], header=False)
        assert len(dataset) == 20_000 and ": line 40000 " in dataset.source(-1)


def test_50000_columns_by_name(tmp_path):
    """Comparing each name with all the others would pass the limit on CPU time."""
    names = [f"measurement of column {i:05}" for i in range(50_000)]
    (tmp_path / "a.csv").write_text(",".join(names) + "\n" + ",".join(map(str, range(50_000))))
    code = """
        import resource
        names = open(sys.argv[1]).readline().strip().split(",")
        resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 6, -1))
        print(fl.open(sys.argv[1], columns=names[::-1])[0]["data"][[0, -1]])
    """
    assert run_python(code, tmp_path / "a.csv") == "[49999.     0.]"


def read_in_little_memory(path, **options):
    code = f"""
        import resource
        os.sched_setaffinity(0, list(os.sched_getaffinity(0))[:2])
        used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
        resource.setrlimit({resource.RLIMIT_DATA}, (used + (400 << 20),) * 2)
        try:
            print(fl.open(sys.argv[1], **{options})[0]["data"].shape)
        except fl.DataError as error:
            print(error)
    """
    return run_python(code, path)


@pytest.mark.parametrize(
    ("cell", "count", "result"),
    [
        ("0.1234567890123456789,", 1_000_000, "(1000000,)"),
        ("1,", 10_000_000, "a.csv: a row has more than the limit of 2097152 cells"),
    ],
)
def test_a_line_of_20_megabytes(tmp_path, cell, count, result):
    (tmp_path / "a.csv").write_text(cell * count)
    assert result in read_in_little_memory(tmp_path / "a.csv")


@pytest.mark.parametrize("format", ["csv", "libsvm", "nemo_asr", "file"])
def test_a_line_of_a_gigabyte_is_refused_by_name(tmp_path, format):
    with (tmp_path / "a.txt").open("wb") as file:
        file.write(b"1" * 5000)
        file.truncate(1 << 30)
    printed = read_in_little_memory(tmp_path / "a.txt", format=format)
    assert "a.txt: line 1 is longer than the limit of 64 MiB" in printed


@pytest.mark.parametrize("format", ["csv", "libsvm", "nemo_asr"])
def test_a_compressed_file_that_holds_no_text_is_not_inflated(tmp_path, format):
    (tmp_path / "a.gz").write_bytes(gzip.compress(bytes(16 << 20), 1))
    fl.configure(cache_bytes="8MiB")
    with pytest.raises(fl.DataError, match=r"a\.gz: not a table in UTF-8"):
        fl.open(tmp_path / "a.gz", format)
