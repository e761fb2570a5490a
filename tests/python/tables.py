"""Random tables, and what Feedline should make of any table that pyarrow reads."""

import base64
import decimal
import math

import numpy as np
import pyarrow as pa

SCALARS = [
    pa.bool_(),
    *(pa.int8(), pa.int16(), pa.int32(), pa.int64()),
    *(pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()),
    *(pa.float16(), pa.float32(), pa.float64()),
    *(pa.string(), pa.large_string(), pa.binary(), pa.large_binary(), pa.binary(3)),
    *(pa.date32(), pa.time32("ms"), pa.time64("us"), pa.timestamp("ms"), pa.timestamp("ns", "UTC")),
    *(pa.duration("s"), pa.decimal128(7, 2), pa.decimal128(18, 5), pa.decimal128(30, 9)),
]


def random_type(rng, depth=0):
    kind = rng.integers(10) if depth < 3 else 0
    if kind < 5:
        return SCALARS[rng.integers(len(SCALARS))]
    inner = random_type(rng, depth + 1)
    if kind == 5:
        return pa.struct([("a", inner), ("b", random_type(rng, depth + 1))])
    if kind == 6:
        return pa.map_(pa.string() if rng.random() < 0.7 else pa.int32(), inner)
    if kind == 7:
        return pa.list_(inner, 2)
    return pa.list_(inner) if kind == 8 else pa.large_list(inner)


def random_value(rng, kind, nulls):
    types = pa.types
    if rng.random() < nulls and not has_fixed_list(kind):
        return None
    if types.is_struct(kind):
        return {field.name: random_value(rng, field.type, nulls) for field in kind}
    if types.is_map(kind):
        keys = [f"k{i}" if kind.key_type == pa.string() else i for i in range(rng.integers(3))]
        return [(key, random_value(rng, kind.item_type, nulls)) for key in keys]
    if is_list(kind):
        length = kind.list_size if types.is_fixed_size_list(kind) else rng.integers(4)
        return [random_value(rng, kind.value_type, nulls) for _ in range(length)]
    if types.is_boolean(kind):
        return bool(rng.integers(2))
    if types.is_floating(kind):
        return kind.to_pandas_dtype()(rng.normal() * 100)
    if types.is_decimal(kind):
        digits = "".join(map(str, rng.integers(10, size=rng.integers(1, kind.precision))))
        return decimal.Decimal(f"{rng.choice(['', '-'])}{digits}e-{kind.scale}")
    if types.is_string(kind) or types.is_large_string(kind):
        return "".join(rng.choice(list('ab "\\\n\té語'), rng.integers(20)))
    if types.is_integer(kind):
        limits = np.iinfo(kind.to_pandas_dtype())
        # Beside nulls they become float64.
        top = min(limits.max, 2**53) if nulls else limits.max
        return int(rng.integers(max(limits.min, -top), top, dtype=limits.dtype, endpoint=True))
    if types.is_temporal(kind):
        return int(rng.integers(86_400))
    return rng.bytes(kind.byte_width if types.is_fixed_size_binary(kind) else rng.integers(20))


def has_fixed_list(kind):
    """pyarrow cannot read a null in place of one back from Parquet."""
    members = kind if pa.types.is_struct(kind) else []
    return pa.types.is_fixed_size_list(kind) or any(has_fixed_list(m.type) for m in members)


def is_list(kind):
    return hasattr(kind, "value_type") and not pa.types.is_dictionary(kind)


def random_table(rng, kinds=None):
    rows = int(rng.choice([1, 7, 150]))
    columns = {}
    for number, kind in enumerate(kinds or [random_type(rng) for _ in range(6)]):
        nulls = rng.choice([0, 0.3])
        values = [random_value(rng, kind, nulls) for _ in range(rng.choice([3, rows]))]
        columns[f"c{number}"] = pa.array(
            [values[i] for i in rng.integers(len(values), size=rows)], kind
        )
    return pa.table(columns)


def plain(scalar):
    """A value of pyarrow's as lists, dicts, numbers, text and bytes."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_dictionary(kind) or isinstance(kind, pa.BaseExtensionType):
        return plain(scalar.value)
    if pa.types.is_struct(kind):
        return {field.name: plain(scalar[i]) for i, field in enumerate(kind)}
    if pa.types.is_map(kind):
        pairs = [[plain(pair[0]), plain(pair[1])] for pair in scalar.values]
        return dict(pairs) if "string" in str(kind.key_type) else pairs
    if is_list(kind):
        return [plain(item) for item in scalar.values]
    if pa.types.is_temporal(kind):
        return scalar.value
    return scalar.as_py()


def flattened(table):
    while any(pa.types.is_struct(kind) and len(kind) for kind in table.schema.types):
        table = table.flatten()
    return table


def is_same(found, expected, in_json=False):
    if isinstance(expected, bytes):
        return found == base64.b64encode(expected).decode() if in_json else bytes(found) == expected
    if isinstance(expected, dict):
        return list(found) == list(expected) and is_same(
            [*found.values()], [*expected.values()], in_json
        )
    if isinstance(expected, list):
        pairs = zip(found, expected, strict=True)
        return len(found) == len(expected) and all(is_same(*pair, in_json) for pair in pairs)
    found = found.item() if isinstance(found, np.generic) else found
    if expected is None and not in_json and isinstance(found, float):
        return math.isnan(found)
    if isinstance(expected, decimal.Decimal):
        return abs(found - float(expected)) <= math.ulp(float(expected))
    return found == expected or (found != found and expected != expected)


def assert_reads_as(dataset, table):
    table = flattened(table)
    assert list(dataset.schema) == table.column_names
    assert len(dataset) == len(table)
    for name, feature in dataset.schema.items():
        for row, (found, scalar) in enumerate(zip(dataset.column(name), table[name], strict=True)):
            expected = plain(scalar)
            assert is_same(found, expected, feature.dtype == "json"), (name, row, found, expected)


def rows(dataset):
    """As plain Python."""
    return [
        {name: value.tolist() if hasattr(value, "tolist") else value for name, value in row.items()}
        for row in dataset
    ]


def errors_by_row(dataset):
    # The fuzzers' seeds use this module without Feedline.
    from feedline import DataError

    errors = {}
    for row in range(len(dataset)):
        try:
            dataset[row]
        except DataError as error:
            errors[row] = str(error)
    return errors
