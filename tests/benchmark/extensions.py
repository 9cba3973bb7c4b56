#!/usr/bin/env python3
"""Times PyTorch's `load_inline` and `load` as whole processes, under `cudac exec`, with no tool and with ccache.

Run it with a Python that has PyTorch and ninja.
"""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from tools import Tool, cudac_tool

ROOT = Path(__file__).resolve().parents[2]
KERNEL = """static __global__ void kernel(const float* x, float* y) {{ y[threadIdx.x] = x[threadIdx.x] * {slope}; }}
torch::Tensor {name}(torch::Tensor x) {{
    auto y = torch::empty_like(x);
    kernel<<<1, x.numel()>>>(x.data_ptr<float>(), y.data_ptr<float>());
    return y;
}}
"""
BINDING = """#include <torch/extension.h>
torch::Tensor {name}(torch::Tensor x);
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ m.def("{name}", &{name}); }}
"""
PROGRAM = """import pathlib, sys, torch
from torch.utils.cpp_extension import load, load_inline
way, name, slope, kernel = sys.argv[1:]
if way == "load":
    module = load(name, [f"{name}.cpp", f"{name}_kernel.cu"])
else:
    module = load_inline(name, f"torch::Tensor {name}(torch::Tensor x);", kernel, functions=[name])
if torch.cuda.is_available():
    x = torch.arange(8.0, device="cuda")
    assert torch.equal(getattr(module, name)(x), x * int(slope))
    pathlib.Path("checked").touch()
"""


class Extensions:
    def __init__(self, cudac: str, scratch: Path, way: str, with_ccache: bool) -> None:
        self.scratch, self.way = scratch, way
        self.cudac = cudac_tool("cudac", [cudac, "exec", "--"], scratch, CUDAC_CACHE_BASE_DIR=str(scratch))
        self.others = [Tool("no tool", [])]
        if with_ccache:
            launchers = {"PYTORCH_NVCC": f"ccache {shutil.which('nvcc')}", "CXX": "ccache c++"}
            variables = {"CCACHE_DIR": str(scratch / "ccache"), "CCACHE_BASEDIR": str(scratch), **launchers}
            self.others.append(Tool("ccache", [], variables=variables))

    def load(self, tool: Tool, name: str, slope: int, folder: str = "first") -> float:
        tool.variables["TORCH_EXTENSIONS_DIR"] = str(self.scratch / tool.name.replace(" ", "-") / folder)
        kernel = KERNEL.format(name=name, slope=slope)
        files = {f"{name}.cpp": BINDING.format(name=name), f"{name}_kernel.cu": f"#include <torch/types.h>\n{kernel}"}
        for file, text in files.items():
            if not (path := self.scratch / file).exists() or path.read_text() != text:
                path.write_text(text)
        seconds = tool.time([sys.executable, "-c", PROGRAM, self.way, name, str(slope), kernel], self.scratch)
        tool.settle()
        return seconds

    def compare(self, row: str, name: str, slopes: range) -> None:
        rounds = [[self.load(tool, name, slope) for tool in (self.cudac, *self.others)] for slope in slopes]
        ours, *theirs = (statistics.median(times) for times in zip(*rounds))
        cells = [f"{tool.name} {seconds:.1f} s ({seconds / ours:.2f}x)" for tool, seconds in zip(self.others, theirs)]
        print(f"{row:<28} cudac {ours:.1f} s | " + " | ".join(cells), flush=True)
        if len(rounds) > 1:
            print(f"{'':<28} each against no tool: " + ", ".join(f"{each[1] / each[0]:.2f}x" for each in rounds))

    def run(self, runs: int) -> None:
        # The first import also reads PyTorch from the disk, and compiles its modules.
        command = [sys.executable, "-c", "import torch.utils.cpp_extension"]
        importing = min(self.others[0].time(command, self.scratch) for _ in range(2))
        print(f"{self.way}; importing torch takes {importing:.1f} s", flush=True)
        for name in ("one", "two"):
            self.load(self.cudac, name, 2)
        self.compare("a third extension", "three", range(3, 4))
        for slope in (4, 5):
            self.load(self.cudac, "three", slope)
        slopes = range(6, 6 + runs)
        self.compare("its later kernel edits", "three", slopes)
        unchanged = self.load(self.cudac, "three", slopes[-1], "second")
        print(f"{'unchanged, in a new folder':<28} cudac {unchanged:.1f} s", flush=True)
        if not (self.scratch / "checked").exists():
            print("There is no GPU, so the extensions were loaded, but their numbers were not checked.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudac", default=str(ROOT / "build" / "cudac"))
    parser.add_argument("--way", choices=["load_inline", "load"], default="load_inline")
    parser.add_argument("--runs", type=int, default=3, help="the figure for kernel edits is the median of this many")
    parser.add_argument("--python-as-is", action="store_true", help="do not give Python a cache for its bytecode")
    options = parser.parse_args()
    os.environ.setdefault("TORCH_CUDA_ARCH_LIST", "9.0")
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as scratch:
        if not options.python_as_is:
            # pip compiles Python's modules as it installs them. Some images drop that, and pay for it at each import.
            os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
            os.environ["PYTHONPYCACHEPREFIX"] = f"{scratch}/bytecode"
        extensions = Extensions(
            os.path.abspath(options.cudac), Path(scratch), options.way, bool(shutil.which("ccache"))
        )
        try:
            extensions.run(options.runs)
        finally:
            extensions.cudac.close()


if __name__ == "__main__":
    main()
