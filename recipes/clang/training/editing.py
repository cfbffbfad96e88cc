"""What editors and incremental builds ask for: precompiled headers, preambles, completion and checks."""

from pathlib import Path

from .runner import Batches, Run, Words
from .setup import Setup

SHARED_HEADERS = """algorithm atomic chrono functional map memory mutex sstream string unordered_map vector
absl/container/flat_hash_map.h absl/strings/str_cat.h absl/strings/str_format.h absl/time/time.h""".split()
TIDY_CHECKS = "--checks=-*,bugprone-*,modernize-*,performance-*,readability-*"


def completions(compiler: Words, source: Path) -> list[Run]:
    """After the first use of each namespace in code."""
    lines = source.read_bytes().split(b"\n")
    runs = []
    for scope in b"std::", b"absl::":
        for number, line in enumerate(lines, 1):
            code = line.split(b"//")[0]
            if scope in code and b'"' not in code and not code.lstrip().startswith(b"#") and not code.endswith(b"\\"):
                place = f"-code-completion-at={source}:{number}:{code.index(scope) + len(scope) + 1}"
                runs.append(Run([*compiler, "-fsyntax-only", "-Xclang", place, source], may_fail=True))
                break
    return runs


def shared_header(setup: Setup) -> Batches:
    header = setup.output("shared.h")
    header.write_text("".join(f"#include <{name}>\n" for name in SHARED_HEADERS))
    kinds = setup.kinds
    made = {kind: setup.output(*kind, "shared.pch") for kind in kinds}
    yield [Run([*setup.abseil_compiler(*kind), "-xc++-header", header, "-o", made[kind]]) for kind in kinds]
    runs = []
    for index, source in enumerate(setup.abseil_sources()):
        kind = kinds[index % len(kinds)]
        compiler: Words = [*setup.abseil_compiler(*kind), "-include-pch", made[kind]]
        runs.append(Run([*compiler, "-c", source, "-o", "/dev/null"], may_fail=True))
        runs += completions(compiler, source) if index % 3 == 0 else []
    yield runs


def preamble_length(lines: list[str]) -> int:
    """The leading comments and directives, up to a place outside any #if."""
    length = depth = 0
    for number, line in enumerate(lines):
        text = line.strip()
        continues = number > 0 and lines[number - 1].rstrip().endswith("\\")
        if not continues and (text and not text.startswith(("//", "#")) or text.endswith('.inc"')):
            break
        directive = text[1:].lstrip() if text.startswith("#") else ""
        depth += directive.startswith("if") - directive.startswith("endif")
        if depth == 0 and not text.endswith("\\"):
            length = number + 1
    return length


def preambles(setup: Setup) -> Batches:
    compiler = setup.abseil_compiler()
    precompiles, parses = [], []
    for source in setup.abseil_sources()[::2]:
        lines = source.read_text(encoding="utf-8").splitlines(keepends=True)
        length = preamble_length(lines)
        head, body, pch = (setup.output("preambles", setup.abseil_name(source) + end) for end in (".h", ".cc", ".pch"))
        head.write_text("".join(lines[:length]), encoding="utf-8")
        body.write_text("".join(lines[length:]), encoding="utf-8")
        beside: Words = [*compiler, "-iquote", source.parent]
        precompiles.append(Run([*beside, "-xc++-header", head, "-o", pch], may_fail=True))
        parser: Words = [*beside, "-include-pch", pch]
        parses += [Run([*parser, "-fsyntax-only", body], may_fail=True), *completions(parser, body)]
    yield precompiles
    yield parses


def completion(setup: Setup) -> Batches:
    yield [run for source in setup.abseil_sources()[1::2] for run in completions(setup.abseil_compiler(), source)[:1]]


def tidy(setup: Setup) -> Batches:
    flags = setup.abseil_compiler()[1:]
    yield [
        Run([setup.bin / "clang-tidy", "--config={}", TIDY_CHECKS, source, "--", *flags], may_fail=True)
        for source in setup.abseil_sources()[::8]
    ]
