#!/usr/bin/env python3
"""Turns trace.py's file into another format: convert.py FORMAT BINARY TRACE OUTPUT"""

import os
import sys
from collections import Counter

import elf
from perf_data import BRANCH_STACK, OUTSIDE, Event, Recording, read_trace, stacks

BIAS = 0x55D0C0000000


def started(binary: str, recording: Recording) -> int:
    """Starts the binary as process 42, and returns its bias."""
    bias = BIAS if elf.is_relocatable(binary) else 0
    path = "/recorded/" + os.path.basename(binary)
    recording.build_ids[path] = elf.build_id(binary)
    recording.exec(42)
    recording.load(42, binary, bias, path)
    return bias


def placed(trace: str, bias: int) -> list[tuple[int, int, bool]]:
    return [(a + bias if a else OUTSIDE, b + bias if b else OUTSIDE, taken) for a, b, taken in read_trace(trace)]


def perf_data(binary: str, trace: str, output: str) -> None:
    recording = Recording()
    recording.samples(42, stacks(trace), started(binary, recording))
    recording.write(output)


def cut_list(_: str, trace: str, output: str) -> None:
    """A branch list with the gaps that the samples of perf_data have between them."""
    with open(output, "w") as out:
        out.write("turboprop-branches 1\n")
        for stack in stacks(trace):
            out.writelines([f"{a or OUTSIDE:#x} {b or OUTSIDE:#x}\n" for a, b in stack] + ["gap\n"])


def spe_data(binary: str, trace: str, output: str) -> None:
    recording = Recording([Event(fields=Event.fields & ~BRANCH_STACK, kind=8)])
    branches = placed(trace, started(binary, recording))
    recording.fork(42, 42, thread=43)
    recording.spe(43, branches[::2])
    recording.spe(42, branches[1::2], context=False)
    recording.write(output)


def spe_text(binary: str, trace: str, output: str) -> None:
    segment = elf.code_segments(binary)[0]
    bias = BIAS if elf.is_relocatable(binary) else 0
    with open(output, "w") as out:
        place = f"{bias + segment.address:#x}({segment.size:#x}) @ {segment.offset:#x}"
        out.write(f" 42 PERF_RECORD_MMAP2 42/42: [{place} fe:01 7 0]: r-xp /recorded/{os.path.basename(binary)}\n")
        for index, (source, target, taken) in enumerate(placed(trace, bias)):
            previous = f"  0x0/{source - 4:#x}/-/-/-/0//-" if index % 2 else ""
            out.write(f" 42  {source:#x}/{target:#x}/{'P' if taken else 'PN'}/-/-/11/COND/-{previous}\n")


def frequencies_text(_: str, trace: str, output: str) -> None:
    """For protoc to encode."""
    with open(output, "w") as out:
        for (source, target, taken), count in Counter(read_trace(trace)).items():
            kind = f"taken {{ source: {source} target: {target}" if taken else f"not_taken {{ address: {source}"
            out.write(f"{kind} count: {count} }}\n")


def aggregated(binary: str, trace: str, output: str) -> None:
    """Every other branch as a T line, and the rest as B and F lines."""
    prefix = elf.build_id(binary).hex() + ":"
    taken = [[f"{prefix if a % 2 else ''}{a:x}" if a else "X:7f00" for a in branch] for branch in stacks(trace, 1 << 30)[0]]
    triples = Counter((a, b, end) for (a, b), (end, _) in zip(taken, taken[1:] + [["ffffffffffffffff", ""]]))
    with open(output, "w") as out:
        out.write("E cycles\n")
        for index, ((a, b, end), count) in enumerate(triples.items()):
            out.write(f"T {a} {b} {end} {count}\n" if index % 2 else f"B {a} {b} {count} 0\nF {b} {end} {count}\n")


if __name__ == "__main__":
    formats = (perf_data, cut_list, spe_data, spe_text, frequencies_text, aggregated)
    {writer.__name__: writer for writer in formats}[sys.argv[1]](*sys.argv[2:])
