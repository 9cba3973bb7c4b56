#!/usr/bin/env python3
"""Builds memory-hungry sources under a limit. See docs/performance.md.

The limit is a stand-in control group in a private mount namespace. Its usage follows what the build's processes really
hold, and nothing is killed, so the peak shows whether a real limit would have been passed.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
# The front end keeps each of the 2^DEPTH instantiations, and nothing in the text's size tells of that.
SOURCE = """template <int D, long I> struct T { static constexpr long v = T<D - 1, 2 * I>::v + T<D - 1, 2 * I + 1>::v; };
template <long I> struct T<0, I> { static constexpr long v = I; };
__global__ void kNUMBER(long* x) { *x = T<DEPTH, 1>::v; }
"""


def write_project(directory: Path, sources: int, depth: int) -> None:
    for number in range(sources):
        (directory / f"k{number}.cu").write_text(SOURCE.replace("NUMBER", str(number)).replace("DEPTH", str(depth)))
    objects = " ".join(f"k{number}.o" for number in range(sources))
    (directory / "Makefile").write_text(f"all: {objects}\n%.o: %.cu\n\t+$(NVCC) -c $< -arch=sm_90\n")


def held_bytes(process: int) -> int:
    held = 0
    with contextlib.suppress(OSError):
        _, resident, of_files = map(int, Path(f"/proc/{process}/statm").read_text().split()[:3])
        held = (resident - of_files) * os.sysconf("SC_PAGE_SIZE")
        for task in Path(f"/proc/{process}/task").iterdir():
            with contextlib.suppress(OSError):
                held += sum(held_bytes(int(child)) for child in (task / "children").read_text().split())
    return held


def run_under_limit(
    command: Sequence[str], directory: Path, limit: int, environment: Mapping[str, str]
) -> tuple[float, int]:
    """Seconds, and the most bytes that were held."""
    with tempfile.TemporaryDirectory() as name:
        group = Path(name)
        (group / "memory.max").write_text(str(limit))
        (group / "memory.current").write_text("0")
        inside = ["unshare", "-m", "sh", "-c", 'mount --bind "$0" /sys/fs/cgroup && exec "$@"', name, *command]
        start, peak = time.perf_counter(), 0
        with subprocess.Popen(inside, cwd=directory, env=environment) as build:
            while build.poll() is None:
                held = held_bytes(build.pid)
                peak = max(peak, held)
                (group / "next").write_text(str(held))
                (group / "next").rename(group / "memory.current")
                time.sleep(0.04)
    if build.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed")
    return time.perf_counter() - start, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudac", default=str(HERE.parents[1] / "build" / "cudac"))
    parser.add_argument("--depth", type=int, default=14, help="each step doubles a source's memory and time")
    parser.add_argument("--jobs", type=int, nargs="+", default=[2, 3, 16], help="what plain nvcc is tried with")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_project(directory, 16, options.depth)
        environment = {**os.environ, "CUDAC_CACHE_DIR": str(directory / "cache")}
        _, one_stage = run_under_limit(["make", "-s", "k0.o", "NVCC=nvcc"], directory, 1 << 40, environment)
        limit = one_stage * 7 // 2
        print(f"the largest stage holds {one_stage >> 20} MB, and the limit is {limit >> 20} MB")
        for nvcc, jobs in [(f"{os.path.abspath(options.cudac)} nvcc", 16), *(("nvcc", jobs) for jobs in options.jobs)]:
            seconds, peak = run_under_limit(["make", "-sB", f"-j{jobs}", f"NVCC={nvcc}"], directory, limit, environment)
            print(
                f"{Path(nvcc).name} -j{jobs}: {seconds:.1f} s, {peak >> 20} MB{', past the limit' * (peak > limit)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
