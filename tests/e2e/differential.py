#!/usr/bin/env python3
"""Makes random edits, and after each compares cudac's build with plain nvcc's."""

import argparse
import collections
import os
import random
import re
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from project import Project, Toolchain, heavy_kernels, shortcuts_in_manual

SOURCE = """#include "config.h"
#include <shape.h>
#if __has_include("extra.h")
#include "extra.h"
#else
#define EXTRA 0
#endif
#ifndef FLAG
#define FLAG 0
#endif
//top
__constant__ float table[4] = {1, 2, 3, 4};
template <class T> __host__ __device__ T both(T v) {
    //both
    return v * SHAPE;
}
namespace {
__global__ void kernel(float* x) {
    float v = both(x[0]) + CONFIG + EXTRA + FLAG + table[1];
    //kernel
    x[threadIdx.x] = v * 10 + from_header(v);
}
}
//middle
int run(float* x) {
    int v = both(CONFIG) + EXTRA + FLAG + host_only(1);
    //host
    kernel<<<1, 32>>>(x);
    return v;
}
"""
CONFIG = """#define CONFIG 1
__device__ inline float from_header(float v) {
    //header_device
    return v;
}
inline int host_only(int v) {
    //header_host
    return v;
}
"""
# Most of a small build goes to the standard headers behind cuda_runtime.h. A light walk does without them.
LIGHT_FLAGS = ["-Xcompiler=-D__CUDA_RUNTIME_H__,-D__COMMON_FUNCTIONS_H__", "-include", "light.h"]
LIGHT_HEADER = """#include <cuda_runtime_api.h>
#include <device_launch_parameters.h>
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, CUstream_st* = 0);
#if CUDART_VERSION >= 12010
extern "C" cudaError_t __cudaGetKernel(cudaKernel_t*, const void*);
cudaError_t __cudaLaunchKernel_helper(cudaKernel_t, dim3, dim3, void**, size_t, cudaStream_t);
#endif
"""
STATEMENTS = [
    "v += {n};",
    "",
    "// remark {n}",
    "v *= __LINE__;",
    "{{ int unused{n}; }}",
    "for (int i = 0; i < {n} % 5; ++i)\n v += i;",
    "v += __builtin_LINE() > {n};",
]
DECLARATIONS = [
    "",
    "int global{n} = {n};",
    "__global__ void more{n}(int* p) {{\n*p = {n};\n}}",
    "#ifndef __CUDA_ARCH__\nint first{n}() {{ return {n}; }}\n#endif",
    "__device__ int variable{n} = {n};",
    'const char* text{n} = R"(\n\n# {n}\n)";',
    "int lacks{n}(int x) {{ if (x) return 1; }}",
]
FLAGS = [
    ["", "-O2", "-O3"],
    ["", "", "", "-g", "-lineinfo", "-G", "-g -lineinfo"],
    ["", "-DFLAG=1", "-DFLAG=2"],
    ["", "", "-rdc=true"],
    ["-arch=sm_80", "-arch=sm_90"],
    ["", "", "-use_fast_math"],
    ["", "-Xcompiler=-Wall"],
]


