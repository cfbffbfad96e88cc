#!/usr/bin/env python3
"""Counts wrong verdicts of `turboprop bench` and of a t-test on hyperfine's samples: verdicts.py TURBOPROP [TRIALS]

Both get the same time and the same processor, which they share with a load that drifts.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time

SECONDS = 2.0
STEPS = 3_000_000
DIFFERENCES = (0, 2, 5)

SPIN = """#include <stdlib.h>
int main(int argc, char **argv) {
  volatile unsigned long state = 1;
  for (long steps = atol(argv[1]); steps > 0; steps--) state = state * 6364136223846793005UL + 1;
}"""

# Every 2 ms it is busy for a share of the time, which wanders between 0 and a half within seconds.
LOAD = """#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec * 1e-9; }
int main(void) {
  for (double share = 0.25;;) {
    share += (drand48() - 0.5) * 0.015;
    share = share < 0 ? -share : share > 0.5 ? 1 - share : share;
    for (double end = now() + 0.002 * share; now() < end;) {}
    usleep(2000 * (1 - share));
  }
}"""


def output_json(command: list[str]) -> list[dict[str, object]]:
    subprocess.run(command, check=True, capture_output=True)
    with open("result.json", encoding="utf-8") as file:
        results: list[dict[str, object]] = json.load(file)["results"]
    return results


def turboprop_verdict(program: str, commands: list[str]) -> str:
    return str(output_json([program, "bench", "--time", str(SECONDS), "--json", "result.json", *commands])[1]["verdict"])


def hyperfine_verdict(runs: int, commands: list[str]) -> str:
    """Welch's test at 5%. With about a hundred runs a side, t is as good as normal."""
    results = output_json(["hyperfine", "-N", "--warmup", "1", "--runs", str(runs), "--export-json", "result.json", *commands])
    first, second = ([float(str(time)) for time in times] for times in (result["times"] for result in results)
                     if isinstance(times, list))
    error = math.sqrt(statistics.variance(first) / len(first) + statistics.variance(second) / len(second))
    t = (statistics.mean(second) - statistics.mean(first)) / error
    return "no difference" if abs(t) < 1.97 else "slower" if t > 0 else "faster"


def compare(program: str, trials: int) -> None:
    runs = 50
    print("| True difference | turboprop: false | missed | hyperfine: false | missed |\n|---|---|---|---|---|")
    spent = [0.0, 0.0]
    for difference in DIFFERENCES:
        commands = [f"./spin {STEPS}", f"./spin {STEPS * (100 + difference) // 100}"]
        right = "slower" if difference else "no difference"
        verdicts: tuple[list[str], list[str]] = ([], [])
        for _ in range(trials):
            start = time.monotonic()
            verdicts[0].append(turboprop_verdict(program, commands))
            middle = time.monotonic()
            verdicts[1].append(hyperfine_verdict(runs, commands))
            spent[0] += middle - start
            spent[1] += time.monotonic() - middle
            runs = round(runs * math.sqrt(SECONDS / (time.monotonic() - middle)))
        cells = [count for given in verdicts for count in (sum(verdict not in (right, "no difference") for verdict in given),
                                                           given.count("no difference") if difference else 0)]
        print(f"| {difference}% | " + " | ".join(map(str, cells)) + " |", flush=True)
    print(f"{trials} trials a row; turboprop took {spent[0]:.0f} s and hyperfine {spent[1]:.0f} s")


def main() -> None:
    program = os.path.realpath(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, source in (("spin", SPIN), ("load", LOAD)):
            subprocess.run(["cc", "-O2", "-x", "c", "-", "-o", name], input=source, text=True, check=True)
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        with subprocess.Popen(["./load"]) as load:
            try:
                compare(program, int(sys.argv[2]) if len(sys.argv) > 2 else 30)
            finally:
                load.kill()


if __name__ == "__main__":
    main()
