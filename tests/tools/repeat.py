#!/usr/bin/env python3
"""Makes a long perf.data from a short one, by repeating its samples: repeat.py INPUT TIMES OUTPUT"""

import struct
import sys

SAMPLE = 9


def main(source: str, times: int, target: str) -> None:
    data = open(source, "rb").read()
    start, size = struct.unpack_from("<QQ", data, 40)
    samples = bytearray()
    place, end = start, start + size
    while place < end:
        kind, _, length = struct.unpack_from("<IHH", data, place)
        samples += data[place : place + length] if kind == SAMPLE else b""
        place += length
    added = (times - 1) * len(samples)
    features = bin(int.from_bytes(data[72:104], "little")).count("1")
    with open(target, "wb") as out:
        out.write(data[:48] + struct.pack("<Q", size + added) + data[56:end])
        for _ in range(times - 1):
            out.write(samples)
        for offset, length in struct.iter_unpack("<QQ", data[end : end + 16 * features]):
            out.write(struct.pack("<QQ", offset + added, length))
        out.write(data[end + 16 * features :])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
