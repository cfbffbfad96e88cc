"""C++20 modules: building them, importing them, and finding what a file imports."""

import json
from dataclasses import dataclass
from pathlib import Path

from .editing import completions
from .runner import Batches, Run, Words
from .setup import HOST, LEVELS, Setup

OWN = Path(__file__).resolve().parent.parent / "modules"


@dataclass
class Unit:
    name: str  # a partition has a dash for its colon, which is how clang looks for its file
    source: Path
    depth: int  # it imports only units of a lower depth


def units(setup: Setup, triple: str) -> list[Unit]:
    library, extras = setup.packages / "lib/llvm-22/share/libc++/v1", setup.inputs / "conda/include"
    found = [Unit("std", library / "std.cppm", 0), Unit("std.compat", library / "std.compat.cppm", 1)]
    own = {"json": 0, "ledger-money": 1, "ledger-entries": 2, "ledger-reports": 3, "ledger": 4}
    if (extras / "magic_enum").exists():
        own["enums"] = 0
    found += [Unit(name, OWN / f"{name}.cppm", depth) for name, depth in own.items()]
    if triple == HOST and (extras / "vulkan/vulkan_video.cppm").exists():
        found += [Unit("vulkan-video", extras / "vulkan/vulkan_video.cppm", 1), Unit("vulkan", extras / "vulkan/vulkan.cppm", 2)]
    return found


def importers(setup: Setup, triple: str) -> list[Path]:
    """Each is named for the module that it shows."""
    names = {unit.name for unit in units(setup, triple)}
    return [path for path in sorted(OWN.glob("use-*.cc")) if path.stem.removeprefix("use-") in names]


def compiler_for(setup: Setup, triple: str, level: str) -> Words:
    return [
        setup.bin / "clang++",
        *(f"--target={triple}", "-std=c++23", *LEVELS[level]),
        "-Wno-reserved-module-identifier",
        *("-nostdinc++", "-isystem", setup.packages / "lib/llvm-22/include/c++/v1"),
        *("-isystem", setup.packages / "include", "-isystem", setup.inputs / "conda/include"),
        f"-fprebuilt-module-path={setup.out / triple / level}",
    ]


def build(setup: Setup, level: str, in_one_phase: bool) -> Batches:
    interfaces: dict[int, list[Run]] = {}
    rest, objects = [], []
    for triple in setup.triples:
        compiler = compiler_for(setup, triple, level)
        for unit in units(setup, triple):
            pcm, code = (setup.output(triple, level, unit.name + end) for end in (".pcm", ".module.o"))
            if in_one_phase:
                run = Run([*compiler, "-fmodules-reduced-bmi", f"-fmodule-output={pcm}", "-c", unit.source, "-o", code])
            else:
                run = Run([*compiler, "--precompile", unit.source, "-o", pcm])
                rest.append(Run([*compiler, "-c", pcm, "-o", code]))
            interfaces.setdefault(unit.depth, []).append(run)
            objects += [code] if triple == HOST and not unit.name.startswith("vulkan") else []
        for source in importers(setup, triple):
            rest.append(Run([*compiler, "-c", source, "-o", setup.output(triple, level, f"{source.stem}.o")]))
            rest += [Run([*compiler, "-fsyntax-only", source]), *completions(compiler, source)]
    for depth in sorted(interfaces):
        yield interfaces[depth]
    yield rest

    libraries = [setup.packages / "lib/llvm-22/lib" / name for name in ("libc++.a", "libc++abi.a")]
    programs = [setup.output(HOST, level, path.stem) for path in importers(setup, HOST) if "vulkan" not in path.stem]
    linker: Words = [setup.bin / "clang++", "-fuse-ld=lld", "-nostdlib++"]
    yield [Run([*linker, f"{program}.o", *objects, *libraries, "-o", program]) for program in programs]
    yield [Run([program]) for program in programs]


def two_phases(setup: Setup) -> Batches:
    return build(setup, "release", in_one_phase=False)


def one_phase(setup: Setup) -> Batches:
    return build(setup, "debug", in_one_phase=True)


def scan(setup: Setup) -> Batches:
    """File by file, as CMake does, and then a whole compilation database at once."""
    scanner: Words = [setup.bin / "clang-scan-deps", "-format=p1689"]
    yield [
        Run([*scanner, "--", *compiler_for(setup, triple, "debug"), "-c", source, "-o", "scanned.o"])
        for triple in setup.triples
        for source in [unit.source for unit in units(setup, triple)] + importers(setup, triple)
    ]
    compiler = [str(word) for word in setup.abseil_compiler()]
    entries = []
    for source in setup.abseil_sources():
        output = f"{setup.abseil_name(source)}.o"
        arguments = [*compiler, "-c", str(source), "-o", output]
        entries.append({"directory": str(setup.out), "file": str(source), "output": output, "arguments": arguments})
    database = setup.output("compile_commands.json")
    database.write_text(json.dumps(entries))
    yield [Run([scanner[0], f"-format={form}", f"-compilation-database={database}"]) for form in ("p1689", "make")]
