"""Writes perf.data files, as perf would have on a machine with branch records."""

import struct
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import elf

Branch = tuple[int, int]
OUTSIDE = 0x7F7700001000
PAGE = 4096

IP, TID, TIME, READ, CALLCHAIN, ID, CPU, PERIOD, RAW, BRANCH_STACK, IDENTIFIER = (
    1 << bit for bit in (0, 1, 2, 4, 5, 6, 7, 8, 10, 11, 16)
)
USER, ANY_BRANCH, ANY_CALL, HARDWARE_INDEX = 1, 8, 16, 1 << 17


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def ints(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def text(string: str) -> bytes:
    return string.encode() + bytes(8 - len(string.encode()) % 8)


def record(kind: int, body: bytes, misc: int = 2) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def read_trace(path: str) -> Iterator[tuple[int, int, bool]]:
    """Source, target and whether it was taken, from trace.py's file. 0 is outside the binary."""
    for line in open(path):
        if not line.startswith("turboprop"):
            source, target = (0 if word == "-" else int(word, 16) for word in line.split()[-2:])
            yield source, target, line[0] != "#"


def stacks(path: str, depth: int = 32) -> list[list[Branch]]:
    """The taken branches, cut into samples, each oldest first."""
    taken = [(source, target) for source, target, is_taken in read_trace(path) if is_taken]
    return [taken[i : i + depth] for i in range(0, len(taken), depth)]


def moved(stack: Iterable[Branch], bias: int) -> list[Branch]:
    return [(a + bias if a else OUTSIDE, b + bias if b else OUTSIDE) for a, b in stack]


@dataclass
class Event:
    fields: int = IP | TID | TIME | PERIOD | BRANCH_STACK
    branches: int = USER | ANY_BRANCH
    size: int = 128
    kind: int = 0

    def attribute(self) -> bytes:
        read_group_with_ids, sample_id_all = 0b1101, 1 << 18
        start = ints(self.kind, self.size) + words(0, 1000, self.fields, read_group_with_ids, sample_id_all, 0, 0, 0)
        return (start + words(self.branches if self.fields & BRANCH_STACK else 0)).ljust(self.size, b"\0")


@dataclass
class Recording:
    events: list[Event] = field(default_factory=lambda: [Event()])
    records: list[bytes] = field(default_factory=list)
    build_ids: dict[str, bytes] = field(default_factory=dict)
    time: int = 1000

    def add(self, kind: int, process: int, body: bytes, misc: int = 2) -> None:
        self.time += 1
        values = {TID: ints(process, process), TIME: words(self.time), ID: words(1), CPU: words(0), IDENTIFIER: words(1)}
        self.records.append(record(kind, body + b"".join(v for k, v in values.items() if self.events[0].fields & k), misc))

    def exec(self, process: int) -> None:
        self.add(3, process, ints(process, process) + text("app"), 0x2002)

    def fork(self, child: int, parent: int, thread: int = 0) -> None:
        self.add(7, child, ints(child, parent, thread or child, parent) + words(self.time + 1))

    def map(self, process: int, path: str, start: int, length: int, offset: int, build_id: bytes = b"", inode: int = 0) -> None:
        identity = bytes([len(build_id), 0, 0, 0]) + build_id.ljust(20, b"\0") if build_id else words(0, inode, 0)
        body = ints(process, process) + words(start, length, offset) + identity + ints(5, 2) + text(path)
        self.add(10, process, body, (0x4000 if build_id else 0) | (1 if process == -1 else 2))

    def load(self, process: int, binary: str, bias: int, path: str, build_id: bytes = b"", inode: int = 0) -> None:
        for segment in elf.code_segments(binary):
            lead = segment.address % PAGE
            length = -(-(lead + segment.size) // PAGE) * PAGE
            self.map(process, path, bias + segment.address - lead, length, segment.offset - lead, build_id, inode)

    def sample(self, process: int, stack: list[Branch], index: int = 0, flags: int = 2, thread: int = 0) -> None:
        event = self.events[index]
        self.time += 1
        entries = words(*(word for source, target in reversed(stack) for word in (source, target, flags)))
        parts = {
            IDENTIFIER: words(index + 1),
            IP: words(stack[-1][1] if stack else OUTSIDE),
            TID: ints(process, thread or process),
            TIME: words(self.time),
            ID: words(index + 1),
            CPU: words(0),
            PERIOD: words(1000),
            READ: words(1, 5, self.time, index + 1),
            CALLCHAIN: words(3, 2**64 - 512, OUTSIDE, OUTSIDE + 8),
            RAW: ints(4, 0),
            BRANCH_STACK: words(len(stack)) + (words(0) if event.branches & HARDWARE_INDEX else b"") + entries,
        }
        self.records.append(record(9, b"".join(part for bit, part in parts.items() if event.fields & bit)))

    def samples(self, process: int, all_stacks: Iterable[list[Branch]], bias: int) -> None:
        for stack in all_stacks:
            self.sample(process, moved(stack, bias))

    def spe(self, thread: int, branches: Iterable[tuple[int, int, bool]], context: bool = True) -> None:
        def address(index: int, value: int) -> bytes:
            return bytes([0xB0 + index]) + words(value | 1 << 63)

        packets = b"".join(
            address(0, source)
            + (b"\x65" + ints(thread) if context else b"")
            + bytes([0x4A, 0 if taken else 1, 0x52, 2 if taken else 0x42, 0, 0x98, 11, 0])
            + address(1, target)
            + b"\x00\x01"
            for source, target, taken in branches
        )
        load = address(0, OUTSIDE) + b"\x49\x00\x52\x02\x00\x43\x01\x21" + address(2, OUTSIDE) + b"\x71" + words(0)
        payload = (packets + load).ljust((len(packets + load) + 7) // 8 * 8, b"\0")
        self.records.append(record(70, ints(4, 0) + words(8, 0), 0))
        self.records.append(record(71, words(len(payload), 0, 0) + ints(0, -1 if context else thread, 0, 0), 0) + payload)

    def compress(self, kind: int) -> None:
        stream = subprocess.run(["zstd", "-c"], input=b"".join(self.records), capture_output=True, check=True).stdout
        pieces = [stream[i : i + 1001] for i in range(0, len(stream), 1001)]
        self.records = [record(kind, p if kind == 81 else words(len(p)) + p + bytes(-len(p) % 8), 0) for p in pieces]

    def id_records(self, kind: int) -> bytes:
        return b"".join(
            record(kind, ints(-1) + id.ljust(20, b"\0") + ints(len(id)) + text(path), 0x8002) for path, id in self.build_ids.items()
        )

    def write(self, path: str, repeats: int = 1) -> None:
        ids = words(*range(1, len(self.events) + 1))
        table = b"".join(event.attribute() + words(104 + 8 * i, 8) for i, event in enumerate(self.events))
        start, data = 104 + len(ids) + len(table), b"".join(self.records)
        end = start + repeats * len(data)
        with open(path, "wb") as out:
            out.write(b"PERFILE2" + words(104, len(table) // len(self.events), 104 + len(ids), len(table), start, end - start))
            out.write(words(0, 0, 4, 0, 0, 0) + ids + table)
            for _ in range(repeats):
                out.write(data)
            out.write(words(end + 16, len(self.id_records(0))) + self.id_records(0))

    def write_pipe(self, path: str) -> None:
        attributes = b"".join(record(64, event.attribute() + words(i + 1), 0) for i, event in enumerate(self.events))
        with open(path, "wb") as out:
            out.write(b"PERFILE2" + words(16) + attributes + self.id_records(67) + b"".join(self.records))
