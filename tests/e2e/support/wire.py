"""Writes frames by hand, from docs/format.md alone, for input that no agent would give."""

import ctypes
import itertools
import struct
import time

SECOND = 10**9
SEND, COMPLETION = 2, 5  # families of calls

_zstd = ctypes.CDLL("libzstd.so.1")
_zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
_zstd.ZSTD_compress2.restype = ctypes.c_size_t
_context = ctypes.c_void_p(_zstd.ZSTD_createCCtx())
_zstd.ZSTD_CCtx_setParameter(_context, 201, 1)  # ZSTD_c_checksumFlag
_streams = itertools.count(1)


def _varint(number):
    out = bytearray()
    while number > 0x7f:
        out.append(number & 0x7f | 0x80)
        number >>= 7
    return bytes(out + bytes([number]))


def _block(data):
    return struct.pack("<I", len(data)) + data


def _column(name, values):
    if isinstance(values[0], str):
        encoding, data = 5, b"".join(value.encode() + b"\0" for value in values)
    else:
        encoding, data = 2, b"".join(_varint(value << 1 ^ value >> 63) for value in values)
    return name.encode() + bytes([0, encoding]) + _block(data)


def table(name, *rows):
    """The rows are dicts with the same keys."""
    columns = b"".join(_column(key, [row[key] for row in rows]) for key in rows[0])
    return name.encode() + b"\0" + _varint(len(rows)) + _block(columns)


def frame(stream, sequence, nanoseconds, content):
    packed = ctypes.create_string_buffer(len(content) + 1024)
    length = _zstd.ZSTD_compress2(_context, packed, ctypes.c_size_t(len(packed)), content,
                                  ctypes.c_size_t(len(content)))
    header = b"SNDF" + struct.pack("<HHQQqII", 1, 0, stream, sequence, nanoseconds, length,
                                   len(content))
    checksum = 0xcbf29ce484222325
    for byte in header:
        checksum = (checksum ^ byte) * 0x100000001b3 % 2**64
    return header + struct.pack("<Q", checksum) + packed.raw[:length]


class Node:
    """One stream with one MPI rank, whose clock starts at `started` and goes in whole intervals."""

    def __init__(self, host="n1", started=None, interval=10):
        self.stream = next(_streams)
        self.sequence = 0
        self.interval = interval * SECOND
        self.started = self.time = int((time.time() if started is None else started) * SECOND)
        self._first = (
            table("node", dict(host=host, started=self.time, interval_ns=self.interval, cpus=4)) +
            self._process(0) +
            table("site", dict(site=1, call="MPI_Send", family=SEND),
                  dict(site=2, call="MPI_Test", family=COMPLETION)))

    def _process(self, ended):
        return table("process", dict(
            process=1, pid=100, identity=2, world=7, rank=0, ranks=1, started=self.started,
            init_began=self.started, init_ended=self.started, finalize_began=ended,
            finalize_ended=ended, exited=ended, ended=ended, executable="/bin/solver"))

    def frame(self, *tables):
        """The next interval's frame."""
        self.time += self.interval
        self.sequence += 1
        first, self._first = self._first, b""
        return frame(self.stream, self.sequence - 1, self.time, first + b"".join(tables))

    def sends(self, size, cores=1):
        """An interval in which the rank sends `size` bytes."""
        return self.frame(
            table("call", dict(process=1, site=1, count=1, ns=1000, bytes_sent=size)),
            table("usage", dict(process=1, user_ns=int(cores * self.interval), system_ns=0,
                                resident_bytes=1 << 20)))

    def finalizes(self, *tables):
        return self.frame(self._process(self.time + self.interval), *tables)

    def ends(self):
        return self.finalizes(table("end", dict(reason="finished")))
