#!/usr/bin/env python3
"""Times builds against a distant S3 server, beside sccache. It needs minio and sccache on PATH. See docs/performance.md."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from tools import Sccache, Tool, cudac_tool

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests" / "e2e"))
servers = importlib.import_module("servers")
BUILDS = ["call", "make", "make-with-a-spare-job", "make-under-exec"]
MAKEFILE = "all: $(patsubst %.cu,%.o,$(wildcard *.cu))\n%.o: %.cu\n\t+$(NVCC) -c -O3 -arch=sm_90 $< -o $@\n"


def library(cudac: str, scratch: Path, endpoint: str, runs: int, chosen: list[str]) -> None:
    checkout = scratch / "kernels"
    shutil.copytree(ROOT / "kernels", checkout)
    (checkout / "Makefile").write_text(MAKEFILE)

    def from_empty(tool: Tool, command: list[str]) -> float:
        tool.empty()
        with contextlib.closing(tool):
            return tool.run(command, checkout)

    def by_make(tool: Tool, spare_jobs: int = 0, prefix: Sequence[str] = ()) -> float:
        jobs = len(os.sched_getaffinity(0)) + spare_jobs
        return from_empty(tool, [*prefix, "make", "-B", f"-j{jobs}", "NVCC=" + " ".join(tool.prefix)])

    def ours(remote: str) -> Tool:
        return cudac_tool(
            "cudac", [cudac, "nvcc"], scratch, CUDAC_CACHE_REMOTE=remote, AWS_ENDPOINT_URL=endpoint, **servers.S3_KEYS
        )

    def in_one_call(tool: Tool) -> float:
        sources = sorted(file.name for file in checkout.glob("*.cu"))
        return from_empty(tool, [*tool.prefix, "-c", "-O3", "-arch=sm_90", *sources])

    builds: dict[str, Callable[[Tool], float]] = {
        "call": in_one_call,
        "make": by_make,
        "make-with-a-spare-job": lambda tool: by_make(tool, 1),
        "make-under-exec": lambda tool: by_make(tool, 0, [cudac, "exec", "--"]),
    }
    for name in chosen:
        build, pairs = builds[name], []
        for run in range(runs):
            remotes = [f"s3://team/{name}{run}", ""]
            seconds = {remote: build(ours(remote)) for remote in sorted(remotes, reverse=run % 2 == 0)}
            pairs.append((seconds[remotes[0]], seconds[""]))
        shared, alone = (statistics.median(times) for times in zip(*pairs))
        ratios = [first / second for first, second in pairs]
        print(
            f"cold, one {name}: {shared:.2f} s with the shared cache | {alone:.2f} s without"
            f" | median of the pairs {statistics.median(ratios):.3f}x, from {min(ratios):.3f} to {max(ratios):.3f}",
            flush=True,
        )

    variables = {
        "SCCACHE_BUCKET": "team",
        "SCCACHE_ENDPOINT": endpoint,
        "SCCACHE_REGION": "us-east-1",
        "SCCACHE_S3_USE_SSL": "false",
        "SCCACHE_SERVER_UDS": str(scratch / "socket"),
        "AWS_EC2_METADATA_DISABLED": "true",
        **servers.S3_KEYS,
    }
    sccache = Sccache("sccache", ["sccache", "nvcc"], None, variables)
    by_make(sccache)
    by_make(ours("s3://team/first"))
    pairs = [(by_make(ours("s3://team/first")), by_make(sccache)) for _ in range(min(runs, 3))]
    second, theirs = (statistics.median(times) for times in zip(*pairs))
    print(f"a second checkout: cudac {second:.2f} s | sccache {theirs:.2f} s ({theirs / second:.1f}x)", flush=True)


def kernel_edit(cudac: str, scratch: Path, endpoint: str) -> None:
    text = (ROOT / "tests/benchmark/workloads/small.cu").read_text()
    tool = cudac_tool("edit", [cudac, "nvcc", "-c", "k.cu"], scratch, AWS_ENDPOINT_URL=endpoint, **servers.S3_KEYS)
    times = []
    for number, remote in enumerate(["", "", "s3://team/edit"]):
        (scratch / "k.cu").write_text(text.replace("0.0f /*DEV", f"{number}.5f /*DEV"))
        tool.variables.update(CUDAC_CACHE_REMOTE=remote, CUDAC_REPORT_DIR=str(scratch / "reports"))
        times.append(tool.time([], scratch))
    tool.close()
    has_warned = any("the shared cache" in report.read_text() for report in (scratch / "reports").iterdir())
    print(
        f"a kernel edit, at 2 s a request: {times[2]:.2f} s | {times[1]:.2f} s with no shared cache | warned: {has_warned}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudac", type=lambda name: os.path.abspath(name), default=str(ROOT / "build" / "cudac"))
    parser.add_argument("--runs", type=int, default=3, help="each figure is the median of this many")
    parser.add_argument("--server-cores", type=int, default=1, help="kept from the builds; with 0, all are shared")
    parser.add_argument("--builds", nargs="*", choices=BUILDS, default=BUILDS, help="the cold builds to time")
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    if not 0 <= options.server_cores < len(cores):
        parser.error(f"--server-cores must leave the builds at least one of the {len(cores)} cores")
    # A real server works on another machine. The threads and processes that start from here on keep these cores.
    os.sched_setaffinity(0, cores[: options.server_cores] or cores)
    with (
        tempfile.TemporaryDirectory() as name,
        servers.minio(Path(name) / "s3") as server,
        servers.proxy(server, delay=2) as slow,
        servers.proxy(server, delay=0.05) as distant,
    ):
        os.sched_setaffinity(0, cores[options.server_cores :])
        kernel_edit(options.cudac, Path(name), slow)
        library(options.cudac, Path(name), distant, options.runs, options.builds)


if __name__ == "__main__":
    main()
