#!/usr/bin/env python3
"""Checks by llvm-readobj and llvm-nm that a binary is laid out as asked: placed.py BINARY CC_PROFILE LD_PROFILE"""

import sys

import elf


def main(binary: str, cc_profile: str, ld_profile: str) -> None:
    parts = {(part[0].function, *(block.id for block in part)) for part in elf.ranges(binary) if part}
    names: list[str] = []
    clusters = 0
    for line in open(cc_profile):
        if line[0] == "f":
            names = line.split()[1:]
        elif line[0] == "c":
            ids = [int(word.split(".")[0]) for word in line[1:].split()]
            assert any((name, *ids) in parts for name in names), f"{names[0]} has no part {line}"
            clusters += 1
    assert clusters, "no cluster was asked for"
    symbols = elf.symbols(binary)
    addresses = [symbols[name] for name in open(ld_profile).read().split()]
    assert addresses == sorted(addresses), "the symbols are out of order"


if __name__ == "__main__":
    main(*sys.argv[1:])
