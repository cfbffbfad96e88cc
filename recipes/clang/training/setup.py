"""The tools, sources and targets that the groups share."""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .runner import Run, Words

HOST = "x86_64-linux-gnu"
# For each of LLVM's targets that Debian has libraries for: its triple, and Debian's name for it.
LINUX_TARGETS = {
    "X86": (HOST, "amd64"),
    "AArch64": ("aarch64-linux-gnu", "arm64"),
    "ARM": ("arm-linux-gnueabihf", "armhf"),
    "Mips": ("mips64el-linux-gnuabi64", "mips64el"),
    "PowerPC": ("powerpc64le-linux-gnu", "ppc64el"),
    "RISCV": ("riscv64-linux-gnu", "riscv64"),
    "SystemZ": ("s390x-linux-gnu", "s390x"),
}
LEVELS = {"debug": ["-O0", "-g"], "release": ["-O2"], "thin": ["-O2", "-flto=thin"]}
BOTH_LEVELS = ["release", "debug"]  # the longer first, so that no processor waits at the end
NOT_OF_LIBRARY = re.compile("_test|test_|testing|benchmark|mock|fuzzer|matchers|_win|gentables|print_hash")


def linux_triples(targets: list[str]) -> list[str]:
    """The host's comes first."""
    return [triple for name, (triple, _) in LINUX_TARGETS.items() if name == "X86" or {name, "all"} & set(targets)]


@dataclass
class Setup:
    bin: Path
    inputs: Path
    out: Path
    triples: list[str]

    @property
    def packages(self) -> Path:
        return self.inputs / "headers" / "usr"

    @property
    def kinds(self) -> list[tuple[str, str]]:
        """Each triple at each level."""
        return [(triple, level) for level in BOTH_LEVELS for triple in self.triples]

    def require_headers(self) -> None:
        for triple, architecture in LINUX_TARGETS.values():
            probe = [str(self.bin / "clang++"), f"--target={triple}", "-E", "-xc++", "-include", "cstdio", "/dev/null"]
            if triple in self.triples and subprocess.run(probe, stdout=subprocess.DEVNULL).returncode != 0:
                package = "g++" if triple == HOST else f"libstdc++-12-dev-{architecture}-cross"
                sys.exit(f"clang cannot compile for {triple}. Install its headers: sudo apt-get install {package}")

    def output(self, *parts: str) -> Path:
        path = self.out.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def abseil_sources(self) -> list[Path]:
        root = self.inputs / "abseil"
        return sorted(path for path in root.glob("absl/**/*.cc") if not NOT_OF_LIBRARY.search(str(path.relative_to(root))))

    def abseil_name(self, source: Path) -> str:
        return "-".join(source.relative_to(self.inputs / "abseil" / "absl").with_suffix("").parts)

    def abseil_compiler(self, triple: str = HOST, level: str = "debug") -> Words:
        flags = ["-std=c++20", "-Wall", "-Wextra", "-fPIC", f"-I{self.inputs / 'abseil'}"]
        return [self.bin / "clang++", f"--target={triple}", *flags, *LEVELS[level]]

    def abseil_compiles(self, triple: str, level: str) -> list[Run]:
        runs = []
        for source in self.abseil_sources():
            output = self.output(triple, level, f"{self.abseil_name(source)}.o")
            runs.append(Run([*self.abseil_compiler(triple, level), "-c", source, "-o", output], output, may_fail=True))
        return runs

    def sqlite_compiles(self, triple: str, level: str, flags: Words = ()) -> list[Run]:
        runs = []
        for name in "sqlite3", "shell":
            output = self.output(triple, level, f"{name}.o")
            compiler: Words = [self.bin / "clang", f"--target={triple}", "-Wall", *LEVELS[level], *flags]
            runs.append(Run([*compiler, "-c", self.inputs / "sqlite" / f"{name}.c", "-o", output], output))
        return runs


def made_by(runs: list[Run]) -> list[Path]:
    return [run.makes for run in runs if run.makes and run.makes.exists()]
