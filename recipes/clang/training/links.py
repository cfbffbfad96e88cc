"""Links by each of lld's ports. A group compiles the objects that no earlier one has left."""

from .runner import Batches, Run, Words
from .setup import BOTH_LEVELS, HOST, Setup, made_by

MINGW = "x86_64-w64-mingw32"
APPLE = {HOST: "x86_64-apple-macos13", "aarch64-linux-gnu": "arm64-apple-macos13"}


def linker_for(setup: Setup, triple: str) -> Words:
    return [setup.bin / "clang++", f"--target={triple}", "-fuse-ld=lld"]


def elf(setup: Setup) -> Batches:
    yield [run for kind in setup.kinds for run in setup.sqlite_compiles(*kind) + setup.abseil_compiles(*kind)]
    styles: list[Words] = [[], ["-Wl,--gc-sections,--icf=safe,-O2"], ["-Wl,--gdb-index,--build-id,-z,now"]]
    runs = []
    for kind in setup.kinds:
        for index, style in enumerate(styles):
            linker: Words = [*linker_for(setup, kind[0]), *style, "-o"]
            runs.append(Run([*linker, setup.output(*kind, f"sqlite-{index}"), *made_by(setup.sqlite_compiles(*kind))]))
            library = setup.output(*kind, f"abseil-{index}.so")
            runs.append(Run([*linker, library, "-shared", *made_by(setup.abseil_compiles(*kind))]))
    yield runs
    yield [Run([setup.output(HOST, level, "sqlite-1"), ":memory:", "select 1"]) for level in BOTH_LEVELS]


def thin_lto(setup: Setup) -> Batches:
    programs = {triple: setup.sqlite_compiles(triple, "thin") for triple in setup.triples}
    library = setup.abseil_compiles(HOST, "thin")[::3]
    yield [run for runs in (*programs.values(), library) for run in runs]
    yield [
        Run([*linker_for(setup, triple), "-O2", "-flto=thin", *made_by(runs), "-o", setup.output(triple, "thin", "sqlite")])
        for triple, runs in programs.items()
    ] + [Run([*linker_for(setup, HOST), "-O2", "-flto=thin", "-shared", *made_by(library), "-o", setup.output("thin.so")])]
    yield [Run([setup.output(HOST, "thin", "sqlite"), ":memory:", "select 1"])]


def coff(setup: Setup) -> Batches:
    compiles = {level: setup.sqlite_compiles(MINGW, level) for level in BOTH_LEVELS}
    yield [run for runs in compiles.values() for run in runs]
    linker: Words = [setup.bin / "clang", f"--target={MINGW}", "-fuse-ld=lld"]
    yield [Run([*linker, *made_by(runs), "-o", setup.output(MINGW, level, "sqlite.exe")]) for level, runs in compiles.items()]


def mach_o(setup: Setup) -> Batches:
    """musl's headers take the place of Apple's, and the C library is left to be found at run time."""
    headers: Words = ["-U__APPLE__", "-nostdlibinc", "-isystem", setup.packages / "include/x86_64-linux-musl"]
    kinds = [(APPLE[triple], level) for triple, level in setup.kinds if triple in APPLE]
    yield [run for kind in kinds for run in setup.sqlite_compiles(*kind, headers)]
    linker: Words = [setup.bin / "ld64.lld", "-platform_version", "macos", "13", "13", "-undefined", "dynamic_lookup"]
    runs = []
    for kind in kinds:
        architecture, objects = kind[0].split("-")[0], made_by(setup.sqlite_compiles(*kind))
        for index, style in enumerate([["-dylib"], ["-dead_strip", "--icf=all"]]):
            output = setup.output(*kind, f"sqlite-{index}")
            runs.append(Run([*linker, "-arch", architecture, *style, *objects, "-o", output]))
    yield runs
