#!/usr/bin/env python3
"""Writes perf.data files that are hard to read: scenarios.py SET ARGUMENT...

Each same-NAME.data holds the same branches as convert.py's perf_data.
"""

import os
import struct
import sys
from collections.abc import Callable

import elf
import perf_data as perf
from convert import BIAS, started
from perf_data import Event, Recording, moved, record, stacks, words

KERNEL = 0xFFFFFFFF9A000000


def containers(binary: str, trace: str) -> None:
    def plain(*events: Event) -> Recording:
        recording = Recording(list(events or [Event()]))
        recording.samples(42, stacks(trace), started(binary, recording))
        return recording

    plain().write_pipe("same-pipe.data")
    for kind in (81, 83):
        recording = plain()
        recording.compress(kind)
        recording.write(f"same-zstd-{kind}.data")
        recording.write_pipe(f"same-zstd-pipe-{kind}.data")
    every_field = Event.fields | perf.ID | perf.CPU | perf.READ | perf.CALLCHAIN | perf.RAW
    plain(Event(every_field, Event.branches | perf.HARDWARE_INDEX)).write("same-every-field.data")
    plain(Event(Event.fields | perf.CALLCHAIN)).write("same-call-chains.data")
    plain(Event(perf.TID | perf.BRANCH_STACK)).write("same-no-time.data")
    plain(Event(Event.fields & ~perf.BRANCH_STACK)).write("no-branches.data")
    plain(Event(branches=perf.USER | perf.ANY_CALL)).write("filtered.data")

    fields = Event.fields | perf.IDENTIFIER
    newer = plain(Event(fields | 1 << 40, size=200), Event(fields & ~perf.BRANCH_STACK | perf.CALLCHAIN, size=200))
    newer.sample(42, [], index=1)
    newer.sample(42, [(perf.OUTSIDE, perf.OUTSIDE)], flags=1 << 60)
    newer.records[5:5] = [record(55, words(1, 2)), record(200, b""), record(66, struct.pack("<II", 24, 0)) + bytes(24)]
    newer.build_ids["/lib/empty.so"] = b""
    newer.write("same-newer.data")


def processes(binary: str, trace: str) -> None:
    every = stacks(trace)
    half = len(every) // 2

    def scenario(name: str, play: Callable[[Recording, int], None]) -> None:
        recording = Recording()
        play(recording, started(binary, recording))
        recording.write(f"same-{name}.data")

    def forks(recording: Recording, bias: int) -> None:
        recording.fork(50, 42)
        recording.fork(51, 50)
        recording.exec(42)
        recording.fork(51, 51, thread=52)
        recording.samples(50, every[:half], bias)
        for stack in every[half:]:
            recording.sample(51, moved(stack, bias), thread=52)
        recording.samples(42, every, bias)  # runs another program now
        recording.fork(50, 42)  # the ID is used again
        recording.samples(50, every, bias)

    def late_events(recording: Recording, bias: int) -> None:
        recording.fork(50, 42)
        recording.samples(50, every[:half], bias)
        recording.samples(42, every[half:], bias)
        recording.exec(42)
        recording.exec(50)
        recording.records.reverse()
        recording.records.insert(10, record(68, b""))

    def replaced(recording: Recording, bias: int) -> None:
        recording.samples(42, every, bias)
        recording.load(42, binary, bias, "/lib/other.so")
        recording.samples(42, every, bias)

    def huge_pages(recording: Recording, bias: int) -> None:
        recording.load(42, binary, bias, "//anon")
        recording.samples(42, every, bias)

    for play in (forks, late_events, replaced, huge_pages):
        scenario(play.__name__, play)

    attached = Recording()
    attached.load(42, binary, BIAS, "//anon")
    attached.samples(42, every, BIAS)
    attached.write("anonymous.data")


def names(binary: str, trace: str) -> None:
    bias = BIAS if elf.is_relocatable(binary) else 0
    own_id = elf.build_id(binary)

    def write(name: str, path: str, table: bytes = b"", inline: bytes = b"", inode: int = 0, offset: int = 0) -> None:
        recording = Recording(build_ids={path: table} if table else {})
        recording.load(42, binary, bias, path, inline, inode)
        recording.samples(42, stacks(trace), bias + offset)
        recording.write(f"{name}.data")

    write("same-moved", f"/old place/{os.path.basename(binary)} (deleted)")
    write("same-inode", "/old place/old name", inode=os.stat(binary).st_ino)
    write("unknown-name", "/old place/old name")
    write("elsewhere", f"/old place/{os.path.basename(binary)}", offset=1 << 30)
    if own_id:
        write("same-table", "/old place/old name", table=own_id)
        write("same-inline", "/old place/old name", inline=own_id)
        write("rebuilt", f"/old place/{os.path.basename(binary)}", table=b"another build")


def bad_entries(binary: str, trace: str) -> None:
    """One of each kind, added to samples that are otherwise the same."""
    recording = Recording()
    bias = started(binary, recording)
    every = [moved(stack, bias) for stack in stacks(trace)]
    forward = next(s for s in every if s[-1][0] < s[-1][1] < perf.OUTSIDE)
    forward.append(forward[-1])
    every[0][0:0] = [(KERNEL, KERNEL + 64), (KERNEL + 80, perf.OUTSIDE)]
    end = bias + elf.code_segments(binary)[0].address + 8  # in _start, which has no blocks
    every.append([(perf.OUTSIDE, end), (end - 4, perf.OUTSIDE)])
    for stack in every:
        recording.sample(42, stack)
    recording.write("same-bad-entries.data")


def several(*binaries_and_traces: str) -> None:
    recording = Recording()
    recording.exec(42)
    for index, (binary, trace) in enumerate(zip(binaries_and_traces[::2], binaries_and_traces[1::2])):
        recording.load(42, binary, BIAS + (index << 30), f"/recorded/{binary}", elf.build_id(binary))
        recording.samples(42, stacks(trace), BIAS + (index << 30))
    recording.write("several.data")


def kernel(program: str, trace: str, image: str) -> None:
    """The program, the kernel's image and a module all hold one object, which alone has an address map."""
    blocks = [block for part in elf.ranges(program) for block in part]
    start, end = min(b.address for b in blocks), max(b.address + b.size for b in blocks)
    linked = elf.symbols(image)

    def write(name: str, mapping: str, mapped_at: int, offset: int, start_at: int) -> None:
        recording = Recording([Event(branches=perf.ANY_BRANCH | 2)])
        recording.map(-1, "/lib/modules/other.ko", 0xFFFFFFFFC0100000, 0x4000, 0)
        recording.map(-1, mapping, mapped_at, 0x100000, offset)
        for index, stack in enumerate(stacks(trace)):
            inside = [(a if start <= a < end else 0, b if start <= b < end else 0) for a, b in stack]
            recording.sample(100 + index % 3, moved(inside, start_at - start))
        recording.write(name)

    write("kernel.data", "[kernel.kallsyms]_stext", KERNEL, KERNEL, KERNEL + linked["step"] - linked["_stext"] + start - elf.symbols(program)["step"])
    write("module.data", "/lib/modules/my-module.ko.xz", 0xFFFFFFFFC0200000, 0, 0xFFFFFFFFC0200000)
    write("loaded-module.data", "[my_module]", 0xFFFFFFFFC0200000, 0, 0xFFFFFFFFC0200000)


if __name__ == "__main__":
    sets: list[Callable[..., None]] = [containers, processes, names, bad_entries, several, kernel]
    {function.__name__: function for function in sets}[sys.argv[1]](*sys.argv[2:])