class Walk:
    def __init__(self, project, seed, light):
        self.project, self.random = project, random.Random(seed)
        self.flags = [choices[0] for choices in FLAGS]
        self.variables, self.past, self.source, self.folder = {}, [], "k.cu", "."
        self.fixed_flags = LIGHT_FLAGS if light else []
        project.write("light.h", LIGHT_HEADER)
        project.write("k.cu", ("" if light else heavy_kernels(1)) + SOURCE)
        project.write("config.h", CONFIG)
        project.write("late/shape.h", "#define SHAPE 2\n")

    def number(self):
        return self.random.randrange(10, 1000_000)

    def insert(self, file, places, templates):
        mark = f"//{self.random.choice(places)}\n"
        self.project.edit(file, mark, self.random.choice(templates).format(n=self.number()) + "\n" + mark)

    def edit_statement(self):
        self.insert(
            "k.cu", ["kernel", "host", "host", "both"], STATEMENTS[:-1] if self.random.random() < 0.95 else STATEMENTS
        )

    def edit_constant(self):
        """It moves no line, and mostly keeps the fatbin's length."""
        text = self.project.read("k.cu").decode()
        self.project.write("k.cu", re.sub(r"v \* \d+ \+", f"v * {self.random.randrange(11, 99)} +", text))

    def edit_declaration(self):
        self.insert("k.cu", ["top", "middle"], DECLARATIONS)

    def edit_header(self):
        self.insert("config.h", ["header_device", "header_host"], STATEMENTS[:-1])

    def edit_keeping_size_and_time(self):
        file = self.project.dir / "late/shape.h"
        before = file.stat()
        file.write_text(f"#define SHAPE {self.random.randrange(10)}\n")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def toggle_header(self):
        name, macro = self.random.choice([("early/shape.h", "SHAPE"), ("extra.h", "EXTRA"), ("path/extra.h", "EXTRA")])
        if (self.project.dir / name).exists():
            (self.project.dir / name).unlink()
        else:
            self.project.write(name, f"#define {macro} {self.number()}\n")

    def change_flag(self):
        index = self.random.randrange(len(FLAGS))
        self.flags[index] = self.random.choice(FLAGS[index])

    def change_variable(self):
        self.variables = self.random.choice(
            [{}, {"CPATH": "path"}, {"NVCC_APPEND_FLAGS": "--fmad=false"}, {"NVCC_PREPEND_FLAGS": "-Ipath"}]
        )

    def switch_source(self):
        """Another name for the same text, so that heads are shared."""
        self.source = self.random.choice(["k.cu", "twin.cu", "third_one.cu"])

    def switch_folder(self):
        """To another build folder, from which all is named by absolute paths, as CMake does."""
        self.folder = self.random.choice([each for each in (".", "build", "other/build") if each != self.folder])
        (self.project.dir / self.folder).mkdir(parents=True, exist_ok=True)

    def switch_checkout(self):
        """To a copy of the whole folder, with the same dates."""
        self.project.dir = shutil.copytree(self.project.dir, self.project.top / f"checkout{len(self.past)}")

    def add_debug_data(self):
        self.flags[1] = self.random.choice([each for each in FLAGS[1] if each and each != self.flags[1]])

    def add_host_debug_data(self):
        self.flags[1] = "-g -lineinfo" if self.flags[1] == "-g" else "-g"

    def next_source(self):
        self.source = f"source{len(self.past)}.cu"

    def evict(self):
        for entry in self.project.entries():
            if self.random.random() < 0.3:
                entry.unlink()

    def undo(self):
        for name, text in self.random.choice(self.past or [{}]).items():
            self.project.write(name, text)

    def first_moves(self):
        """No edit, one of the kernel and one of the host code, which let every shortcut be taken but that for `-g`."""

        def build_as_it_is():
            pass

        def edit_kernel():
            self.insert("k.cu", ["kernel"], STATEMENTS[:1])

        def edit_host():
            self.insert("k.cu", ["host"], STATEMENTS[:1])

        return [build_as_it_is, edit_kernel, edit_host]

    def step(self, move=None):
        self.past.append({name: self.project.read(name).decode() for name in ("k.cu", "config.h")})
        moves = (
            [self.edit_statement] * 5
            + [self.edit_constant, self.edit_header, self.undo, self.switch_source, self.switch_folder] * 2
            + [
                self.edit_declaration,
                self.edit_keeping_size_and_time,
                self.toggle_header,
                self.change_flag,
                self.change_variable,
                self.switch_checkout,
                self.evict,
            ]
        )
        move = move or self.random.choice(moves)
        move()
        if self.source != "k.cu":
            self.project.write(self.source, "// A copy.\n" + self.project.read("k.cu").decode())
        top = Path() if self.folder == "." else self.project.dir
        paths = [str(top / self.source), f"-I{top / 'early'}", f"-I{top / 'late'}", f"-I{top}"]
        arguments = ["-c", "-MD", "-o", "k.o", *paths, *self.fixed_flags, *" ".join(self.flags).split()]
        theirs = self.project.nvcc_with_our_names(*arguments, env=self.variables, cwd=self.folder)
        expected = (theirs.stderr, self.take("k.d"), self.take("k.o"))
        report = self.project.launch(*arguments, env={**self.variables, "CUDAC_JOBS": "16"}, cwd=self.folder)
        ours = (report.stderr, self.take("k.d"), self.take("k.o"))
        assert ours == expected, f"differs after {move.__name__} in {self.folder} with {arguments} {self.variables}"
        return [report.result, *{name for stage in report["stages"] for name in stage["shortcuts"]}]

    def take(self, name):
        file = self.project.dir / self.folder / name
        content = file.read_bytes()
        file.unlink()
        return content


def walk(project, seed, steps, light=False):
    """Counts the cache's results, and the steps in which each shortcut was taken."""
    walker = Walk(project, seed, light)
    moves = (walker.first_moves() + [None] * steps)[: steps - 1] + [walker.add_host_debug_data]
    return collections.Counter(outcome for move in moves for outcome in walker.step(move))


def shortcuts_to_take():
    """`stable_names` is for `exec`, and test_temporary_folders.py compares it with nvcc."""
    return {name for name, is_default in shortcuts_in_manual().items() if is_default} - {"stable_names"}


def walk_alone(seed, steps, nvcc, light):
    with tempfile.TemporaryDirectory() as top:
        return walk(Project(Path(top), Toolchain(nvcc=nvcc)), seed, steps, light)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--walks", type=int, default=1, help="how many go on side by side")
    parser.add_argument("--steps", type=int, default=100, help="in each walk")
    parser.add_argument("--nvcc", default=Toolchain().nvcc)
    parser.add_argument(
        "--light", action="store_true", help="leave out the standard headers and the heavy kernel, for speed"
    )
    options = parser.parse_args()
    with ProcessPoolExecutor(options.walks) as pool:
        walks = [
            pool.submit(walk_alone, options.seed + number, options.steps, options.nvcc, options.light)
            for number in range(options.walks)
        ]
        outcomes = sum((each.result() for each in walks), collections.Counter())
    print(f"{options.walks * options.steps} steps, no difference:", dict(outcomes))
    if never := shortcuts_to_take() - set(outcomes):
        raise SystemExit(f"never taken: {', '.join(sorted(never))}")
