"""Ordinary compiles."""

from .runner import Batches, Run, Words
from .setup import BOTH_LEVELS, LEVELS, Setup


def for_linux(setup: Setup) -> Batches:
    sqlite = [run for kind in setup.kinds for run in setup.sqlite_compiles(*kind)]
    yield sqlite + [run for kind in setup.kinds for run in setup.abseil_compiles(*kind)]


def objective_c(setup: Setup) -> Batches:
    """GNUstep's tools. Foundation's installed headers take the place of one that its configure writes."""
    gnustep = setup.inputs / "gnustep"
    compiler: Words = [
        *(setup.bin / "clang", "-fobjc-runtime=gcc", "-fobjc-exceptions", "-fconstant-string-class=NSConstantString"),
        *("-DGNUSTEP", "-D_NATIVE_OBJC_EXCEPTIONS", "-DCOMMON_H", "-Wno-incompatible-pointer-types"),
        *("-include", "unistd.h", "-include", "Foundation/Foundation.h", "-include", "GNUstepBase/Additions.h"),
        *("-I", gnustep / "Source", "-isystem", setup.packages / "include/GNUstep"),
        *("-idirafter", setup.packages / "lib/gcc/x86_64-linux-gnu/12/include"),
    ]
    yield [
        Run([*compiler, *LEVELS[level], "-c", source, "-o", "/dev/null"], may_fail=True)
        for level in BOTH_LEVELS
        for source in sorted(gnustep.glob("Tools/*.m"))
    ]


def clang_cl(setup: Setup) -> Batches:
    """Wine's headers take the place of Microsoft's. One of them defines a function that clang has built in."""
    wine = setup.packages / "include/wine/wine"
    compiler: Words = [
        *(setup.bin / "clang-cl", "/nologo", "/c", "/D_InterlockedCompareExchange128=exchange128"),
        *("/imsvc", wine / "msvcrt", "/imsvc", wine / "windows"),
    ]
    objects = {level: setup.output("msvc", level, "sqlite3.obj") for level in ("O2", "Od")}
    sqlite = setup.inputs / "sqlite" / "sqlite3.c"
    yield [Run([*compiler, f"/{level}", "/Z7", f"/Fo{path}", "--", sqlite]) for level, path in objects.items()] + [
        Run([*compiler, "/TP", "/EHsc", "/Zs", "/FIwindows.h", f"/FI{header}.h", "--", "/dev/null"])
        for header in ("shlobj", "d3d11", "dwrite", "wincodec")
    ]
    linker: Words = [setup.bin / "lld-link", "/dll", "/noentry", "/debug", "/nodefaultlib", "/force:unresolved"]
    yield [Run([*linker, f"/out:{path.with_suffix('.dll')}", path]) for path in objects.values()]
