#!/usr/bin/env python3
"""Times kernels.split and kernels.only on any source, beside nvcc, its own quicker builds and the other caches."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tools import Tool, cudac_tool, peers

UNTIMED_EDITS = 2
PEERS = ["split-compile", "Ofc", "ccache", "sccache"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, usage="%(prog)s [OPTION...] SOURCE -- NVCC_FLAG...")
    parser.add_argument("source")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build", help="cudac's build folder")
    parser.add_argument("--kernel", metavar="PATTERN", help="time edits with this kernel chosen; it needs --edit")
    parser.add_argument(
        "--edit", nargs=2, metavar=("FILE", "TEXT"), help="a statement of the kernel; the file is restored"
    )
    parser.add_argument("--whole-edits", action="store_true", help="also time those edits with no kernel chosen")
    parser.add_argument("--simulate", type=int, metavar="CORES", help="also replay a split build on this many cores")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--objects", type=Path, metavar="FOLDER", help="keep the object of each cold build here")
    parser.add_argument("--runs", type=int, default=1)
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:end])
    if bool(options.kernel) != bool(options.edit):
        parser.error("--kernel and --edit go together")
    cores = len(os.sched_getaffinity(0))
    prefix = [str(options.build.resolve() / "cudac"), "nvcc"]

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        arguments = ["-c", options.source, *sys.argv[end + 1 :], "-o", str(scratch / "out.o")]

        def cold(tool: Tool) -> float:
            seconds = []
            for _ in range(options.runs):
                tool.empty()
                seconds.append(tool.time(arguments, Path.cwd()))
            tool.close()
            if options.objects:
                shutil.copy(scratch / "out.o", options.objects / f"{tool.name}.o")
            return statistics.median(seconds)

        whole = cold(Tool("nvcc", ["nvcc"]))

        def show(row: str, seconds: float) -> None:
            print(f"| {row} | {seconds:.1f} | {whole / seconds:.2f} |", flush=True)

        print(f"{options.source} on {cores} cores\n\n| Build | Seconds | Times as fast as nvcc |\n|---|---:|---:|")
        show("nvcc", whole)
        build = cudac_tool("build", [prefix[0], "build"], scratch)
        show("Cold, by `cudac build`", cold(build))
        # Unlike nvcc's time, this sum met the same drift in the machine's speed as the row above.
        stages = json.loads((scratch / "out.o.json").read_text())["stages"]
        show("Its stages, added up", sum(stage["duration_ms"] for stage in stages) / 1000)
        quicker = [
            Tool("split-compile", ["nvcc", f"--split-compile={cores}"]),
            Tool("Ofc", ["nvcc", "-Ofc=max"]),
            *peers("nvcc", scratch),
        ]
        for peer in quicker:
            if peer.name in options.peers:
                show(peer.name, cold(peer))
        show("Cold, split", cold(cudac_tool("split", prefix, scratch, CUDAC_KERNELS_SPLIT="1")))
        if options.kernel:
            file, text = Path(options.edit[0]), options.edit[1]
            if options.whole_edits:
                tool = cudac_tool("whole", prefix, scratch)
                tool.empty()
                show("A kernel edit", time_edits(tool, arguments, file, text, options.runs))
            tool = cudac_tool("only", prefix, scratch, CUDAC_KERNELS_ONLY=options.kernel)
            tool.empty()
            show("Cold, kernel chosen", tool.time(arguments, Path.cwd()))
            show("A kernel edit, kernel chosen", time_edits(tool, arguments, file, text, options.runs))
        if options.simulate:
            settings = {
                "CUDAC_KERNELS_SPLIT": "1",
                "CUDAC_JOBS": str(options.simulate),
                "CUDAC_REPORT_DIR": f"{name}/reports",
            }
            record_within_jobserver(cudac_tool("many", prefix, scratch, **settings), arguments, cores)
            drop_time_of_report(next((scratch / "reports").iterdir()))
            simulate = [options.build / "tests/simulate", scratch / "reports", str(options.simulate)]
            show(f"Cold, split, {options.simulate} cores, simulated", float(subprocess.check_output(simulate)))


def time_edits(tool: Tool, arguments: list[str], file: Path, text: str, runs: int) -> float:
    original = file.read_bytes()
    if text.encode() not in original:
        raise SystemExit(f"{file} does not have that text")
    seconds = []
    try:
        for number in range(UNTIMED_EDITS + runs):
            file.write_bytes(original.replace(text.encode(), f'asm volatile("// {number}"); {text}'.encode(), 1))
            seconds.append(tool.time(arguments, Path.cwd()))
            tool.settle()
    finally:
        file.write_bytes(original)
        tool.close()
    return statistics.median(seconds[UNTIMED_EDITS:])


def drop_time_of_report(file: Path) -> None:
    """The second ptxas, for spills, ran only because a report was asked for."""
    report = json.loads(file.read_text())
    report["duration_ms"] = 0
    for stage in report["stages"]:
        if stage["kind"] == "resources":
            stage["duration_ms"] = 0
    file.write_text(json.dumps(report))


def record_within_jobserver(tool: Tool, arguments: list[str], cores: int) -> None:
    """There are more parts than cores, and each must have a core to itself while it is timed."""
    with tempfile.TemporaryDirectory() as name:
        os.mkfifo(f"{name}/tokens")
        with open(f"{name}/tokens", "r+b", buffering=0) as tokens:
            tokens.write(b"+" * (cores - 1))
            tool.variables["MAKEFLAGS"] = f"--jobserver-auth=fifo:{name}/tokens"
            tool.empty()
            tool.time(arguments, Path.cwd())
            tool.close()


if __name__ == "__main__":
    main()
