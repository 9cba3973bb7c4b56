#!/usr/bin/env python3
"""Times builds against a distant S3 server, beside sccache. It needs minio and sccache on PATH. See docs/performance.md."""

from __future__ import annotations

import argparse
import importlib
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from tools import Sccache, Tool, cudac_tool

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests" / "e2e"))
servers = importlib.import_module("servers")
MAKEFILE = "all: $(patsubst %.cu,%.o,$(wildcard *.cu))\n%.o: %.cu\n\t+$(NVCC) -c -O3 -arch=sm_90 $< -o $@\n"


def library(cudac: str, scratch: Path, endpoint: str, runs: int) -> None:
    checkout = scratch / "kernels"
    shutil.copytree(ROOT / "kernels", checkout)
    (checkout / "Makefile").write_text(MAKEFILE)
    make = ["make", "-B", f"-j{len(os.sched_getaffinity(0))}"]

    def from_empty(tool: Tool) -> float:
        tool.empty()
        return tool.run([*make, "NVCC=" + " ".join(tool.prefix)], checkout)

    def ours(remote: str) -> Tool:
        return cudac_tool(
            "cudac", [cudac, "nvcc"], scratch, CUDAC_CACHE_REMOTE=remote, AWS_ENDPOINT_URL=endpoint, **servers.S3_KEYS
        )

    def in_one_call(tool: Tool) -> float:
        tool.empty()
        return tool.time(["-c", "-O3", "-arch=sm_90", *sorted(file.name for file in checkout.glob("*.cu"))], checkout)

    for name, build in {"call": in_one_call, "make": from_empty}.items():
        pairs = [(build(ours(f"s3://team/{name}{run}")), build(ours(""))) for run in range(runs)]
        shared, alone = (statistics.median(times) for times in zip(*pairs))
        print(
            f"cold, one {name}: {shared:.2f} s with the shared cache | {alone:.2f} s without ({shared / alone:.3f}x)",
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
    try:
        from_empty(sccache)
        pairs = [(from_empty(ours("s3://team/make0")), from_empty(sccache)) for _ in range(runs)]
    finally:
        sccache.close()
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
    has_warned = any("the shared cache" in report.read_text() for report in (scratch / "reports").iterdir())
    print(
        f"a kernel edit, at 2 s a request: {times[2]:.2f} s | {times[1]:.2f} s with no shared cache | warned: {has_warned}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudac", type=lambda name: os.path.abspath(name), default=str(ROOT / "build" / "cudac"))
    parser.add_argument("--runs", type=int, default=3, help="each figure is the median of this many")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, servers.minio(Path(name) / "s3") as server:
        with servers.proxy(server, delay=2) as endpoint:
            kernel_edit(options.cudac, Path(name), endpoint)
        with servers.proxy(server, delay=0.05) as endpoint:
            library(options.cudac, Path(name), endpoint, options.runs)


if __name__ == "__main__":
    main()
