#!/usr/bin/env python3
"""Times cudac beside nvcc, `nvcc --threads 0`, ccache and sccache, and prints ratios. See docs/performance.md."""

from __future__ import annotations

import argparse
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tools import Sccache, Tool, cudac_tool, peers

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
COMMON = ["-O3", "-Xcompiler", "-fPIC"]
ONE_ARCHITECTURE = ["-arch=sm_90"]
FOUR_ARCHITECTURES = [f"-gencode=arch=compute_{n},code=sm_{n}" for n in (80, 86, 89, 90)]
DEBUG_FLAGS = ["-O2", "-g", "-lineinfo"]
IDLE_SECONDS = 5
HIT_RUNS = 31
SHORTEST_BUILD = 0.1
EDIT_MARKS = {"kernel": "DEVICE_EDIT", "host": "HOST_EDIT"}
EDIT_PLACES = ["in-line", "new-line", "header"]
FIRST_TIMED_EDIT = 3
TORCH_FLAGS = """import sysconfig, torch.utils.cpp_extension as torch
for folder in *torch.include_paths(), sysconfig.get_path("include"): print("-isystem", folder, sep="\\n")"""


def flags_of(workload: str) -> list[str]:
    flags = os.environ.get("BENCHMARK_FLAGS", "").split() or COMMON
    if workload != "torch":
        return flags
    folders = subprocess.check_output([os.environ.get("BENCHMARK_PYTHON", "python3"), "-c", TORCH_FLAGS], text=True)
    return [*flags, "-std=c++20", "--expt-relaxed-constexpr", "-DTORCH_EXTENSION_NAME=leaky", *folders.splitlines()]


