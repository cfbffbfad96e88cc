#!/usr/bin/env python3
"""Gives clang, lld and their tools the work that builds and editors do, and counts the failures."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True

from training import compiles, editing, links, modules  # noqa: E402
from training.runner import Group, Tally, run_group  # noqa: E402
from training.setup import Setup, linux_triples  # noqa: E402

GROUPS: dict[str, Group] = {
    "compile": compiles.for_linux,
    "objective-c": compiles.objective_c,
    "clang-cl": compiles.clang_cl,
    "pch": editing.shared_header,
    "preamble": editing.preambles,
    "completion": editing.completion,
    "tidy": editing.tidy,
    "modules": modules.two_phases,
    "reduced-modules": modules.one_phase,
    "scan": modules.scan,
    "elf": links.elf,
    "thinlto": links.thin_lto,
    "coff": links.coff,
    "mach-o": links.mach_o,
}
MAX_FAILURE_SHARE = 0.02


def names(text: str) -> list[str]:
    return text.replace(";", ",").replace(",", " ").split()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, help="the folder that fetch-inputs filled")
    parser.add_argument("--bin", type=Path, required=True, help="the folder that has clang, lld and clang-scan-deps")
    parser.add_argument("--targets", type=names, default=["X86"], help="as in LLVM_TARGETS_TO_BUILD (default: X86)")
    parser.add_argument("--groups", type=names, default=[], help=f"of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--with-tidy", action="store_true", help="adds the group tidy")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="default: one a processor")
    options = parser.parse_args()
    for name in options.groups:
        if name not in GROUPS:
            parser.error(f"there is no group {name}. The groups are {', '.join(GROUPS)}")
    if not (options.bin / "clang++").exists():
        parser.error(f"{options.bin} has no clang++. Give --bin the toolchain's bin folder")
    if not (options.inputs / "sqlite" / "sqlite3.c").exists():
        parser.error(f"{options.inputs} lacks the inputs. Fill it with fetch-inputs")
    return options


def main() -> None:
    options = parse_options()
    chosen = (options.groups or [name for name in GROUPS if name != "tidy"]) + ["tidy"] * options.with_tidy
    groups = {name: group for name, group in GROUPS.items() if name in chosen}
    total = Tally()
    with tempfile.TemporaryDirectory() as folder:
        setup = Setup(options.bin.absolute(), options.inputs.resolve(), Path(folder), linux_triples(options.targets))
        setup.require_headers()
        print("| Group | Runs | Failures | Seconds |\n|---|---|---|---|", flush=True)
        for name, group in groups.items():
            tally = run_group(group(setup), options.jobs)
            print(tally.row(f"`{name}`"), flush=True)
            total += tally
    print(total.row("All"))
    if total.failures > MAX_FAILURE_SHARE * total.runs:
        sys.exit(f"{total.failures} of {total.runs} runs failed, which is too many. Their errors are above.")


if __name__ == "__main__":
    main()
