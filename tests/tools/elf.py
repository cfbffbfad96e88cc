"""What LLVM's own tools say of a binary."""

import json
import re
import subprocess
from dataclasses import dataclass


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@dataclass
class Segment:
    offset: int
    address: int
    size: int


@dataclass
class Block:
    function: str
    id: int
    address: int
    size: int


def code_segments(path: str) -> list[Segment]:
    rows = (line.split() for line in output("llvm-readelf-22", "-lW", path).splitlines())
    return [Segment(int(r[1], 16), int(r[2], 16), int(r[4], 16)) for r in rows if r[:1] == ["LOAD"] and "E" in r[6:]]


def build_id(path: str) -> bytes:
    found = re.search(r"Build ID: (\w+)", output("llvm-readelf-22", "-n", path))
    return bytes.fromhex(found[1]) if found else b""


def is_relocatable(path: str) -> bool:
    return "DYN" in output("llvm-readelf-22", "-h", path)


def is_arm(path: str) -> bool:
    return "AArch64" in output("llvm-readelf-22", "-h", path)


def symbols(path: str) -> dict[str, int]:
    rows = (line.split() for line in output("llvm-nm-22", "--defined-only", path).splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def ranges(path: str) -> list[list[Block]]:
    """The blocks of each part of each function."""
    parts = []
    for entry in json.loads(output("llvm-readobj-22", "--elf-output-style=JSON", "--bb-addr-map", path))[0]["BBAddrMap"]:
        function = entry["Function"]
        for part in function["BB Ranges"]:
            base = part["Base Address"]
            parts.append([Block(function["Name"], b["ID"], base + b["Offset"], b["Size"]) for b in part["BB Entries"]])
    return parts


def instructions(path: str) -> dict[int, tuple[int, str]]:
    """The end and the mnemonic of the instruction at each address."""
    listing = output("llvm-objdump-22", "-d", path)
    found = re.findall(r"^ *([0-9a-f]+): ([0-9a-f ]+?) *\t(\S+)", listing, re.MULTILINE)
    return {int(at, 16): (int(at, 16) + len(code.replace(" ", "")) // 2, name) for at, code, name in found}
