#!/usr/bin/env python3
"""Times a project's cold build here, with nvcc and with cudac, and replays both on simulated machines."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import Tool, cudac_tool

Command = tuple[list[str], Path]


def cuda_commands(database: Path, step: int) -> list[Command]:
    entries = [entry for entry in json.loads(database.read_text()) if entry["file"].endswith(".cu")][::step]
    return [(entry.get("arguments") or shlex.split(entry["command"]), Path(entry["directory"])) for entry in entries]


def build(tool: Tool, commands: list[Command], cores: int) -> tuple[float, list[float]]:
    """The seconds of the whole build, and of each command."""
    start = time.perf_counter()
    with ThreadPoolExecutor(cores) as pool:
        seconds = list(pool.map(lambda command: tool.time(*command), commands))
    return time.perf_counter() - start, seconds


def write_as_reports(seconds: list[float], directory: Path) -> None:
    """To the simulator, a call of nvcc is a single stage."""
    directory.mkdir(parents=True)
    for index, each in enumerate(seconds):
        stage = {"kind": "nvcc", "status": "ran", "duration_ms": each * 1000}
        report = {"schema_version": 1, "started_at_ms": index, "duration_ms": each * 1000, "stages": [stage]}
        (directory / f"{index}.json").write_text(json.dumps(report))


def remove_crowding(directory: Path, cores: int) -> None:
    """Gives each stage the time that it would have taken on a core of its own.

    A call's first stage starts even if another call has borrowed its core, so at times there are more stages than cores.
    """
    reports = {file: json.loads(file.read_text()) for file in directory.iterdir()}
    spans = [
        (report["started_at_ms"] + stage["start_ms"], stage["duration_ms"], stage)
        for report in reports.values()
        for stage in report["stages"]
    ]
    changes = sorted([(start, 1) for start, _, _ in spans] + [(start + ms, -1) for start, ms, _ in spans])
    # By then, how much time a stage that had been running all along would have had on a core.
    had, running, last = {changes[0][0]: 0.0}, 0, changes[0][0]
    for moment, change in changes:
        had[moment] = had[last] + (moment - last) * min(1, cores / max(running, 1))
        running, last = running + change, moment
    for start, ms, stage in spans:
        stage["duration_ms"] = had[start + ms] - had[start]
    for file, report in reports.items():
        # The simulator takes what is left after the last stage for cudac's own time.
        report["duration_ms"] = 0
        file.write_text(json.dumps(report))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="the project's compile_commands.json, with plain nvcc")
    parser.add_argument("--build", type=Path, default=Path("build"), help="cudac's build folder")
    parser.add_argument("--cores", type=int, nargs="+", default=[16, 64])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth source")
    parser.add_argument("--keep", type=Path, help="a new folder for the reports, which `simulate` can replay again")
    parser.add_argument("--header", type=Path, help="also time a rebuild after a line is added to it; it is restored")
    options = parser.parse_args()
    commands = cuda_commands(options.database, options.every)
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        reports = (options.keep or Path(scratch)).resolve()
        program = str(options.build.resolve() / "cudac")
        cudac = cudac_tool("cudac", [program], Path(scratch), CUDAC_REPORT_DIR=str(reports / "cudac"))
        cudac.empty()
        ours, _ = build(cudac, commands, cores)
        remove_crowding(reports / "cudac", cores)
        rebuilt = rebuild(cudac, commands, cores, options.header) if options.header else None
        cudac.close()
        theirs, seconds = build(Tool("nvcc", []), commands, cores)
        write_as_reports(seconds, reports / "nvcc")

        print(f"{len(commands)} sources\n\n| Cores | nvcc | cudac | Times as fast |\n|---|---|---|---|")
        print(f"| {cores}, measured | {theirs:.0f} s | {ours:.0f} s | {theirs / ours:.2f} |")
        if rebuilt:
            print(f"| {cores}, after a header edit | {theirs:.0f} s | {rebuilt:.0f} s | {theirs / rebuilt:.2f} |")
        for count in [cores, *options.cores]:
            theirs, ours = (simulate(options.build, reports / name, count) for name in ("nvcc", "cudac"))
            print(f"| {count}, simulated | {theirs:.0f} s | {ours:.0f} s | {theirs / ours:.2f} |", flush=True)


def rebuild(cudac: Tool, commands: list[Command], cores: int, header: Path) -> float:
    original = header.read_bytes()
    cudac.variables["CUDAC_REPORT_DIR"] += "-again"
    try:
        header.write_bytes(original + b"\ninline int added_by_the_benchmark() { return 1; }\n")
        return build(cudac, commands, cores)[0]
    finally:
        header.write_bytes(original)


def simulate(build_folder: Path, reports: Path, cores: int) -> float:
    return float(subprocess.check_output([build_folder / "tests/simulate", reports, str(cores)]))


if __name__ == "__main__":
    main()
