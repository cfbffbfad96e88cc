#!/usr/bin/env python3
"""Repeatable figures that explain a time, from callgrind's simulation: explain.py BINARY COMMAND

Prints the cells of a table row: instructions, taken branches, the cache lines and pages of BINARY that hold 99% of the
instructions it ran, and misses in a 32 KiB instruction cache. All but the lines and pages include its libraries.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

LINE_BYTES, PAGE_BYTES, HOT_SHARE = 64, 4096, 0.99
SIMULATION = """--tool=callgrind --cache-sim=yes --I1=32768,8,64 --D1=49152,12,64 --LL=1048576,16,64
--collect-jumps=yes --dump-instr=yes --dump-line=no --compress-pos=no --compress-strings=no --skip-plt=no --vgdb=no""".split()


@dataclass
class Figures:
    instructions: int = 0
    taken: int = 0
    misses: int = 0
    at_address: Counter[int] = field(default_factory=Counter)

    def add(self, lines: list[str], binary: str) -> None:
        is_own = is_inclusive = False
        miss_column = 0
        for line in lines:
            key, _, value = line.partition("=")
            if line.startswith("events:"):
                miss_column = line.split().index("I1mr")
            elif key == "ob":
                is_own = value == binary
            elif key in ("calls", "jump", "jcnd"):
                # A call also returns. The next line has the cost of the callee.
                self.taken += int(value.split()[0].split("/")[0]) * (2 if key == "calls" else 1)
                is_inclusive = True
            elif line.startswith("0x") and is_inclusive:
                is_inclusive = False
            elif line.startswith("0x"):
                numbers = [int(word, 0) for word in line.split()] + [0] * miss_column
                self.instructions += numbers[1]
                self.misses += numbers[miss_column]
                self.at_address[numbers[0]] += numbers[1] if is_own else 0

    def hot_units(self, size: int) -> int:
        units: Counter[int] = Counter()
        for address, count in self.at_address.items():
            units[address // size] += count
        left, needed = HOT_SHARE * units.total(), 0
        for _, count in units.most_common():
            needed += left > 0
            left -= count
        return needed


def simulate(binary: Path, command: str) -> Figures:
    """A script takes the binary's place, as valgrind could not follow the command through a change of user."""
    figures, real = Figures(), binary.with_suffix(".simulated")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        valgrind = ["valgrind", "--quiet", *SIMULATION, f"--callgrind-out-file={folder}/%p", str(real)]
        binary.rename(real)
        try:
            binary.write_text(f'#!/bin/sh\nexec {shlex.join(valgrind)} "$@"\n')
            binary.chmod(0o755)
            subprocess.run(["sh", "-c", command], check=True, stdout=subprocess.DEVNULL)
        finally:
            real.rename(binary)
        for path in Path(folder).iterdir():
            figures.add(path.read_text(errors="replace").splitlines(), str(real))
    return figures


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    figures = simulate(binary, sys.argv[2])
    if not figures.instructions:
        sys.exit(f"the command never ran {binary}")
    millions = [f"{count / 1e6:,.1f}" for count in (figures.instructions, figures.taken, figures.misses)]
    print(*millions[:2], f"{figures.hot_units(LINE_BYTES):,}", figures.hot_units(PAGE_BYTES), millions[2], sep=" | ")


if __name__ == "__main__":
    main()
