#!/usr/bin/env python3
"""Times the features that no other cache has. See docs/performance.md."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import Tool, cudac_tool

HERE = Path(__file__).resolve().parent
SMALL = str(HERE / "workloads" / "small.cu")
HOST_ONLY = """#include <cuda_runtime.h>
#include <vector>

std::vector<int> devices() {
    int count = 0;
    cudaGetDeviceCount(&count);
    return std::vector<int>(count);
}
"""


def heuristic(cudac: str, scratch: Path, runs: int) -> None:
    (scratch / "host.cu").write_text(HOST_ONLY)
    flags = ["-O3", "-Xcompiler=-fPIC", "-arch=sm_90"]
    build = [cudac, "build", "--kind", "object", "--flags", " ".join(flags)]
    tools = [cudac_tool("cudac", build, scratch, CUDAC_NVCC_CUDAFE="heuristic"), Tool("nvcc", ["nvcc", "-c", *flags])]

    def from_empty(tool: Tool) -> float:
        tool.empty()
        return tool.time(["host.cu"], scratch)

    rounds = [[from_empty(tool) for tool in tools] for _ in range(runs)]
    ours, theirs = (statistics.median(times) for times in zip(*rounds))
    print(f"a host-only file, cold: cudac {ours:.3g} s | nvcc {theirs:.3g} s ({theirs / ours:.2f}x)")


def seconds_and_megabytes(command: list[str]) -> tuple[float, float]:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def reports(cudac: str, scratch: Path, runs: int) -> None:
    count = 10_000
    report, folder = scratch / "report.json", scratch / "reports"
    cudac_tool("cudac", [cudac, "build"], scratch).time([SMALL, "--report", str(report)], scratch)
    folder.mkdir()
    for n in range(count):
        shutil.copy(report, folder / f"{n}.json")
    for view in ("text", "markdown", "html", "sarif", "trace"):
        costs = [seconds_and_megabytes([cudac, "report", str(folder), "--format", view]) for _ in range(runs)]
        seconds, memory = (statistics.median(figures) for figures in zip(*costs))
        print(f"{count} reports of {report.stat().st_size} bytes, as {view}: {seconds:.2f} s, {memory:.0f} MB")


def remote(cudac: str, scratch: Path, runs: int) -> None:
    launcher = os.environ.get("BENCHMARK_LAUNCHER")
    if not launcher:
        print("Remote stages are skipped: BENCHMARK_LAUNCHER is not set.")
        return
    # Two at once either way: with fewer remote jobs, some stages would stay here.
    settings = {"CUDAC_JOBS": "2", "CUDAC_REMOTE_JOBS": "2", "CUDAC_REMOTE_MIN_STAGE_MS": "0"}
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    for value in ("", launcher) * runs:
        tool = cudac_tool("cudac", [cudac, "build"], scratch, CUDAC_REMOTE_LAUNCHER=value, **settings)
        tool.empty()
        tool.time([SMALL, "--kind", "object", "--report", "report.json"], scratch)
        for stage in json.loads((scratch / "report.json").read_text())["stages"]:
            if not value or stage["where"] == "remote":
                times[stage["kind"], stage["where"]].append(stage["duration_ms"])
    for kind in [kind for kind, where in times if where == "remote"]:
        here, there = (statistics.median(times[kind, where]) for where in ("local", "remote"))
        print(f"{kind}: {here:.0f} ms here, {there:.0f} ms sent ({there - here:+.0f} ms)")


def watch(cudac: str, scratch: Path, runs: int) -> None:
    text = Path(SMALL).read_text()
    command = [cudac, "build", "k.cu", "-c", "-arch=sm_90"]
    watched, direct = (cudac_tool(name, command, scratch) for name in ("watched", "direct"))

    def save(tool: Tool, number: int) -> None:
        (scratch / tool.name).mkdir(exist_ok=True)
        (scratch / "new").write_text(text.replace("0.0f /*DEV", f"{number}.5f /*DEV"))
        (scratch / "new").rename(scratch / tool.name / "k.cu")

    for tool in (watched, direct):
        save(tool, 0)
    direct.time([], scratch / direct.name)
    environment = {**os.environ, **watched.variables}
    with subprocess.Popen(
        [*command, "--watch"], cwd=scratch / watched.name, env=environment, stderr=subprocess.PIPE
    ) as process:

        def wait_for_build() -> None:
            next(line for line in process.stderr or [] if b"watching" in line)

        wait_for_build()
        pairs = []
        for number in range(1, runs + 1):
            start = time.perf_counter()
            save(watched, number)
            wait_for_build()
            seconds = time.perf_counter() - start
            save(direct, number)
            pairs.append((seconds, direct.time([], scratch / direct.name)))
        process.terminate()
    ours, theirs = (statistics.median(times) for times in zip(*pairs))
    later = statistics.median(watching - calling for watching, calling in pairs)
    print(f"a kernel edit: {ours:.3f} s from the save under --watch | {theirs:.3f} s by a direct call ({later:+.3f} s)")


def sweep(cudac: str, scratch: Path, runs: int) -> None:
    """The macros reach the kernel and the host code, so each variant has its own of both."""
    text = (
        Path(SMALL)
        .read_text()
        .replace("0.0f /*DEV", "SLOPE * 0.5f + SHIFT * x[0] /*DEV")
        .replace("0 /*HOST", "SLOPE + 4 * SHIFT /*HOST")
    )
    (scratch / "small.cu").write_text(text)
    flags = ["small.cu", "-O3", "-arch=sm_90"]
    ours, nvcc = cudac_tool("cudac", [cudac, "sweep"], scratch), Tool("nvcc", ["nvcc"])
    calls = [[*flags, f"-DSLOPE={a}", f"-DSHIFT={b}", "-o", f"{a}{b}.o"] for a in range(4) for b in range(4)]

    def by_nvcc(step: str, jobs: int) -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(lambda call: nvcc.time([step, *call], scratch), calls))
        return time.perf_counter() - start

    cores = len(os.sched_getaffinity(0))
    ways = [("-c", 1), ("-c", cores), ("-cubin", cores)]
    rounds = []
    for _ in range(runs):
        ours.empty()
        seconds = ours.time([*flags, "--vary", "SLOPE=0,1,2,3", "--vary", "SHIFT=0,1,2,3"], scratch)
        ours.close()
        rounds.append([seconds, *(by_nvcc(*way) for way in ways)])
    seconds, *others = (statistics.median(times) for times in zip(*rounds))
    for (step, jobs), theirs in zip(ways, others):
        print(
            f"16 variants, cold: sweep {seconds:.1f} s | nvcc {step}, {jobs} at once {theirs:.1f} s ({theirs / seconds:.2f}x)"
        )


def trace(cudac: str, scratch: Path, runs: int) -> None:
    """A real trace, repeated with other times and names."""
    size = 500_000_000
    Tool("nvcc", ["nvcc"]).time(["-c", SMALL, "--fdevice-time-trace=small"], scratch)
    events = json.loads((scratch / "small.json").read_text())["traceEvents"]
    with (scratch / "large.json").open("w") as file:
        file.write('{"traceEvents":' + json.dumps(events)[:-1])
        while (written := file.tell()) < size:
            for event in (each for each in events if each.get("ph") == "X"):
                event["ts"] += 10_000_000
                if event["name"].startswith("Instantiating"):
                    event["args"]["detail"] = f"t{written % 50_000}::{event['args']['detail'].partition('::')[2]}"
            file.write("," + json.dumps(events)[1:-1])
        file.write("]}")
    costs = [seconds_and_megabytes([cudac, "analyze", str(scratch / "large.json")]) for _ in range(runs)]
    seconds, memory = (statistics.median(figures) for figures in zip(*costs))
    print(f"a trace of {size // 1_000_000} MB: {seconds:.1f} s, {memory:.0f} MB")


def main() -> None:
    parts = {
        "heuristic": heuristic,
        "reports": reports,
        "remote": remote,
        "watch": watch,
        "sweep": sweep,
        "trace": trace,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudac", default=str(HERE.parents[1] / "build" / "cudac"))
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--runs", type=int, default=9, help="each figure is the median of this many")
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](os.path.abspath(options.cudac), Path(scratch), options.runs)


if __name__ == "__main__":
    main()
