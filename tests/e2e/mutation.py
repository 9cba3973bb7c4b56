#!/usr/bin/env python3
"""Makes small edits to CUDA sources, and checks that edits with equal keys have equal outputs.

The key of `ignore_lines` is looser than the full text of the host code.
Plain nvcc makes every output here. cudac's code only works out the keys, through print_key.
"""

from __future__ import annotations

import argparse
import collections
import hashlib
import os
import random
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

PRINT_KEY = Path(os.environ.get("TEST_BUILD_DIR", Path(__file__).resolve().parents[2] / "build")) / "tests/print_key"
DEVICE_BODY = r"(?:__global__|__device__)[^;{}=#]*\)\s*\{"
HOST_BODY = r"(?m)^(?![^\n]*(?:__global__|__device__))\w[^;{}=#]*\)\s*\{"
KERNEL_NAME = r"__global__\s+void\s"
# An edit adds no line unless it is meant to, or the line markers alone would tell all the keys apart.
# Each is a pattern, and texts to put in its place. In those, & is the match and N a small number.
EDITS: dict[str, list[tuple[str, list[str]]]] = {
    "condition": [
        (" < ", [" <= ", " != "]),
        (" >= ", [" > "]),
        (" == ", [" != "]),
        (" && ", [" || "]),
        (r"\bif \(", ["if (N > 99 || ", "if (!"]),
    ],
    "constant": [(r"(?<![\w.])\d+(?![\w.])", ["(& + 1)", "N"]), (r"\b\d+\.\d*f\b", ["(& * 1.0000001f)", "(-&)"])],
    "builtin": [
        (
            DEVICE_BODY,
            [
                "& if (threadIdx.x > N) __builtin_unreachable();",
                "& if (blockDim.x != N) __builtin_unreachable();",
                "& __builtin_assume(threadIdx.x < N);",
                "& if (__builtin_expect(blockIdx.x == N, 0)) __trap();",
                "& __nanosleep(__builtin_LINE());",
            ],
        ),
        (HOST_BODY, ["& { volatile int at = __builtin_LINE(); (void)at; }", "& if (!N) __builtin_unreachable();"]),
    ],
    "pragma": [
        (r"\bfor ?\(", ['_Pragma("unroll N") &', '_Pragma("unroll 1") &', '_Pragma("nv_abi preserve_n_data(N)") &'])
    ],
    "attribute": [
        (r"__device__ (?!__)", ["&__noinline__ ", "&__attribute__((pure)) ", "&__attribute__((used)) "]),
        (r"(?<=float) ?\* ?(?=[a-z])", ["* __restrict__ ", " volatile* "]),
        (r"__restrict__ ", [""]),
        (r"__shared__ ", ["&__align__(64) ", "&volatile "]),
        (r"(?<=[(,] )int (?=\w+[,)])", ["const __grid_constant__ int "]),
    ],
    "launch bounds": [
        (KERNEL_NAME, ["&__launch_bounds__(32 * N) ", "&__launch_bounds__(128, N) ", "&__maxnreg__(24 + N) "])
    ],
    "inline PTX": [
        (
            DEVICE_BODY,
            [
                '& asm volatile("// N");',
                '& asm volatile("" ::: "memory");',
                '& { unsigned r; asm("mov.u32 %0, N;" : "=r"(r)); }',
                '& { unsigned r; asm volatile("mov.u32 %0, N;" : "=r"(r)); }',
            ],
        )
    ],
    "device variable": [
        (
            r"\Z",
            [
                "__device__ int added = N;",
                "__constant__ float added[N] = {1};",
                "static __device__ int added = N;",
                "__managed__ int added = N;",
            ],
        ),
        (DEVICE_BODY, ["& { static int calls = N; ++calls; }", "& { __shared__ volatile int s[N]; s[0] = 1; }"]),
    ],
    "template": [
        (
            r"\Z",
            [
                "template <int K> __global__ void added(int* p) { *p = K; } void start() { added<N><<<1, 1>>>(nullptr); }",
                "template <int K> __global__ void added(int* p) { *p = K; } template __global__ void added<N>(int*);",
                "template <int K> __global__ void added(int* p) { *p = K + N; }",
                "template <int K> int added() { return K; } int start() { return added<N>(); }",
            ],
        )
    ],
    "lambda": [
        (DEVICE_BODY, ["& [] { __nanosleep(N); }();", "& auto unused = [] { return N; }; (void)unused;"]),
        (
            HOST_BODY,
            [
                "& [] { static volatile int v = N; v = v + 1; }();",
                "& auto unused = [] __device__() { return N; }; (void)unused;",
            ],
        ),
    ],
    "line": [(r"\n", ["\n\n", "\n// N\n"]), (DEVICE_BODY, ["&\n\n"])],
}


