#!/usr/bin/env python3
"""Times PyTorch's `load_inline` and `load` as whole processes, under `cudac exec`, with no tool and with ccache.

Run it with a Python that has PyTorch and ninja.
"""

from __future__ import annotations

import argparse
import os
import shutil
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

    def compare(self, row: str, name: str, slope: int, folder: str = "first") -> None:
        ours = self.load(self.cudac, name, slope, folder)
        theirs = {tool.name: self.load(tool, name, slope, folder) for tool in self.others}
        cells = [f"{tool} {seconds:.1f} s ({seconds / ours:.2f}x)" for tool, seconds in theirs.items()]
        print(f"{row:<28} cudac {ours:.1f} s | " + " | ".join(cells), flush=True)

    def run(self) -> None:
        importing = self.others[0].time([sys.executable, "-c", "import torch.utils.cpp_extension"], self.scratch)
        print(f"{self.way}; importing torch takes {importing:.1f} s", flush=True)
        for name in ("one", "two"):
            self.load(self.cudac, name, 2)
        self.compare("a third extension", "three", 3)
        for slope in (4, 5):
            self.load(self.cudac, "three", slope)
        self.compare("its third kernel edit", "three", 6)
        print(f"{'unchanged, in a new folder':<28} cudac {self.load(self.cudac, 'three', 6, 'second'):.1f} s")
        if not (self.scratch / "checked").exists():
            print("There is no GPU, so the extensions were loaded, but their numbers were not checked.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudac", default=str(ROOT / "build" / "cudac"))
    parser.add_argument("--way", choices=["load_inline", "load"], default="load_inline")
    options = parser.parse_args()
    os.environ.setdefault("TORCH_CUDA_ARCH_LIST", "9.0")
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as scratch:
        extensions = Extensions(
            os.path.abspath(options.cudac), Path(scratch), options.way, bool(shutil.which("ccache"))
        )
        try:
            extensions.run()
        finally:
            extensions.cudac.close()


if __name__ == "__main__":
    main()
