#!/usr/bin/env python3
"""Checks by llvm-readobj and llvm-nm that a binary is laid out as asked: placed.py BINARY CC_PROFILE LD_PROFILE"""

import re
import sys
from collections import defaultdict

import elf


def main(binary: str, cc_profile: str, ld_profile: str) -> None:
    parts: defaultdict[str, list[list[int]]] = defaultdict(list)
    for part in filter(None, elf.ranges(binary)):
        parts[part[0].function].append([block.id for block in part])
    functions = open(cc_profile).read().split("\nf ")[1:]
    assert functions, "nothing was asked for"
    is_arm = elf.is_arm(binary)
    for function in functions:
        names, *lines = function.splitlines()
        found = [part for name in names.split() for part in parts[name]]
        if is_arm:  # branch relaxation adds blocks, with IDs that the g line does not have
            known = {int(id) for line in lines if line[0] == "g" for id in re.findall(r" (\d+)", line)}
            found = [[id for id in part if id in known] for part in found]
        for cluster in (line[1:] for line in lines if line[0] == "c"):
            assert [int(word.split(".")[0]) for word in cluster.split()] in found, f"{names}: {cluster} is not in {found}"
    symbols = elf.symbols(binary)
    addresses = [symbols[name] for name in open(ld_profile).read().split()]
    assert addresses == sorted(addresses), "the symbols are out of order"


if __name__ == "__main__":
    main(*sys.argv[1:])
