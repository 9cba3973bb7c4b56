#!/usr/bin/env python3
"""Measures cudac's own processor time and memory, without its tools', at a usual size and at ten times that."""

from __future__ import annotations

import argparse
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

# Without the standard headers nvcc's tools take a fraction of the time, and cudac has the same stages to run.
BARE = ["--flags", "-Xcompiler=-D__CUDA_RUNTIME_H__,-D__COMMON_FUNCTIONS_H__ -include cuda_runtime_api.h"]


def sources(directory: Path, count: int) -> list[str]:
    for n in range(count):
        (directory / f"s{n}.cu").write_text(f"__device__ int value{n};\n")
    return [f"s{n}.cu" for n in range(count)] + BARE


def flags(directory: Path, count: int) -> list[str]:
    (directory / "k.cu").write_text("int value;\n")
    kinds = ["-DM{}", "-Wa,-I{}", "-Ii{}", "-Lj{}"]
    return ["k.cu", *BARE, "--flags", " ".join(kinds[n % len(kinds)].format(n) for n in range(count))]


def headers(directory: Path, count: int) -> list[str]:
    for n in range(count):
        (directory / f"h{n}.h").write_text(f"extern int value{n};\n")
    (directory / "k.cu").write_text("".join(f"#include <h{n}.h>\n" for n in range(count)))
    return ["k.cu", *BARE, "-I", "empty", "-I", ".", "--depfile", "k.d"]


def megabytes(directory: Path, count: int) -> list[str]:
    generator = random.Random(0)
    with (directory / "data").open("wb") as file:
        for _ in range(count):
            file.write(generator.randbytes(1 << 20))
    (directory / "k.cu").write_text('asm(".section .rodata\\n.incbin \\"data\\"\\n.previous");\n')
    return ["k.cu", *BARE]


INPUTS: dict[str, tuple[Callable[[Path, int], list[str]], int]] = {
    "sources": (sources, 100),
    "flags": (flags, 1000),
    "headers": (headers, 2000),
    "megabytes": (megabytes, 20),
}


def own_cost(command: list[str], directory: Path) -> tuple[float, float]:
    """Seconds and megabytes."""
    peak_kb = 0
    environment = {**os.environ, "CUDAC_CACHE_DIR": str(directory / "cache")}
    with subprocess.Popen(command, cwd=directory, env=environment) as process:
        # It is left unreaped, so that its clock, which does not count its children, can still be read.
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak_kb = int(found[1])
            time.sleep(0.001)
        # The number that clock_getcpuclockid gives.
        seconds = time.clock_gettime(~process.pid << 3 | 2)
    if process.returncode != 0:
        raise SystemExit("the build failed")
    return seconds, peak_kb / 1024


def measure(cudac: str, make: Callable[[Path, int], list[str]], count: int) -> list[tuple[float, float]]:
    """A cold build in a cache that knows the tools' digests, and then the same again."""
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        (directory / "empty").mkdir()
        (directory / "first.cu").write_text("int first;\n")
        command = [cudac, "build", "-q", *make(directory, count)]
        own_cost([cudac, "build", "-q", "first.cu", *BARE], directory)
        return [own_cost(command, directory) for _ in range(2)]


def median_of(costs: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return statistics.median(seconds for seconds, _ in costs), statistics.median(memory for _, memory in costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudac", default=str(Path(__file__).resolve().parents[2] / "build" / "cudac"))
    parser.add_argument("--inputs", nargs="+", choices=list(INPUTS), default=list(INPUTS))
    parser.add_argument("--runs", type=int, default=3, help="each figure is the median of this many")
    options = parser.parse_args()
    for name in options.inputs:
        make, count = INPUTS[name]
        # The sizes take turns, so that a drift in the machine's speed falls on both alike.
        rounds = [
            [measure(os.path.abspath(options.cudac), make, size) for size in (count, 10 * count)]
            for _ in range(options.runs)
        ]
        usual, large = ([median_of(costs) for costs in zip(*runs)] for runs in zip(*rounds))
        for state, (seconds, memory), (more_seconds, more_memory) in zip(("cold", "unchanged"), usual, large):
            print(
                f"{count} to {10 * count} {name}, {state}: {seconds:.3f} to {more_seconds:.3f} s"
                f" ({more_seconds / seconds:.1f}x), {memory:.0f} to {more_memory:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
