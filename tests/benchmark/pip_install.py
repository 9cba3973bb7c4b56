#!/usr/bin/env python3
"""Times two isolated `pip install .` of one PyTorch extension, under `cudac exec`, with ccache and with sccache."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tools import Tool, cudac_tool, peers

ROOT = Path(__file__).resolve().parents[2]
FILES = {
    "pyproject.toml": '[build-system]\nrequires = ["setuptools", "ninja", "torch"]\nbuild-backend = "setuptools.build_meta"\n',
    "setup.py": """import time
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

class Timed(BuildExtension):
    def run(self):
        start = time.perf_counter()
        super().run()
        open("../seconds", "w").write(str(time.perf_counter() - start))

setup(name="twice", version="1", ext_modules=[CUDAExtension("twice", ["binding.cpp", "kernel.cu"])], cmdclass={"build_ext": Timed})
""",
    "binding.cpp": """#include <torch/extension.h>
torch::Tensor twice(torch::Tensor x);
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("twice", &twice); }
""",
    "kernel.cu": """#include <torch/types.h>
static __global__ void kernel(float* x) { x[threadIdx.x] *= 2; }
torch::Tensor twice(torch::Tensor x) {
    kernel<<<1, x.numel()>>>(x.data_ptr<float>());
    return x;
}
""",
}


def install(tool: Tool, scratch: Path) -> str:
    """Each is from a clean checkout, as in CI."""
    for folder in ("project", "site"):
        shutil.rmtree(scratch / folder, ignore_errors=True)
    (scratch / "project").mkdir()
    for name, text in FILES.items():
        (scratch / "project" / name).write_text(text)
    whole = tool.time([sys.executable, "-m", "pip", "install", "--no-deps", "--target", "site", "./project"], scratch)
    tool.settle()
    return f"{float((scratch / 'seconds').read_text()):.1f} s of {whole:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudac", default=str(ROOT / "build" / "cudac"))
    parser.add_argument("--peers", nargs="*", choices=["ccache", "sccache"], default=["ccache", "sccache"])
    options = parser.parse_args()
    os.environ.setdefault("TORCH_CUDA_ARCH_LIST", "9.0")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        tools = [cudac_tool("cudac", [os.path.abspath(options.cudac), "exec", "--"], scratch)]
        for peer in peers(shutil.which("nvcc") or "nvcc", scratch):
            if peer.name in options.peers:
                # PyTorch would take a launcher in CXX for a compiler that is too old, so these get only the CUDA source.
                peer.variables["PYTORCH_NVCC"] = " ".join(peer.prefix)
                tools.append(peer)
        print("Seconds of compiling and linking, and of the whole of pip.")
        for tool in tools:
            tool.empty()
            through = tool if tool.name == "cudac" else Tool(tool.name, [], variables=tool.variables)
            print(f"{tool.name}: first {install(through, scratch)}, second {install(through, scratch)}", flush=True)
            tool.close()


if __name__ == "__main__":
    main()