@dataclass
class Mutant:
    source: Path
    kind: str
    edit: str
    text: str
    key: str = ""
    output: str = ""  # Empty if it does not compile.


def mutants_of(sources: list[Path], seed: int) -> Iterator[Mutant]:
    """The sources as they are, and then one new edit after another, of each kind in turn."""
    generator = random.Random(seed)
    texts = {source: source.read_text() for source in sources}
    seen = set(texts.values())
    yield from (Mutant(source, "none", "no edit", text) for source, text in texts.items())
    for turn in range(10**6):
        kind = list(EDITS)[turn % len(EDITS)]
        source = generator.choice(sources)
        pattern, replacements = generator.choice(EDITS[kind])
        text = texts[source]
        code = re.sub(r"//.*|/\*(?s:.*?)\*/", lambda comment: " " * len(comment[0]), text)
        if places := list(re.finditer(pattern, code)):
            place = generator.choice(places)
            new = re.sub(r"\bN\b", str(generator.randint(2, 9)), generator.choice(replacements))
            new = new if new == " && " else new.replace("&", place[0])
            edited = text[: place.start()] + new + text[place.end() :]
            if edited not in seen:
                seen.add(edited)
                yield Mutant(source, kind, f"{new!r} at line {text.count(chr(10), 0, place.start()) + 1}", edited)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def build(
    mutant: Mutant, nvcc: list[str], keyed_files: tuple[str, ...] = ("k.cudafe1.cpp", "k.cudafe1.stub.c")
) -> Mutant:
    """Fills in its keys and outputs, if it compiles."""
    with tempfile.TemporaryDirectory() as directory:

        def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
            return subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace")

        Path(directory, "k.cu").write_text(mutant.text)
        fixed = [
            "--keep",
            "--extended-lambda",
            "-Xcudafe",
            "--orig_src_path_name=k.cu",
            f"-I{mutant.source.parent}",
        ]
        if run(*nvcc, *fixed, "-c", "k.cu").returncode:
            return mutant
        host_code = re.sub(
            r"Contents of section (\.nv_fatbin|__nv_relfatbin):\n( .*\n)*", "", run("objdump", "-srt", "k.o").stdout
        )
        mutant.output = digest(host_code.encode())
        mutant.key = run(PRINT_KEY, *keyed_files).stdout
        return mutant


@dataclass
class Findings:
    kinds: collections.Counter[str] = field(default_factory=collections.Counter)
    shared_keys: int = 0  # The mutants that had an earlier one's key.
    collisions: list[str] = field(default_factory=list)
    first: dict[tuple[Path, str], Mutant] = field(default_factory=dict)

    def add(self, mutant: Mutant) -> None:
        if not mutant.output:
            assert mutant.kind != "none", f"{mutant.source} does not compile"
            return
        if mutant.kind != "none":
            self.kinds[mutant.kind] += 1
        earlier = self.first.setdefault((mutant.source, mutant.key), mutant)
        if not mutant.key or earlier is mutant:
            return
        self.shared_keys += 1
        if earlier.output != mutant.output:
            self.collisions.append(f"{mutant.source.name}: {earlier.edit} and {mutant.edit}")


def mutate(
    sources: list[Path],
    count: int,
    seed: int,
    nvcc: list[str],
    jobs: int = 1,
    on_progress: Callable[[Findings], None] = lambda _: None,
) -> Findings:
    """Goes on until `count` mutants have compiled."""
    findings, mutants = Findings(), mutants_of(sources, seed)
    with ThreadPoolExecutor(jobs) as pool:
        while missing := count - findings.kinds.total():
            for mutant in pool.map(lambda each: build(each, nvcc), [next(mutants) for _ in range(missing)]):
                findings.add(mutant)
                on_progress(findings)
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=lambda name: Path(name).resolve())
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--nvcc", default="nvcc -O3 -arch=sm_90 --frandom-seed=1", help="the command, with flags")
    options = parser.parse_args()
    shown = set()

    def show(findings: Findings) -> None:
        if (state := (findings.kinds.total() // 100 * 100, len(findings.collisions))) not in shown:
            shown.add(state)
            print(f"{state[0]} mutants", *findings.collisions[-1:], flush=True)

    findings = mutate(options.sources, options.count, options.seed, shlex.split(options.nvcc), options.jobs, show)
    print(dict(findings.kinds), f"with an earlier key: {findings.shared_keys}", sep="\n")
    print(f"{len(findings.collisions)} collisions", *findings.collisions, sep="\n")
    raise SystemExit(bool(findings.collisions))


if __name__ == "__main__":
    main()
