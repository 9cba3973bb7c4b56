#!/usr/bin/env python3
"""Times a project's cold build with cudac on one core, while another tool builds it on a second.

Both then meet the same drift in the machine's speed, which between two builds in a row can exceed what cudac gains.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from many_cores import Command, cuda_commands
from tools import Tool, cudac_tool, peers


def build_on_core(tool: Tool, commands: list[Command], core: int, output: Path) -> float:
    # This binds only the calling thread, and with it all that the tool starts, servers and background jobs too.
    os.sched_setaffinity(0, {core})
    tool.empty()
    seconds = 0.0
    for arguments, directory in commands:
        at = arguments.index("-o") + 1
        seconds += tool.time([*arguments[:at], str(output), *arguments[at + 1 :]], directory)
    tool.close()
    return seconds


def main() -> None:
    names = ["nvcc", "ccache", "sccache"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="the project's compile_commands.json, with plain nvcc")
    parser.add_argument("--cudac", default=str(Path(__file__).resolve().parents[2] / "build" / "cudac"))
    parser.add_argument("--against", nargs="+", choices=names, default=names)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth source")
    options = parser.parse_args()
    commands = cuda_commands(options.database, options.every)
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise SystemExit("it needs two cores")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        cudac = cudac_tool("cudac", [os.path.abspath(options.cudac)], scratch)
        others = {tool.name: tool for tool in [Tool("nvcc", ["nvcc"]), *peers("nvcc", scratch)]}
        for wanted in options.against:
            if wanted not in others:
                print(f"Skipped, not on PATH: {wanted}.")
                continue
            # Each command names its compiler itself.
            others[wanted].prefix.pop()
            with ThreadPoolExecutor(2) as pool:
                builds = [
                    pool.submit(build_on_core, tool, commands, core, scratch / f"{tool.name}.o")
                    for tool, core in zip((cudac, others[wanted]), cores)
                ]
            ours, theirs = (build.result() for build in builds)
            print(
                f"{len(commands)} sources: cudac {ours:.0f} s | {wanted} {theirs:.0f} s ({theirs / ours:.2f}x)",
                flush=True,
            )


if __name__ == "__main__":
    main()
