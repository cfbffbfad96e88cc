"""Runs a group: its batches one after another, and the runs of a batch in parallel."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .setup import Setup

Words = Sequence[str | Path]
SHOWN_ERROR_BYTES = 1500
# lld otherwise ends by _exit, and BOLT's counts are then lost.
ENVIRONMENT = {**os.environ, "LLD_IN_TEST": "1"}


@dataclass
class Run:
    words: Words
    makes: Path | None = None  # a file that an earlier group may have made already
    may_fail: bool = False


Batches = Iterator[list[Run]]
Group = Callable[["Setup"], Batches]


@dataclass
class Tally:
    runs: int = 0
    failures: int = 0
    seconds: float = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.runs + other.runs, self.failures + other.failures, self.seconds + other.seconds)

    def row(self, name: str) -> str:
        return f"| {name} | {self.runs:,} | {self.failures} | {self.seconds:,.0f} |"


def succeeds(run: Run) -> bool:
    """Stops the training if a run that others need fails, or if a tool crashes."""
    words = [str(word) for word in run.words]
    try:
        result = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=ENVIRONMENT)
    except OSError as error:
        sys.exit(f"cannot run {words[0]}: {error.strerror}. Give --bin a folder that has it, or leave out its group.")
    if result.returncode == 0:
        return True
    errors = result.stderr.decode(errors="replace")
    print(f"status {result.returncode} from {shlex.join(words)}\n{errors[:SHOWN_ERROR_BYTES]}", file=sys.stderr)
    if not run.may_fail or result.returncode < 0 or "PLEASE submit a bug report" in errors:
        sys.exit("The training cannot go on after that failure.")
    return False


def run_group(batches: Batches, jobs: int) -> Tally:
    start = time.monotonic()
    outcomes: list[bool] = []
    with ThreadPoolExecutor(jobs) as pool:
        for batch in batches:
            outcomes += pool.map(succeeds, [run for run in batch if not (run.makes and run.makes.exists())])
    return Tally(len(outcomes), outcomes.count(False), time.monotonic() - start)
