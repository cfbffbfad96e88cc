#!/usr/bin/env python3
"""Makes up a binary and a profile of it: synthetic.py NAME FUNCTIONS BLOCKS HOT_EVERY [VERSION FEATURES]

NAME gets an address map of that version with those feature bits, and NAME.profile random jumps and calls for every
HOT_EVERY-th function. Blocks and profile depend on the three sizes alone.
"""

import random
import struct
import subprocess
import sys

START, BLOCK_BYTES = 0x400000, 16
ENTRY_COUNT, FREQUENCIES, SUCCESSORS, RANGES, NO_BLOCKS, CALLS, HASHES, POST_LINK = (1 << bit for bit in range(8))
RETURNS, FALLS_THROUGH = 1, 8


def uleb(*numbers: int) -> bytes:
    encoded = bytearray()
    for number in numbers:
        while number > 127:
            encoded.append(number & 127 | 128)
            number >>= 7
        encoded.append(number)
    return bytes(encoded)


def block_records(blocks: int, version: int, features: int) -> bytes:
    records = []
    for block in range(blocks):
        records.append(uleb(block) if version >= 2 else b"")
        records.append(uleb(0 if version else block * BLOCK_BYTES))
        records.append(uleb(2, 5, 5, BLOCK_BYTES - 10) if features & CALLS else uleb(BLOCK_BYTES))
        records.append(uleb(RETURNS if block + 1 == blocks else FALLS_THROUGH))
        records.append(struct.pack("<Q", 0xABC000 + block) if features & HASHES else b"")
    post_link = [300] if features & POST_LINK else []
    analysis = uleb(9000, *post_link) if features & FREQUENCIES else b""
    analysis += uleb(1, 0, 1 << 31, *post_link) if features & SUCCESSORS else b""
    return b"".join(records) + (uleb(77777) if features & ENTRY_COUNT else b"") + analysis * blocks


def write_binary(name: str, functions: int, blocks: int, version: int, features: int) -> None:
    size = blocks * BLOCK_BYTES
    head = b"" if not version else struct.pack("<BH" if version >= 5 else "<BB", version, features & ~NO_BLOCKS)
    head += uleb(1) if features & RANGES else b""
    body = uleb(blocks) + block_records(blocks, version, features)
    with open(f"{name}.map", "wb") as out:
        if features & NO_BLOCKS:
            out.write(struct.pack("<BHQ", 5, NO_BLOCKS | ENTRY_COUNT, START - 64) + uleb(3, 9))
        out.writelines(head + struct.pack("<Q", START + i * size) + body for i in range(functions))
    source = "".join(f".type f{i},@function\nf{i}: .zero {size}\n.size f{i},{size}\n" for i in range(functions))
    source += f'.section .llvm_bb_addr_map,"",@{0x6FFF4C0A if version else 0x6FFF4C08}\n.incbin "{name}.map"\n'
    link = ["-nostdlib", "-static", "-fuse-ld=lld", f"-Wl,-Ttext={START:#x},-e,{START:#x}", "-o", name]
    subprocess.run(["clang-22", "-x", "assembler", "-", *link], input=source.encode(), check=True)


def write_profile(name: str, functions: int, blocks: int, hot_every: int) -> None:
    draw = random.Random(1)
    hot = range(START, START + functions * blocks * BLOCK_BYTES, hot_every * blocks * BLOCK_BYTES)
    with open(f"{name}.profile", "w") as out:
        for start in hot:
            for block in range(blocks - 1):
                end = start + (block + 1) * BLOCK_BYTES
                near = min(max(block + draw.randint(-8, 24), 1), blocks - 1)
                target = start + BLOCK_BYTES * (near if draw.random() < 0.9 else draw.randrange(1, blocks))
                out.write(f"F {end - 2:x} {end:x} {int(draw.paretovariate(0.7))}\n")
                out.write(f"B {end - 2:x} {target:x} {int(draw.paretovariate(0.7))} 0\n")
                if block % 8 == 0:
                    out.write(f"B {end - BLOCK_BYTES:x} {draw.choice(hot):x} {int(draw.paretovariate(0.7))} 0\n")
                if blocks > 1000 and block % 4 == 3:  # block 1 is a huge switch
                    out.write(f"B {start + 2 * BLOCK_BYTES - 2:x} {end:x} {int(draw.paretovariate(0.7))} 0\n")


if __name__ == "__main__":
    function_count, block_count, every, *form = (int(argument, 0) for argument in sys.argv[2:])
    write_binary(sys.argv[1], function_count, block_count, *(form or (5, CALLS)))
    write_profile(sys.argv[1], function_count, block_count, every)
