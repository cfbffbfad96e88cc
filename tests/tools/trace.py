#!/usr/bin/env python3
"""Runs a program under qemu-user, an instruction at a time: trace.py BRANCHES COUNTS PROGRAM ARGUMENT...

BRANCHES gets a branch list, with a comment for each conditional branch that was not taken.
COUNTS, unless it is -, gets "FUNCTION FROM TO COUNT" for each edge between blocks, in functions with no empty block.
"""

import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from typing import TextIO

import elf

CONDITIONAL = re.compile(r"j(?!mp)|b\.|cbn?z|tbn?z")
ALWAYS_TAKEN = re.compile(r"(jmpq?|callq|b|br|bl|blr)$")


def executed(command: list[str]) -> Iterator[int]:
    """Each instruction's address, as in the program's file."""
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"] if elf.is_arm(command[0]) else ["qemu-x86_64"]
    first_code = elf.code_segments(command[0])[0].address
    reading, writing = os.pipe()
    logging = ["-singlestep", "-d", "page,exec,nochain", "-D", f"/dev/fd/{writing}"]
    with subprocess.Popen(emulator + logging + command, pass_fds=[writing]) as process, open(reading, "rb") as log:
        os.close(writing)
        bias = 0
        for line in log:
            if line.startswith(b"Trace"):
                yield int(line.split(b"/", 2)[1], 16) - bias
            elif line.startswith(b"start_code"):
                bias = int(line.split()[1], 16) - first_code
    if process.returncode:
        sys.exit(f"{command[0]} failed")


def write_branches(command: list[str], out: TextIO) -> Counter[tuple[int, int]]:
    """Returns how often each instruction followed each other one, with 0 for those of other files."""
    code = elf.instructions(command[0])
    conditional = {address for address, (_, name) in code.items() if CONDITIONAL.match(name)}
    always_taken = {address for address, (_, name) in code.items() if ALWAYS_TAKEN.match(name)}
    steps: Counter[tuple[int, int]] = Counter()
    last = 0
    out.write("turboprop-branches 1\n")
    for address in executed(command):
        address = address if address in code else 0
        if address == last:
            continue
        steps[last, address] += 1
        if not last or address != code[last][0] or last in always_taken:
            out.write(f"{f'{last:x}' if last else '-'} {f'{address:x}' if address else '-'}\n")
        elif last in conditional:
            out.write(f"# not taken {last:x} {address:x}\n")
        last = address
    return steps


def edge_counts(program: str, steps: Counter[tuple[int, int]]) -> Counter[str]:
    code = elf.instructions(program)
    blocks = [block for part in elf.ranges(program) for block in part]
    unclear = {block.function for block in blocks if not block.size}
    owner = {a: b for b in blocks if b.function not in unclear for a in range(b.address, b.address + b.size)}
    call_before = {end: address for address, (end, name) in code.items() if name in ("callq", "bl", "blr")}
    counts: Counter[str] = Counter()
    for (source, target), count in steps.items():
        if not source or code[source][1].startswith("ret"):
            source = call_before.get(target, 0)
        block = owner.get(target)
        while block and source in code and source not in owner and code[source][1].startswith("nop"):
            source = next(a for a in range(source - 1, 0, -1) if a in code)  # padding ahead of a loop
        if block and block.address == target and block.id and source in owner and owner[source].function == block.function:
            counts[f"{block.function} {owner[source].id} {block.id}"] += count
    return counts


def main() -> None:
    branches_path, counts_path, *command = sys.argv[1:]
    with open(branches_path, "w") as branches:
        steps = write_branches(command, branches)
    if counts_path != "-":
        with open(counts_path, "w") as counts:
            counts.writelines(f"{edge} {count}\n" for edge, count in edge_counts(command[0], steps).items())


if __name__ == "__main__":
    main()
