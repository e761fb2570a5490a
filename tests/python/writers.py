"""Writes each container from its published layout, sharing nothing with the readers."""

import io
import json
import struct
import tarfile

import lmdb
import numpy as np


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(tag, value):
    if isinstance(value, int):
        return varint(tag * 8) + varint(value)
    if isinstance(value, float):
        return varint(tag * 8 + 5) + struct.pack("<f", value)
    return varint(tag * 8 + 2) + varint(len(value)) + value


def feature(values, packed=True):
    if not values:
        return b""
    if isinstance(values[0], bytes):
        return field(1, b"".join(field(1, value) for value in values))
    kind = 2 if isinstance(values[0], float) else 3
    if not packed:
        return field(kind, b"".join(field(1, value) for value in values))
    return field(
        kind, field(1, np.float32(values).tobytes() if kind == 2 else b"".join(map(varint, values)))
    )


def example(features, lists=None, packed=True):
    def entries(items):
        return b"".join(field(1, field(1, name.encode()) + field(2, body)) for name, body in items)

    message = field(
        1, entries((name, feature(values, packed)) for name, values in features.items())
    )
    if lists is not None:
        steps = {name: b"".join(field(1, feature(step)) for step in lists[name]) for name in lists}
        message += field(2, entries(steps.items()))
    return message


def masked_crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def tfrecord(payloads):
    parts = [part for payload in payloads for part in (struct.pack("<Q", len(payload)), payload)]
    return b"".join(part + masked_crc32c(part) for part in parts)


MAGIC = struct.pack("<I", 0xCED7230A)


def recordio(payloads):
    file = b""
    for payload in payloads:
        cuts = [at for at in range(0, len(payload), 4) if payload[at : at + 4] == MAGIC]
        parts = [payload[a + 4 : b] for a, b in zip([-4, *cuts], [*cuts, None], strict=True)]
        kinds = [1, *[2] * (len(parts) - 2), 3] if cuts else [0]
        for kind, part in zip(kinds, parts, strict=True):
            file += MAGIC + struct.pack("<I", kind << 29 | len(part)) + part + bytes(-len(part) % 4)
    return file


def image_record(label, image, id=0):
    if isinstance(label, list):
        return struct.pack(f"<IfQQ{len(label)}f", len(label), 0, id, 0, *label) + image
    return struct.pack("<IfQQ", 0, label, id, 0) + image


def tar(members, format=tarfile.USTAR_FORMAT):
    """A member without contents is a folder."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=format) as archive:
        for name, contents in members:
            info = tarfile.TarInfo(name)
            info.size, info.type = (
                (0, tarfile.DIRTYPE) if contents is None else (len(contents), tarfile.REGTYPE)
            )
            archive.addfile(info, io.BytesIO(contents or b""))
        end = archive.offset
    return buffer.getvalue()[: end + 1024]


def database(path, values):
    with (
        lmdb.open(str(path), subdir=False, lock=False, map_size=1 << 28) as env,
        env.begin(write=True) as txn,
    ):
        for key, value in (
            values.items()
            if isinstance(values, dict)
            else ((b"%08d" % i, v) for i, v in enumerate(values))
        ):
            txn.put(key, value)
    return path


def npy(array, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, np.asanyarray(array), version)
    return buffer.getvalue()


def npz(save=np.savez, **arrays):
    buffer = io.BytesIO()
    save(buffer, **arrays)
    return buffer.getvalue()


def idx(array):
    code = {"u1": 8, "i1": 9, "i2": 11, "i4": 12, "f4": 13, "f8": 14}[array.dtype.str[1:]]
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def holo(frames, footer=None, kind=0, version=7, big=None):
    count, height, width = frames.shape[:3]
    bits = 8 * frames[0, 0, 0].nbytes
    order = frames.dtype.byteorder == ">" if big is None else big
    header = struct.pack(
        "<4sHHIIIQBB34x", b"HOLO", version, bits, width, height, count, frames.nbytes, order, kind
    )
    return header + frames.tobytes() + (b"" if footer is None else json.dumps(footer).encode())