class Benchmark:
    def __init__(self, scratch: Path, options: argparse.Namespace) -> None:
        cudac, runs, baseline = os.path.abspath(options.cudac), options.runs, options.baseline
        nvcc = shutil.which("nvcc")
        if not nvcc:
            raise SystemExit("nvcc is not on PATH")
        self.program, self.scratch, self.runs = cudac, scratch, runs
        self.nvcc = Tool("nvcc", [nvcc])
        self.threads = Tool("--threads 0", [nvcc, "--threads", "0"])
        self.cudac = cudac_tool("cudac", [cudac, nvcc], scratch)
        self.peers = [tool for tool in peers(nvcc, scratch) if tool.name in options.peers]
        self.versions = [self.cudac, *([cudac_tool("baseline", [baseline, nvcc], scratch)] if baseline else [])]
        self.caches = [*self.versions, *self.peers]
        self.edit_kinds, self.edit_places = options.edits, options.places
        self.edits = 0

    def place(self, workload: str, name: str | None = None) -> Path:
        directory = Path(tempfile.mkdtemp(dir=self.scratch))
        shutil.copy(HERE / "workloads" / f"{workload}.cu", directory / (name or f"{workload}.cu"))
        # ccache does not trust a file that was written in the second of its compile.
        time.sleep(1.1)
        return directory

    def compare(
        self,
        row: str,
        tools: list[Tool],
        once: Callable[[Tool], float],
        runs: int,
        known: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """The tools take turns, so that a drift in the machine's speed falls on all alike."""

        def undisturbed(tool: Tool) -> float:
            seconds = once(tool)
            if seconds > SHORTEST_BUILD:
                tool.settle()
            return seconds

        rounds = [[undisturbed(tool) for tool in tools] for _ in range(runs)]
        medians = {**(known or {}), **{tool.name: statistics.median(times) for tool, times in zip(tools, zip(*rounds))}}
        ours = medians[tools[0].name]
        cells = [
            f"{name} {seconds:.4g} s ({seconds / ours:.2f}x)"
            for name, seconds in medians.items()
            if name != tools[0].name
        ]
        print(f"{row:<40} {tools[0].name} {ours:.4g} s | " + " | ".join(cells), flush=True)
        return medians

    def from_empty(self, arguments: list[str], directory: Path) -> Callable[[Tool], float]:
        def once(tool: Tool) -> float:
            tool.empty()
            return tool.build(arguments, directory)

        return once

    def cold(self, workload: str) -> None:
        directory = self.place(workload)
        flags = [*flags_of(workload), *ONE_ARCHITECTURE]
        arguments = [*flags, "-c", f"{workload}.cu"]
        single = cudac_tool("cudac -j1", self.cudac.prefix, self.scratch, CUDAC_JOBS="1")
        build = cudac_tool(
            "cudac build", [self.program, "build", f"{workload}.cu", "--kind", "object", "--flags"], self.scratch
        )

        def once(tool: Tool) -> float:
            return self.from_empty([" ".join(flags)] if tool is build else arguments, directory)(tool)

        medians = self.compare(
            f"{workload}: cold", [*self.caches, self.nvcc, self.threads, build, single], once, self.runs
        )
        print(
            f"{workload + ': cold':<40} nvcc / cudac build {medians['nvcc'] / medians[build.name]:.2f}x"
            f" | cudac -j1 / nvcc {medians[single.name] / medians['nvcc']:.3f} | cudac's own peak {self.own_peak_mb(arguments, directory):.0f} MB"
        )

    def own_peak_mb(self, arguments: list[str], directory: Path) -> float:
        self.cudac.empty()
        peak_kb = 0
        with subprocess.Popen(
            [*self.cudac.prefix, *arguments], cwd=directory, env={**os.environ, **self.cudac.variables}
        ) as process:
            while process.poll() is None:
                if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                    peak_kb = int(found[1])
                time.sleep(0.002)
        return peak_kb / 1024

    def architectures(self, workload: str) -> None:
        once = self.from_empty([*flags_of(workload), *FOUR_ARCHITECTURES, "-c", f"{workload}.cu"], self.place(workload))
        self.compare(
            f"{workload}: cold, four architectures", [*self.versions, self.nvcc, self.threads], once, self.runs
        )

    def edit(self, file: Path, mark: str, new_line: bool) -> None:
        """A number that no earlier edit used. A new line goes in above the edited one, and moves all that follows."""
        self.edits += 1
        lines = file.read_text().splitlines(keepends=True)
        at = next(i for i, line in enumerate(lines) if mark in line)
        lines[at] = re.sub(rf"\d+(\.0f)? /\*{mark}", rf"{self.edits}\1 /*{mark}", lines[at])
        if new_line:
            lines.insert(at, "// one more line\n")
        file.write_text("".join(lines))

    def cached(self, workload: str) -> None:
        for in_header in sorted({place == "header" for place in self.edit_places}):
            edited = f"{workload}.cuh" if in_header else f"{workload}.cu"
            directory = self.place(workload, edited)
            if in_header:
                (directory / f"{workload}.cu").write_text(f'#include "{edited}"\n')
            self.edit_loop(workload, directory / edited, in_header)

    def edit_loop(self, workload: str, file: Path, in_header: bool) -> None:
        arguments = [*flags_of(workload), *ONE_ARCHITECTURE, "-c", f"{workload}.cu"]

        def build(tool: Tool) -> float:
            return tool.build(arguments, file.parent)

        self.compare(
            f"{workload}: cold{', as a header' * in_header}", self.caches, self.from_empty(arguments, file.parent), 1
        )
        if not in_header:
            slow = {
                tool.name: statistics.median(build(tool) for _ in range(3))
                for tool in self.caches
                if isinstance(tool, Sccache)
            }
            quick = [tool for tool in self.caches if tool.name not in slow]
            self.compare(f"{workload}: unchanged", quick, build, HIT_RUNS, slow)
        for new_line in [place != "in-line" for place in self.edit_places if (place == "header") == in_header]:
            for kind in self.edit_kinds:
                for _ in range(1, FIRST_TIMED_EDIT):
                    self.edit(file, EDIT_MARKS[kind], new_line)
                    for version in self.versions:
                        build(version)
                        version.settle()

                def once(tool: Tool, mark: str = EDIT_MARKS[kind], new_line: bool = new_line) -> float:
                    if tool is self.cudac:
                        self.edit(file, mark, new_line)
                    return build(tool)

                row = f"{workload}: {kind} edit{', new line' * new_line}{', header' * in_header}"
                self.compare(row, [*self.caches, self.nvcc], once, self.runs)

    def build_hit(self, workload: str) -> None:
        directory = self.place(workload)
        flags = [*flags_of(workload), *ONE_ARCHITECTURE]
        build = cudac_tool("cudac build", [self.program, "build", "--kind", "object"], self.scratch)
        tools = [build, *(tool for tool in self.peers if not isinstance(tool, Sccache))]

        def once(tool: Tool) -> float:
            return tool.build([*flags, *["-c"] * (tool is not build), f"{workload}.cu"], directory)

        for tool in tools:
            once(tool)
        self.compare(f"{workload}: unchanged", tools, once, 10 * HIT_RUNS)

    def first_edit(self, workload: str) -> None:
        file = self.place(workload) / f"{workload}.cu"
        arguments = [*flags_of(workload), *ONE_ARCHITECTURE, "-c", file.name]
        cudac = cudac_tool("cudac", self.cudac.prefix, self.scratch, CUDAC_RESUME_WHEN_IDLE="true", CI="")

        def once(tool: Tool) -> float:
            if tool is not self.nvcc:
                self.from_empty(arguments, file.parent)(tool)
                time.sleep(IDLE_SECONDS if tool is cudac else 0)
            self.edit(file, EDIT_MARKS["kernel"], False)
            return tool.build(arguments, file.parent)

        self.compare(f"{workload}: the first kernel edit", [cudac, *self.peers, self.nvcc], once, self.runs)
        cudac.close()

    def folders(self, workload: str) -> None:
        """Every timed build is the first in its folder. Each cache has the settings that its manual gives for that."""
        first = self.place(workload)
        (first / ".git").mkdir()

        def build(tool: Tool, checkout: Path, flags: list[str]) -> float:
            folder = Path(tempfile.mkdtemp(dir=checkout))
            return tool.build([*flags, *ONE_ARCHITECTURE, "-c", str(checkout / f"{workload}.cu")], folder)

        def in_new_worktree(tool: Tool) -> float:
            checkout = Path(
                shutil.copytree(first, Path(tempfile.mkdtemp(dir=self.scratch)) / "worktree", copy_function=shutil.copy)
            )
            time.sleep(1.1)
            return build(tool, checkout, DEBUG_FLAGS)

        for tool in self.caches:
            tool.empty()
            build(tool, first, COMMON)
        tools = [*self.caches, self.nvcc]
        self.compare(f"{workload}: a second build folder", tools, lambda tool: build(tool, first, COMMON), self.runs)
        sharing = {
            "CUDAC_CACHE_BASE_DIR": "auto",
            "CUDAC_CACHE_RELOCATE": "true",
            "CCACHE_BASEDIR": str(self.scratch),
            "CCACHE_NOHASHDIR": "true",
        }
        for tool in self.caches:
            tool.variables.update(sharing)
            in_new_worktree(tool)
        self.compare(f"{workload}: a second worktree, debug", tools, in_new_worktree, self.runs)
        for tool in self.caches:
            tool.variables = {name: value for name, value in tool.variables.items() if name not in sharing}

    def many(self, workload: str) -> None:
        """Two dozen sources with a common header, built by make with every core busy."""
        directory = self.place(workload)
        head, body = (directory / f"{workload}.cu").read_text().split("\nstatic __global__", 1)
        (directory / "common.h").write_text(f"#pragma once\n{head}")
        names = [f"part{number}" for number in range(24)]
        for number, name in enumerate(names):
            own = body.replace(" run(", f" {name}(").replace("0.0f /*", f"{number}.0f /*")
            (directory / f"{name}.cu").write_text(f'#include "common.h"\nstatic __global__{own}')
        rule = f"%.o: %.cu\n\t$(NVCC) {' '.join([*flags_of(workload), *ONE_ARCHITECTURE])} -c $< -o $@\n"
        (directory / "Makefile").write_text(f"all: {' '.join(f'{name}.o' for name in names)}\n{rule}")

        def once(tool: Tool) -> float:
            tool.empty()
            return tool.run(
                ["make", "-B", f"-j{len(os.sched_getaffinity(0))}", f"NVCC={' '.join(tool.prefix)}"], directory
            )

        self.compare(f"{workload}: 24 sources, cold", [*self.caches, self.nvcc], once, self.runs)

    def full_store(self, workload: str) -> None:
        directory = self.place(workload)
        arguments = [*COMMON, *ONE_ARCHITECTURE, "-c", f"{workload}.cu"]
        full = cudac_tool("100,000 entries", self.cudac.prefix, self.scratch)
        for tool in (self.cudac, full):
            self.from_empty(arguments, directory)(tool)
        assert full.cache
        names = random.Random(0)
        for _ in range(100_000):
            entry = full.cache / "v1" / (key := f"{names.getrandbits(256):064x}")[:2] / f"{key}.m"
            entry.parent.mkdir(exist_ok=True)
            entry.write_bytes(b"x")
        os.sync()
        self.compare(
            f"{workload}: unchanged", [self.cudac, full], lambda tool: tool.build(arguments, directory), 10 * HIT_RUNS
        )

    def library(self, _workload: str) -> None:
        """The bundled kernels as one call with many sources, which ccache and sccache do not take."""
        directory = Path(shutil.copytree(ROOT / "kernels", self.scratch / "kernels"))
        sources = sorted(file.name for file in directory.glob("*.cu"))
        arguments = ["-shared", *COMMON, *ONE_ARCHITECTURE, *sources, "-lcublas"]
        cold = self.compare(
            "kernels: cold", [*self.versions, self.nvcc, self.threads], self.from_empty(arguments, directory), self.runs
        )
        known = {"nvcc": cold["nvcc"]}
        self.compare(
            "kernels: unchanged", self.versions, lambda tool: tool.build(arguments, directory), HIT_RUNS, known
        )

        def edit_one(tool: Tool) -> float:
            if tool is self.cudac:
                self.edits += 1
                with (directory / sources[0]).open("a") as file:
                    file.write(f"__global__ void added{self.edits}() {{}}\n")
            return tool.build(arguments, directory)

        self.compare("kernels: one file edited", self.versions, edit_one, self.runs, known)
        for url in os.environ.get("BENCHMARK_REMOTES", "").split():
            self.second_checkout(url, directory, arguments, known)

    def second_checkout(self, url: str, first: Path, arguments: list[str], known: dict[str, float]) -> None:
        second = Path(shutil.copytree(first, Path(tempfile.mkdtemp(dir=self.scratch)) / "kernels"))

        def tool_in(checkout: Path) -> Tool:
            return cudac_tool(
                "cudac, shared",
                self.cudac.prefix,
                self.scratch,
                CUDAC_CACHE_REMOTE=url,
                CUDAC_CACHE_BASE_DIR=str(checkout),
            )

        self.from_empty(arguments, first)(tool_in(first))
        shared = tool_in(second)
        self.compare(
            f"kernels: second checkout, {url.split(':')[0]}", [shared], self.from_empty(arguments, second), 3, known
        )
        self.cudac.build(arguments, second)
        self.compare("kernels: local hit", [shared, self.cudac], lambda tool: tool.build(arguments, second), HIT_RUNS)


def main() -> None:
    parts = {
        "cold": Benchmark.cold,
        "architectures": Benchmark.architectures,
        "cached": Benchmark.cached,
        "build-hit": Benchmark.build_hit,
        "first-edit": Benchmark.first_edit,
        "folders": Benchmark.folders,
        "many": Benchmark.many,
        "store": Benchmark.full_store,
        "library": Benchmark.library,
    }
    workloads = ["small", "thrust", "templates"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudac", default=str(ROOT / "build" / "cudac"))
    parser.add_argument(
        "--baseline", type=lambda name: os.path.abspath(name), help="another build of cudac, to time beside it"
    )
    parser.add_argument("--edits", nargs="+", choices=list(EDIT_MARKS), default=list(EDIT_MARKS))
    parser.add_argument("--places", nargs="+", choices=EDIT_PLACES, default=EDIT_PLACES)
    parser.add_argument("--peers", nargs="*", choices=["ccache", "sccache"], default=["ccache", "sccache"])
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--workloads", nargs="+", choices=[*workloads, "torch"], default=workloads)
    parser.add_argument("--runs", type=int, default=3, help="each figure is the median of this many")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Path(scratch), options)
        missing = set(options.peers) - {tool.name for tool in benchmark.peers}
        print(
            f"{len(os.sched_getaffinity(0))} cores. A ratio is that tool's time over cudac's.",
            *(f"Skipped, not on PATH: {name}." for name in sorted(missing)),
        )
        try:
            for part in options.parts:
                for workload in options.workloads[: None if part in ("cold", "architectures", "cached") else 1]:
                    parts[part](benchmark, workload)
        finally:
            for tool in benchmark.caches:
                tool.close()


if __name__ == "__main__":
    main()
